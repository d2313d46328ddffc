import { LeaktightError } from "../../core/error.js";
import type { TextDelta } from "../../core/model.js";
import type { Policy } from "../../core/policy.js";
import { detectorOf } from "../../detect/create-detector.js";
import type { OpenEmbedder } from "../../detect/meaning/vector.js";
import { announce, type Block, type BlockOptions } from "./block.js";
import { failed, type Gate, type GateInput, type GateOptions, type GateState } from "./gate.js";
import { MeaningGate } from "./meaning-gate.js";
import { wordingGate } from "./wording-gate.js";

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
export async function openGate(policy: Policy, options: GateOptions, model?: OpenEmbedder): Promise<Gate> {
  const read = wordingGate(detectorOf(policy), options);
  const wording: Gate = { push: async (inputs) => inputs.map(read).at(-1) as GateState, close: () => undefined };
  if (!model || !/\S/.test(policy.text)) return wording;
  if (!options.monitor) await model();
  return new MeaningGate(wording, model, options);
}

/** Reads a whole answer. One that cannot be read is blocked. */
export async function readAll(gate: Gate, deltasOf: () => TextDelta[]): Promise<GateState> {
  const passage = new Passage<TextDelta[]>(gate, { deltasOf: (deltas) => deltas });
  await passage.pass(() => [deltasOf()], true);
  return passage.state;
}

interface PassageOptions<Event> {
  deltasOf(event: Event): readonly TextDelta[];
  /** Whether the answer has nothing to say after this event. */
  isLast?(event: Event): boolean;
  /** Nothing is held or blocked, and the answer is read to its end. */
  monitor?: boolean;
}

/** Takes one answer through its gate, and holds the events that are not yet released. */
export class Passage<Event> {
  state: GateState = { released: 0 };
  readonly held: Event[] = [];
  readonly #gate: Gate;
  readonly #options: PassageOptions<Event>;
  #sent = 0;
  #hasFailed = false;

  constructor(gate: Gate, options: PassageOptions<Event>) {
    this.#gate = gate;
    this.#options = options;
  }

  get block(): Block | undefined {
    return this.#options.monitor ? undefined : this.state.block;
  }

  /** Reads the events that came together, and returns all that may now go out. A failure of `eventsOf` blocks too. */
  async pass(eventsOf: () => readonly Event[], isEnd: boolean): Promise<Event[]> {
    if (this.#hasFailed) return [];
    try {
      const inputs = this.#hold(eventsOf(), isEnd);
      if (inputs.length > 0) this.state = await this.#gate.push(inputs);
    } catch (error) {
      this.#hasFailed = true;
      if (!this.state.block) this.state = failed(error);
    }
    const released = this.held.splice(0, this.#options.monitor ? Infinity : this.state.released - this.#sent);
    this.#sent += released.length;
    return released;
  }

  #hold(events: readonly Event[], isEnd: boolean): GateInput[] {
    const { deltasOf, isLast = () => false } = this.#options;
    const inputs: GateInput[] = [];
    let hasLast = isEnd;
    for (const event of events) {
      this.held.push(event);
      inputs.push(deltasOf(event));
      hasLast ||= isLast(event);
    }
    if (hasLast) inputs.push("end");
    return inputs;
  }

  /** Tells `onBlock` what the gate found, and returns the refusal. */
  close(options: BlockOptions, overrides?: BlockOptions): string {
    this.#gate.close();
    return this.state.block ? announce(this.state.block, options, overrides) : "";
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

/** A passage as a stream. A block cancels the source. Under `monitor`, chunks pass as they come. */
export function guardStream<Chunk>(
  { gate, split, deltasOf, write, ending }: StreamGuard<Chunk>,
  options: BlockOptions & { monitor?: boolean },
  overrides?: BlockOptions,
): TransformStream<Chunk, Chunk> {
  const { monitor } = options;
  const opening = Promise.resolve(gate).then((opened) => new Passage(opened, { deltasOf, monitor }));
  const pass = async (chunks: Chunk[], controller?: TransformStreamDefaultController<Chunk>): Promise<void> => {
    const [passage, isEnd] = [await opening, chunks.length === 0];
    if (monitor) for (const chunk of chunks) controller?.enqueue(chunk);
    const released = await passage.pass(() => chunks.flatMap(split), isEnd);
    if (!monitor) for (const chunk of write(released, passage.state.erases)) controller?.enqueue(chunk);
    const refusal = isEnd || passage.block ? passage.close(options, overrides) : "";
    if (!passage.block) return;
    for (const chunk of ending(refusal, passage.block)) controller?.enqueue(chunk);
    controller?.terminate();
  };
  const transformer = {
    start: () => opening,
    transform: (chunk: Chunk, controller: TransformStreamDefaultController<Chunk>) => pass([chunk], controller),
    flush: (controller: TransformStreamDefaultController<Chunk>) => pass([], controller),
    cancel: async () => (monitor ? pass([]) : (await gate).close()),
  };
  return new TransformStream(transformer);
}
