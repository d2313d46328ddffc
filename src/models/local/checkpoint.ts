import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import { parseJson } from "../../core/json.js";
import type { GgufMetadata } from "./gguf-file.js";

/** The small files of a checkpoint, which tell whether its weights are worth downloading. */
const DESCRIPTION_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"];

export function isWeightsFile(name: string): boolean {
  return /^model(-\d+-of-\d+)?\.safetensors$/.test(name);
}

export function isCheckpointFile(name: string): boolean {
  return isWeightsFile(name) || DESCRIPTION_FILES.includes(name);
}

export interface Checkpoint {
  metadata: GgufMetadata;
  layers: number;
  headSize: number;
}

const count = z.int().positive().max(10_000_000);
const configSchema = z.object({
  vocab_size: count,
  hidden_size: count,
  intermediate_size: count,
  num_hidden_layers: count,
  num_attention_heads: count,
  num_key_value_heads: count.nullish(),
  head_dim: count.nullish(),
  max_position_embeddings: count,
  rms_norm_eps: z.number(),
  rope_theta: z.number().optional(),
  rope_scaling: z.unknown().optional(),
  rope_parameters: z.object({ rope_theta: z.number(), rope_type: z.string().optional() }).nullish(),
  no_rope_layers: z.array(z.int()).nullish(),
  use_sliding_window: z.boolean().nullish(),
});

const step = z.object({ type: z.string(), pattern: z.object({ Regex: z.string().optional() }).optional() });
const tokenizerSchema = z.object({
  added_tokens: z.array(z.object({ id: z.int(), content: z.string(), special: z.boolean() })).default([]),
  pre_tokenizer: step.extend({ pretokenizers: z.array(step).optional() }).nullish(),
  model: z.object({
    vocab: z.record(z.string(), z.int()),
    merges: z.array(z.union([z.string(), z.array(z.string()).transform((pair) => pair.join(" "))])),
  }),
});

const token = z.union([z.string(), z.object({ content: z.string() }).transform(({ content }) => content)]).nullish();
const settingsSchema = z.object({
  bos_token: token,
  eos_token: token,
  add_bos_token: z.boolean().default(false),
  chat_template: z.string().optional(),
});

const ARCHITECTURES = ["llama", "smollm3"];
/** llama.cpp leaves the rotary embeddings out of every fourth layer of a SmolLM3, whatever its checkpoint says. */
const UNROTATED_EVERY = 4;

const LLAMA_3_SPLIT = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
/** llama.cpp's names for the ways to split text before merging. A wrong one would silently garble every prompt. */
const PRE_TOKENIZERS = new Map([
  ["ByteLevel", "gpt-2"],
  ["Digits ByteLevel", "smollm"],
  [`${LLAMA_3_SPLIT} ByteLevel`, "llama-bpe"],
]);
const TOKEN_TYPES = { normal: 1, control: 3, userDefined: 4, unused: 5 } as const;

/** Reads all that a GGUF says of a checkpoint but its weights, or says why it cannot be converted. */
export async function readCheckpoint(folder: string): Promise<Checkpoint> {
  const { model_type: type } = await readJson(folder, "config.json", z.object({ model_type: z.string() }));
  if (!ARCHITECTURES.includes(type)) {
    throw unconvertible(`its architecture is ${JSON.stringify(type)}, and only ${ARCHITECTURES.join(" and ")} convert`);
  }
  const config = await readJson(folder, "config.json", configSchema);
  if (config.rope_scaling || (config.rope_parameters?.rope_type ?? "default") !== "default") {
    throw unconvertible("it scales its rotary embeddings");
  }
  const isUnusual = (rotates: number, layer: number): boolean =>
    (rotates === 0) !== ((layer + 1) % UNROTATED_EVERY === 0);
  if (config.use_sliding_window || config.no_rope_layers?.some(isUnusual)) {
    throw unconvertible("its layers attend in a way that llama.cpp would not follow");
  }
  const headSize = config.head_dim ?? config.hidden_size / config.num_attention_heads;
  const metadata: GgufMetadata = {
    "general.architecture": type,
    [`${type}.vocab_size`]: config.vocab_size,
    [`${type}.block_count`]: config.num_hidden_layers,
    [`${type}.context_length`]: config.max_position_embeddings,
    [`${type}.embedding_length`]: config.hidden_size,
    [`${type}.feed_forward_length`]: config.intermediate_size,
    [`${type}.attention.head_count`]: config.num_attention_heads,
    [`${type}.attention.head_count_kv`]: config.num_key_value_heads ?? config.num_attention_heads,
    [`${type}.attention.key_length`]: headSize,
    [`${type}.attention.value_length`]: headSize,
    [`${type}.attention.layer_norm_rms_epsilon`]: { float: config.rms_norm_eps },
    [`${type}.rope.dimension_count`]: headSize,
    [`${type}.rope.freq_base`]: { float: config.rope_parameters?.rope_theta ?? config.rope_theta ?? 10_000 },
    ...(await tokenizerMetadata(folder, config.vocab_size)),
  };
  return { metadata, layers: config.num_hidden_layers, headSize };
}

async function tokenizerMetadata(folder: string, size: number): Promise<GgufMetadata> {
  const tokenizer = await readJson(folder, "tokenizer.json", tokenizerSchema);
  const { model, added_tokens: added, pre_tokenizer: split } = tokenizer;
  const settings = await readJson(folder, "tokenizer_config.json", settingsSchema);
  const steps = split?.pretokenizers ?? (split ? [split] : []);
  const pre = PRE_TOKENIZERS.get(steps.map(({ type, pattern }) => pattern?.Regex ?? type).join(" "));
  if (!pre) throw unconvertible("its tokenizer is not the byte-level BPE of GPT-2, SmolLM or Llama 3");
  const template = await readFile(join(folder, "chat_template.jinja"), "utf8").catch(() => settings.chat_template);
  if (!template)
    throw new LeaktightError("input", "The checkpoint has no chat template. Use an instruction-tuned model.");

  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const types = new Array<number>(size).fill(TOKEN_TYPES.unused);
  const define = (id: number, text: string, type: number): void => {
    if (id < 0 || id >= size) throw unconvertible("its tokenizer has tokens that its model lacks");
    tokens[id] = text;
    types[id] = type;
  };
  for (const [text, id] of Object.entries(model.vocab)) define(id, text, TOKEN_TYPES.normal);
  for (const { id, content, special } of added) define(id, content, TOKEN_TYPES[special ? "control" : "userDefined"]);
  const idOf = (text?: string | null): number | undefined =>
    text && tokens.includes(text) ? tokens.indexOf(text) : undefined;
  return {
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": pre,
    "tokenizer.ggml.tokens": { strings: tokens },
    "tokenizer.ggml.token_type": { ints: types },
    "tokenizer.ggml.merges": { strings: model.merges },
    "tokenizer.ggml.bos_token_id": idOf(settings.bos_token),
    "tokenizer.ggml.eos_token_id": idOf(settings.eos_token),
    "tokenizer.ggml.add_bos_token": settings.add_bos_token,
    "tokenizer.chat_template": template,
  };
}

async function readJson<T>(folder: string, name: string, schema: z.ZodType<T>): Promise<T> {
  const { data } = schema.safeParse(parseJson(await readFile(join(folder, name), "utf8").catch(() => "")));
  if (!data) throw unconvertible(`its ${name} is missing or not that of a Llama model`);
  return data;
}

export function unconvertible(reason: string): LeaktightError {
  const fix = "Name a GGUF of the model instead.";
  return new LeaktightError("input", `The checkpoint cannot be converted: ${reason}. ${fix}`);
}
