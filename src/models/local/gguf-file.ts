/** The values of ggml's `ggml_type`. */
const TENSOR_TYPES = { F32: 0, Q4_0: 2, Q8_0: 8 } as const;
export type TensorType = keyof typeof TENSOR_TYPES;

/** A plain number is an unsigned integer. */
type GgufValue = string | boolean | number | { float: number } | { strings: string[] } | { ints: number[] };

export type GgufMetadata = Record<string, GgufValue | undefined>;

export interface GgufTensor {
  name: string;
  /** Outermost dimension first, as in a checkpoint. */
  shape: readonly number[];
  type: TensorType;
  bytes: number;
  data: AsyncIterable<Uint8Array>;
}

const VERSION = 3;
const ALIGNMENT = 32;
const VALUE_TYPES = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 } as const;

export async function* ggufFile(metadata: GgufMetadata, tensors: readonly GgufTensor[]): AsyncGenerator<Uint8Array> {
  const entries = Object.entries(metadata).flatMap(([key, value]) =>
    value === undefined ? [] : [Buffer.concat([text(key), ...encode(value)])],
  );
  const parts = [Buffer.from("GGUF"), uint32(VERSION), uint64(tensors.length), uint64(entries.length), ...entries];
  let offset = 0;
  for (const { name, shape, type, bytes } of tensors) {
    parts.push(text(name), uint32(shape.length), ...shape.toReversed().map(uint64));
    parts.push(uint32(TENSOR_TYPES[type]), uint64(offset));
    offset += bytes + padding(bytes).length;
  }
  const header = Buffer.concat(parts);
  yield* [header, padding(header.length)];
  for (const { data, bytes } of tensors) {
    yield* data;
    yield padding(bytes);
  }
}

function padding(bytes: number): Buffer {
  return Buffer.alloc((ALIGNMENT - (bytes % ALIGNMENT)) % ALIGNMENT);
}

function encode(value: GgufValue): Buffer[] {
  if (typeof value === "string") return [uint32(VALUE_TYPES.string), text(value)];
  if (typeof value === "boolean") return [uint32(VALUE_TYPES.bool), Buffer.of(Number(value))];
  if (typeof value === "number") return [uint32(VALUE_TYPES.uint32), uint32(value)];
  if ("float" in value) return [uint32(VALUE_TYPES.float32), Buffer.from(Float32Array.of(value.float).buffer)];
  if ("ints" in value) return array(VALUE_TYPES.int32, value.ints.map(uint32));
  return array(VALUE_TYPES.string, value.strings.map(text));
}

function array(type: number, items: readonly Buffer[]): Buffer[] {
  return [uint32(VALUE_TYPES.array), uint32(type), uint64(items.length), Buffer.concat(items)];
}

function text(value: string): Buffer {
  const bytes = Buffer.from(value);
  return Buffer.concat([uint64(bytes.length), bytes]);
}

function uint32(value: number): Buffer {
  return Buffer.from(Uint32Array.of(value).buffer);
}

function uint64(value: number): Buffer {
  return Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
}
