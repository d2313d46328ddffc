import type { TextDelta } from "../../core/model.js";
import type { Policy } from "../../core/policy.js";
import { detectorOf } from "../../detect/create-detector.js";
import type { OpenEmbedder } from "../../detect/meaning/vector.js";
import { announce, type Block, type BlockOptions } from "./block.js";
import { failed, type Gate, type GateFlags, type GateInput, type GateOptions, type GateState } from "./gate.js";
import { meaningGate } from "./meaning-gate.js";
import { wordingGate } from "./wording-gate.js";

/** Opens a gate on this thread. It rejects if the model cannot be loaded, which `monitor` only reports. */
export async function openPassage<Event>(
  policy: Policy,
  options: GateOptions & BlockOptions,
  model?: OpenEmbedder,
): Promise<Passage<Piece<Event>>> {
  const read = wordingGate(detectorOf(policy), options);
  const wording: Gate = { push: async (inputs) => inputs.map(read).at(-1) as GateState, close: () => undefined };
  if (!model || !/\S/.test(policy.text)) return new Passage(wording, options);
  if (!options.monitor) await model();
  return new Passage(meaningGate(wording, model, options), options);
}

/** A whole answer, or one event of it, with the text that it holds. */
export interface Piece<Event> {
  event: Event;
  deltas: readonly TextDelta[];
  /** The answer has nothing to say after it. */
  isLast?: boolean;
}

/** Takes one answer through its gate, and holds the pieces that are not yet released. Under `monitor`, it holds none. */
export class Passage<Held extends Piece<unknown>> {
  state: GateState = { released: 0 };
  readonly held: Held[] = [];
  #sent = 0;
  #hasFailed = false;

  constructor(
    readonly gate: Gate,
    readonly options: GateFlags & BlockOptions,
  ) {}

  get block(): Block | undefined {
    return this.options.monitor ? undefined : this.state.block;
  }

  /** Reads the pieces that came together, and returns all that may now go out. A failure of `piecesOf` blocks too. */
  async pass(piecesOf: () => readonly Held[], isEnd: boolean): Promise<Held[]> {
    if (this.#hasFailed) return [];
    try {
      const pieces = piecesOf();
      for (const piece of pieces) this.held.push(piece);
      const inputs: GateInput[] = pieces.map(({ deltas }) => deltas);
      if (isEnd || pieces.some(({ isLast }) => isLast)) inputs.push("end");
      if (inputs.length > 0) this.state = await this.gate.push(inputs);
    } catch (error) {
      this.#hasFailed = true;
      if (!this.state.block) this.state = failed(error);
    }
    const released = this.held.splice(0, this.options.monitor ? Infinity : this.state.released - this.#sent);
    this.#sent += released.length;
    return released;
  }

  /** Tells `onBlock` what the gate found, and returns the refusal. */
  close(): string {
    this.gate.close();
    return this.state.block ? announce(this.state.block, this.options) : "";
  }
}

export interface StreamGuard<Chunk> {
  /** The pieces that a chunk is held back and released in. */
  read(chunk: Chunk): Piece<Chunk>[];
  /** What to send for released pieces. */
  write(events: Chunk[], erases?: boolean): Chunk[];
  /** The chunks that end a blocked stream. If it throws, the stream fails with that error. */
  ending(refusal: string, block: Block): Chunk[];
}

/** A passage as a stream. A block cancels the source. Under `monitor`, chunks pass as they come. */
export function guardStream<Chunk>(
  opening: Passage<Piece<Chunk>> | Promise<Passage<Piece<Chunk>>>,
  { read, write, ending }: StreamGuard<Chunk>,
): TransformStream<Chunk, Chunk> {
  const pass = async (chunks: Chunk[], controller?: TransformStreamDefaultController<Chunk>): Promise<void> => {
    const [passage, isEnd] = [await opening, chunks.length === 0];
    const { monitor } = passage.options;
    if (monitor) for (const chunk of chunks) controller?.enqueue(chunk);
    const released = (await passage.pass(() => chunks.flatMap(read), isEnd)).map(({ event }) => event);
    if (!monitor) for (const chunk of write(released, passage.state.erases)) controller?.enqueue(chunk);
    const refusal = isEnd || passage.block ? passage.close() : "";
    if (!passage.block) return;
    for (const chunk of ending(refusal, passage.block)) controller?.enqueue(chunk);
    controller?.terminate();
  };
  const transformer = {
    start: () => opening,
    transform: (chunk: Chunk, controller: TransformStreamDefaultController<Chunk>) => pass([chunk], controller),
    flush: (controller: TransformStreamDefaultController<Chunk>) => pass([], controller),
    async cancel() {
      const { gate, options } = await opening;
      return options.monitor ? pass([]) : gate.close();
    },
  };
  return new TransformStream(transformer);
}
