import { createWriteStream } from "node:fs";
import { open, readdir } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import { parseJson } from "../../core/json.js";
import { LIMITS } from "../../core/limits.js";
import { type Checkpoint, isWeightsFile, readCheckpoint, unconvertible } from "./checkpoint.js";
import { type GgufTensor, ggufFile, type TensorType } from "./gguf-file.js";
import { BLOCK, quantise, quantisedBytes } from "./quantise.js";

/** The values of llama.cpp's `llama_ftype`. */
const FILE_TYPES = { Q8_0: 7, Q4_0: 2 } as const;
export type Quantisation = keyof typeof FILE_TYPES;

const CHUNK_WEIGHTS = 1 << 20;
const OUTER_NAMES = new Map([
  ["model.embed_tokens", "token_embd"],
  ["model.norm", "output_norm"],
  ["lm_head", "output"],
]);
const LAYER_NAMES = new Map([
  ["input_layernorm", "attn_norm"],
  ["self_attn.q_proj", "attn_q"],
  ["self_attn.k_proj", "attn_k"],
  ["self_attn.v_proj", "attn_v"],
  ["self_attn.o_proj", "attn_output"],
  ["post_attention_layernorm", "ffn_norm"],
  ["mlp.gate_proj", "ffn_gate"],
  ["mlp.up_proj", "ffn_up"],
  ["mlp.down_proj", "ffn_down"],
]);

const WIDTHS = { F32: 4, F16: 2, BF16: 2 } as const;

interface StoredTensor {
  name: string;
  file: string;
  type: keyof typeof WIDTHS;
  shape: readonly number[];
  /** Of the first weight, in bytes from the start of the file. */
  offset: number;
}

const size = z.int().nonnegative();
const entrySchema = z.object({ dtype: z.string(), shape: z.array(size), data_offsets: z.tuple([size, size]) });
const headerSchema = z.object({ __metadata__: z.unknown().optional() }).catchall(entrySchema);

/** Writes a safetensors checkpoint as a quantised GGUF, holding a few megabytes of weights at a time. */
export async function convertCheckpoint(
  folder: string,
  output: string,
  quantisation: Quantisation,
  signal?: AbortSignal,
): Promise<void> {
  const checkpoint = await readCheckpoint(folder);
  const files = (await readdir(folder)).filter(isWeightsFile).sort();
  const stored = (await Promise.all(files.map((name) => listTensors(join(folder, name))))).flat();
  const metadata = {
    ...checkpoint.metadata,
    "general.file_type": FILE_TYPES[quantisation],
    "general.quantization_version": 2,
  };
  await pipeline(ggufFile(metadata, plan(stored, checkpoint, quantisation)), createWriteStream(output), { signal });
}

function plan(stored: StoredTensor[], { layers, headSize }: Checkpoint, quantisation: Quantisation): GgufTensor[] {
  const names = new Map(OUTER_NAMES);
  for (let layer = 0; layer < layers; layer++) {
    for (const [from, to] of LAYER_NAMES) names.set(`model.layers.${layer}.${from}`, `blk.${layer}.${to}`);
  }
  const unplanned = new Map(stored.map((tensor) => [tensor.name, tensor]));
  const planned = [...names].flatMap(([from, to]): GgufTensor[] => {
    const source = unplanned.get(`${from}.weight`);
    // Without a head of its own, a model scores tokens with its embeddings.
    if (!source && to === "output") return [];
    if (!source) throw unconvertible(`it lacks the tensor ${from}.weight`);
    unplanned.delete(source.name);
    const { shape } = source;
    // The embeddings and the head suffer most from few bits.
    const packing = to.startsWith("blk.") ? quantisation : "Q8_0";
    const type = shape.length === 2 && (shape[1] ?? 0) % BLOCK === 0 ? packing : "F32";
    const data = tensorData(source, type, /attn_[qk]$/.test(to) ? headSize : undefined);
    return [{ name: `${to}.weight`, shape, type, bytes: quantisedBytes(weightCount(shape), type), data }];
  });
  const extra = [...unplanned.keys()].find((name) => !name.endsWith(".inv_freq"));
  if (extra) throw unconvertible(`it has the unknown tensor ${JSON.stringify(extra)}`);
  return planned;
}

/** `headSize` is given for a tensor whose heads are rotated. */
async function* tensorData(source: StoredTensor, type: TensorType, headSize?: number): AsyncGenerator<Uint8Array> {
  const total = weightCount(source.shape);
  const rowLength = source.shape.at(-1) ?? 1;
  const chunk = headSize ? headSize * rowLength : CHUNK_WEIGHTS;
  for (let start = 0; start < total; start += chunk) {
    const weights = await readWeights(source, start, Math.min(chunk, total - start));
    yield quantise(headSize ? interleaveHalves(weights, rowLength) : weights, type);
  }
}

/** Transformers rotates each row of a head with the one half a head further on, and llama.cpp with its neighbour. */
function interleaveHalves(head: Float32Array, rowLength: number): Float32Array {
  const rows = head.length / rowLength;
  const interleaved = new Float32Array(head.length);
  for (let row = 0; row < rows; row++) {
    const from = ((row % 2) * (rows / 2) + (row >> 1)) * rowLength;
    interleaved.set(head.subarray(from, from + rowLength), row * rowLength);
  }
  return interleaved;
}

function weightCount(shape: readonly number[]): number {
  return shape.reduce((product, length) => product * length, 1);
}

async function listTensors(file: string): Promise<StoredTensor[]> {
  const damaged = new LeaktightError("input", `${file} is not a whole safetensors file. Download it again.`);
  const headerBytes = Number((await readBytes(file, 0, 8)).readBigUInt64LE());
  if (headerBytes > LIMITS.fileBytes) throw damaged;
  const header = await readBytes(file, 8, headerBytes);
  const { data } = headerSchema.safeParse(parseJson(header.toString()));
  if (!data) throw damaged;
  const { __metadata__: _, ...entries } = data;
  return Object.entries(entries).map(([name, { dtype: type, shape, data_offsets: range }]) => {
    if (type !== "F32" && type !== "F16" && type !== "BF16")
      throw unconvertible("its weights are not F32, F16 or BF16");
    if (range[1] - range[0] !== weightCount(shape) * WIDTHS[type]) throw damaged;
    return { name, file, type, shape, offset: 8 + headerBytes + range[0] };
  });
}

async function readWeights(tensor: StoredTensor, start: number, count: number): Promise<Float32Array> {
  const width = WIDTHS[tensor.type];
  const { buffer } = await readBytes(tensor.file, tensor.offset + start * width, count * width);
  if (tensor.type === "F32") return new Float32Array(buffer);
  const halves = new Uint16Array(buffer);
  const weights = new Float32Array(count);
  const bits = new Uint32Array(weights.buffer);
  if (tensor.type === "BF16") for (let index = 0; index < count; index++) bits[index] = (halves[index] ?? 0) << 16;
  else for (let index = 0; index < count; index++) weights[index] = fromHalf(halves[index] ?? 0);
  return weights;
}

function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 0x1f;
  const steps = exponent === 0 ? bits & 0x3ff : (0x400 + (bits & 0x3ff)) * (1 << (exponent - 1));
  return (bits & 0x8000 ? -steps : steps) / (1 << 24);
}

async function readBytes(file: string, position: number, length: number): Promise<Buffer> {
  const handle = await open(file);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafeSlow(length), 0, length, position);
    if (bytesRead < length) throw new LeaktightError("input", `${file} is cut short. Download it again.`);
    return buffer;
  } finally {
    await handle.close();
  }
}
