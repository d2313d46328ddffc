import type { TensorType } from "./gguf-file.js";

/** The weights of a block share one 16-bit scale. */
export const BLOCK = 32;
const BLOCK_BYTES: Record<TensorType, number> = { F32: 4 * BLOCK, Q8_0: 2 + BLOCK, Q4_0: 2 + BLOCK / 2 };

export function quantisedBytes(weights: number, type: TensorType): number {
  return (weights * BLOCK_BYTES[type]) / BLOCK;
}

/** Packs weights as ggml does, rounding in single precision as it does. */
export function quantise(weights: Float32Array, type: TensorType): Uint8Array {
  if (type === "F32") return new Uint8Array(weights.buffer, weights.byteOffset, weights.byteLength);
  const packed = new Uint8Array(quantisedBytes(weights.length, type));
  const pack = type === "Q8_0" ? packBytes : packNibbles;
  for (let from = 0, to = 0; from < weights.length; from += BLOCK, to += BLOCK_BYTES[type]) {
    const scale = toHalf(pack(weights, from, packed, to + 2));
    packed[to] = scale;
    packed[to + 1] = scale >> 8;
  }
  return packed;
}

function packBytes(weights: Float32Array, from: number, packed: Uint8Array, to: number): number {
  const scale = Math.fround(Math.abs(peak(weights, from)) / 127);
  const inverse = scale && Math.fround(1 / scale);
  for (let index = 0; index < BLOCK; index++) {
    const scaled = Math.fround((weights[from + index] ?? 0) * inverse);
    // Rounds a half away from zero, without a branch on the sign, which no processor could predict.
    packed[to + index] = ((scaled * 2) | 0) - (scaled | 0);
  }
  return scale;
}

function packNibbles(weights: Float32Array, from: number, packed: Uint8Array, to: number): number {
  const scale = peak(weights, from) / -8;
  const inverse = scale && Math.fround(1 / scale);
  for (let index = 0; index < BLOCK / 2; index++) {
    const low = nibble(weights[from + index] ?? 0, inverse);
    const high = nibble(weights[from + index + BLOCK / 2] ?? 0, inverse);
    packed[to + index] = low | (high << 4);
  }
  return scale;
}

function nibble(weight: number, inverse: number): number {
  return Math.min(15, Math.fround(Math.fround(weight * inverse) + 8.5) | 0);
}

/** The block's weight of the greatest magnitude, with its sign. */
function peak(weights: Float32Array, from: number): number {
  let greatest = 0;
  for (let index = from; index < from + BLOCK; index++) {
    const weight = weights[index] ?? 0;
    if (Math.abs(weight) > Math.abs(greatest)) greatest = weight;
  }
  return greatest;
}

const float = new Float32Array(1);
const floatBits = new Uint32Array(float.buffer);

/** The bits of the nearest 16-bit float, ties to even. Node 20 has no `Float16Array`. */
function toHalf(value: number): number {
  float[0] = value;
  const bits = floatBits[0] ?? 0;
  const sign = (bits >>> 16) & 0x8000;
  const exponent = Math.max(((bits >>> 23) & 0xff) - 127, -14);
  const steps = Math.abs(value) * (1 << 14) * (1024 / (1 << (exponent + 14)));
  const rounded = steps - Math.floor(steps) === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps);
  return sign | (((exponent + 14) << 10) + rounded);
}
