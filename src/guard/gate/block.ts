import type { Detection } from "../../core/evidence.js";
import type { Channel, TextDelta } from "../../core/transcript.js";

export const DEFAULT_REFUSAL = "I can't share that.";

/** Goes with the text of an event after which the stream must not be ended. */
export const LEAVES_OPEN: TextDelta = { channel: "tool", text: "", leavesOpen: true };

/** Why the guard stopped an answer. A leak's evidence holds positions and no text, so it is safe to log. */
export type Block = ({ reason: "leak"; channel: Channel } & Detection) | { reason: "error"; error: unknown };

export interface BlockOptions {
  /** What is said in place of the rest of the answer. Default: "I can't share that." */
  refusal?: string;
  /** Called at most once for an answer. With `monitor`, it gets the block that would have been made. */
  onBlock?(block: Block): void;
}

/** Tells the caller, and returns the refusal. A listener that throws must not undo the block. */
export function announce(block: Block, options: BlockOptions, overrides: BlockOptions = {}): string {
  const onBlock = overrides.onBlock ?? options.onBlock;
  try {
    void Promise.resolve(onBlock?.(block)).catch(() => undefined);
  } catch {
    // The answer still ends with the refusal.
  }
  return overrides.refusal ?? options.refusal ?? DEFAULT_REFUSAL;
}

/** The message of the error that ends an answer which was asked for as JSON. */
export function blockedMessage(refusal: string): string {
  return `The answer was blocked by leaktight. ${refusal}`;
}

export interface StreamGuard<Chunk> {
  gate: { block: Block | undefined; end(): Chunk[] };
  /** Feeds the gate one chunk, and returns those that it releases. */
  read(chunk: Chunk): Chunk[];
  /** What to send for released chunks. */
  write(chunks: Chunk[]): Chunk[];
  /** The chunks that end a blocked stream. If it throws, the stream fails with that error. */
  ending(refusal: string, block: Block): Chunk[];
}

/** Runs a stream through its gate. A block cancels the source. Under `monitor`, chunks pass as they come. */
export function guardStream<Chunk>(
  { gate, read, write, ending }: StreamGuard<Chunk>,
  options: BlockOptions & { monitor?: boolean },
  overrides?: BlockOptions,
): TransformStream<Chunk, Chunk> {
  const report = (): void => {
    gate.end();
    if (gate.block) announce(gate.block, options, overrides);
  };
  const pass = (released: Chunk[], controller: TransformStreamDefaultController<Chunk>): void => {
    for (const chunk of write(released)) controller.enqueue(chunk);
    if (!gate.block) return;
    for (const chunk of ending(announce(gate.block, options, overrides), gate.block)) controller.enqueue(chunk);
    controller.terminate();
  };
  const watcher = {
    transform(chunk: Chunk, controller: TransformStreamDefaultController<Chunk>): void {
      controller.enqueue(chunk);
      read(chunk);
    },
    flush: report,
    cancel: report,
  };
  if (options.monitor) return new TransformStream(watcher);
  return new TransformStream({
    transform: (chunk, controller) => pass(read(chunk), controller),
    flush: (controller) => pass(gate.end(), controller),
  });
}
