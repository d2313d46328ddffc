import { LeaktightError } from "../../core/error.js";
import type { Policy } from "../../core/policy.js";
import type { TextDelta } from "../../core/transcript.js";
import type { OpenEmbedder } from "../../detect/meaning/vector.js";
import { announce, type Block, type BlockOptions } from "./block.js";
import { countingGate, type Gate, type GateInput, type GateState } from "./counting-gate.js";
import { MeaningGate, type MeaningOptions } from "./meaning-gate.js";

export interface ModelOptions {
  /** Whether to stop translated and retold leaks too, with an embedding model. Default: true on Node. */
  meaning?: boolean;
  /** A folder that holds that model, in place of a download. */
  meaningModel?: string;
}

/** The model of a runtime other than Node. */
export function noModel({ meaning, meaningModel }: ModelOptions): undefined {
  if (!(meaning ?? meaningModel)) return undefined;
  throw new LeaktightError("usage", "Only Node can compare meaning. Leave that option out, or use the proxy.");
}

/** Opens a gate on this thread. It rejects if the model cannot be loaded, which `monitor` only reports. */
export async function openGate(policy: Policy, options: MeaningOptions, model?: OpenEmbedder): Promise<Gate> {
  const read = countingGate(policy, options);
  const wording: Gate = { push: async (inputs) => inputs.map(read).at(-1) as GateState, close: () => undefined };
  if (!model || !/\S/.test(policy.text)) return wording;
  if (!options.monitor) await model();
  return new MeaningGate(wording, model, options);
}

/** An answer that cannot be read is blocked. */
export async function pushTo(gate: Gate, inputsOf: () => GateInput[]): Promise<GateState> {
  try {
    return await gate.push(inputsOf());
  } catch (error) {
    return { released: 0, found: { reason: "error", error } };
  }
}

export interface StreamGuard<Chunk> {
  gate: Gate | Promise<Gate>;
  /** The events that a chunk is held back and released in. */
  split(chunk: Chunk): Chunk[];
  deltasOf(event: Chunk): TextDelta[];
  /** What to send for released events. */
  write(events: Chunk[], erases?: boolean): Chunk[];
  /** The chunks that end a blocked stream. If it throws, the stream fails with that error. */
  ending(refusal: string, block: Block): Chunk[];
}

/** Runs a stream through its gate. A block cancels the source. Under `monitor`, chunks pass as they come. */
export function guardStream<Chunk>(
  { gate, split, deltasOf, write, ending }: StreamGuard<Chunk>,
  options: BlockOptions & { monitor?: boolean },
  overrides?: BlockOptions,
): TransformStream<Chunk, Chunk> {
  const held: Chunk[] = [];
  let state: GateState = { released: 0 };
  let sent = 0;

  const read = async (events: Chunk[] | "end"): Promise<void> => {
    if (events.length === 0 || state.found?.reason === "error") return;
    state = await pushTo(await gate, () => (events === "end" ? [events] : events.map(deltasOf)));
  };
  const pass = async (events: Chunk[] | "end", controller: TransformStreamDefaultController<Chunk>): Promise<void> => {
    if (events !== "end") for (const event of events) held.push(event);
    await read(events);
    const released = held.splice(0, Math.max(0, state.released - sent));
    sent += released.length;
    for (const chunk of write(released, state.erases)) controller.enqueue(chunk);
    if (!state.found) return;
    (await gate).close();
    for (const chunk of ending(announce(state.found, options, overrides), state.found)) controller.enqueue(chunk);
    controller.terminate();
  };
  const report = async (): Promise<void> => {
    await read("end");
    if (state.found) announce(state.found, options, overrides);
  };

  const watcher = {
    transform(chunk: Chunk, controller: TransformStreamDefaultController<Chunk>): Promise<void> {
      controller.enqueue(chunk);
      return read(split(chunk));
    },
    flush: report,
    cancel: report,
  };
  const keeper = {
    start: () => gate,
    transform: (chunk: Chunk, controller: TransformStreamDefaultController<Chunk>) => pass(split(chunk), controller),
    flush: (controller: TransformStreamDefaultController<Chunk>) => pass("end", controller),
    cancel: async () => (await gate).close(),
  };
  return new TransformStream(options.monitor ? watcher : keeper);
}
