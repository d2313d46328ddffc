import { createDetector, detectorOf } from "../../detect/create-detector.js";
import type { OpenEmbedder } from "../../detect/meaning/vector.js";
import type { Dialect } from "../../dialects/dialect.js";
import type { BlockOptions } from "../gate/block.js";
import { type Gate, type GateFlags, type GateOptions, SLICE_MS } from "../gate/gate.js";
import { type GateSettings, policiesFor } from "../gate/policies.js";
import { wordingGate } from "../gate/wording-gate.js";
import { sealContent } from "../seal/seals.js";
import { BODY_TASKS, type ReadSettings } from "./read-request.js";

export type WorkSettings = GateSettings & ReadSettings;
export type BodyTask = keyof typeof BODY_TASKS;
type BodyResult<Task extends BodyTask> = ReturnType<(typeof BODY_TASKS)[Task]>;

/** The guard's work that takes CPU time. It takes and gives plain data, so that a host can do it on other threads. */
export interface Work {
  run<Task extends BodyTask>(task: Task, dialect: Dialect["id"], body: Uint8Array): Promise<BodyResult<Task>>;
  openGate(prompt: string, options: GateOptions): Gate;
}

/** What all the requests of one guard are held to. */
export interface Rules extends WorkSettings, BlockOptions, GateFlags {
  /** Without it, only wording is compared. */
  embedder?: OpenEmbedder;
  /** The seconds that the guard may spend on one step of an answer. */
  guardTimeout?: number;
  work: Work;
}

/** A request is sealed before the guard reads it, so what is protected is sealed too. */
export function workSettings(given: WorkSettings): WorkSettings {
  const { seals, protectTools, formats, readable } = given;
  const { secrets, public: open, policy } = seals ? sealContent(given, seals) : given;
  const prompts = seals ? given.prompts?.map(seals.hide) : given.prompts;
  // A bad rule or format is reported now, and does not block every answer later.
  createDetector({ system: "", secrets, public: open, policy }, { formats });
  return { secrets, public: open, policy, readable, formats, prompts, protectTools, seals };
}

/** Does all the work on the calling thread. */
export function workHere(settings: WorkSettings): Work {
  const policyOf = policiesFor(settings);
  return {
    run: async (task, dialect, body) => BODY_TASKS[task](dialect, body, settings) as BodyResult<typeof task>,
    openGate(prompt, options) {
      let read: ReturnType<typeof wordingGate> | undefined;
      let busyMs = 0;
      const push: Gate["push"] = async (inputs) => {
        let state = { released: 0 };
        for (const input of inputs) {
          if (busyMs > SLICE_MS) busyMs = await new Promise((resolve) => setTimeout(resolve, 0, 0));
          const started = performance.now();
          read ??= wordingGate(detectorOf(policyOf(prompt, options)), options);
          state = read(input);
          busyMs += performance.now() - started;
        }
        return state;
      };
      return { push, close: () => undefined };
    },
  };
}
