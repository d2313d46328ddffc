import type { Dialect } from "../../dialects/dialect.js";
import {
  type CountingGate,
  type Gate,
  type GateInput,
  type GateJob,
  type GateSettings,
  type GateState,
  gatesFor,
  SLICE_MS,
} from "../gate/counting-gate.js";
import { BODY_TASKS, type ReadSettings } from "./read-request.js";

export type WorkSettings = GateSettings & ReadSettings;
export type BodyTask = keyof typeof BODY_TASKS;
export type BodyResult<Task extends BodyTask> = ReturnType<(typeof BODY_TASKS)[Task]>;

/** The handler's work that takes CPU time. It takes and gives plain data, so that a host can do it on other threads. */
export interface Work {
  run<Task extends BodyTask>(task: Task, dialect: Dialect["id"], body: Uint8Array): Promise<BodyResult<Task>>;
  openGate(job: GateJob): Gate;
}

/** Does all the work on the calling thread. */
export function workHere(settings: WorkSettings): Work {
  const open = gatesFor(settings);
  return {
    run: async (task, dialect, body) => BODY_TASKS[task](dialect, body, settings) as BodyResult<typeof task>,
    openGate(job) {
      let gate: CountingGate | undefined;
      let busyMs = 0;
      const push = async (inputs: readonly GateInput[]): Promise<GateState> => {
        let state: GateState = { released: 0 };
        for (const input of inputs) {
          if (busyMs > SLICE_MS) busyMs = await new Promise((resolve) => setTimeout(resolve, 0, 0));
          const started = performance.now();
          gate ??= open(job);
          state = gate(input);
          busyMs += performance.now() - started;
        }
        return state;
      };
      return { push, close: () => undefined };
    },
  };
}
