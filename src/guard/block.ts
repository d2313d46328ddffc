import type { Detection } from "../core/evidence.js";
import type { Channel } from "../core/transcript.js";

export const DEFAULT_REFUSAL = "I can't share that.";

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

/** Passes a stream on as it comes, and reports what the gate would have done. `read` feeds the gate one chunk. */
export function monitorStream<Chunk>(
  gate: { block: Block | undefined; end(): unknown },
  read: (chunk: Chunk) => void,
  report: (block: Block) => void,
): TransformStream<Chunk, Chunk> {
  const watch = (step: () => void): void => {
    if (gate.block) return;
    step();
    if (gate.block) report(gate.block);
  };
  return new TransformStream({
    transform(chunk, controller) {
      controller.enqueue(chunk);
      watch(() => read(chunk));
    },
    flush: () => watch(() => gate.end()),
  });
}
