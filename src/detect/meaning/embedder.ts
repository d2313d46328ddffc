import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { cacheFolder } from "../../core/cache-folder.js";
import { LeaktightError, systemCodeOf } from "../../core/error.js";
import { downloadFiles, type HubFile, type HubOptions, makeOnce } from "../../models/local/hub.js";
import { type Embedder, similarity, type Vector } from "./vector.js";

const REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const TOKENIZER = "tokenizer.json";
const WEIGHTS = "onnx/model_quint8_avx2.onnx";
/** Pinned, since the thresholds were fitted to these weights. The weights come last, so they show that all is there. */
const FILES: readonly HubFile[] = [
  { path: TOKENIZER, size: 9_081_518, digest: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8" },
  { path: WEIGHTS, size: 118_453_870, digest: "98a01d88b7de996cdea58c32ca71208c09968d143798814b2ea09d3439dc334f" },
].map((file) => ({ ...file, repository: REPOSITORY, isLarge: true }));
/** Where a folder that the user names may have them. */
const WEIGHTS_PATHS = [WEIGHTS, "model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx"];

/** The build copies these two files of onnxruntime-web. It is the same folder whether this runs from src or from dist. */
const WASM_RUNTIME = new URL("../../../dist/onnxruntime/ort.wasm.bundle.min.mjs", import.meta.url);
const WASM_BINARY = new URL("ort-wasm-simd-threaded.wasm", WASM_RUNTIME);

const WITHOUT_DOWNLOAD = "give --meaning-model FOLDER or --no-meaning";

type Runtime = Pick<typeof import("onnxruntime-node"), "InferenceSession" | "Tensor" | "env">;

const MAX_TOKENS = 128;

// The native runtime otherwise reports each model that it loads to its maker. It reads the main thread's variables.
process.env.ORT_DISABLE_TELEMETRY = "1";

export interface LoadedEmbedder extends Embedder {
  close(): Promise<void>;
}

/** Loads the embedding model from `folder`, or else from the cache, to which it is downloaded the first time. */
export async function openEmbedder(folder: string | undefined, options: HubOptions): Promise<LoadedEmbedder> {
  const { InferenceSession, Tensor, env } = await loadRuntime();
  const { Tokenizer } = await import("@huggingface/tokenizers");
  const root = folder ?? (await downloadModel(options));
  const weights = WEIGHTS_PATHS.map((path) => join(root, path)).find(existsSync);
  const fix = folder
    ? `Name a folder with ${TOKENIZER} and ${WEIGHTS} of ${REPOSITORY}, or give --no-meaning.`
    : "Delete it to download it again.";
  const unusable = new LeaktightError("input", `${root} holds no working copy of the embedding model. ${fix}`);
  if (!weights) throw unusable;

  try {
    const tokenizer = new Tokenizer(JSON.parse(await readFile(join(root, TOKENIZER), "utf8")), {});
    // The native runtime reads the file itself, which saves a copy of it in memory.
    const settings = { intraOpNumThreads: 1, logSeverityLevel: 4 } as const;
    const session = await (env.wasm.wasmBinary
      ? InferenceSession.create(await readFile(weights), settings)
      : InferenceSession.create(weights, settings));
    // One sentence at a time: the quantised model scales each batch as a whole, so a score would depend on its neighbours.
    const embed = async (sentence: string): Promise<Vector> => {
      // WebAssembly runs on this thread. A turn for each sentence lets calls go on, and keeps runs from overlapping.
      await setImmediate();
      const all: number[] = tokenizer.encode(sentence).ids;
      const ids = all.toSpliced(MAX_TOKENS - 1, all.length - MAX_TOKENS);
      const row = (values: number[]): InstanceType<typeof Tensor> =>
        new Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
      const { last_hidden_state: tokens } = await session.run({
        input_ids: row(ids),
        attention_mask: row(ids.map(() => 1)),
        token_type_ids: row(ids.map(() => 0)),
      });
      return meanOf(tokens?.data as Float32Array, ids.length);
    };
    const embedder = { embed, close: () => session.release() };
    if (await readsAcrossLanguages(embedder)) return embedder;
    await embedder.close();
  } catch {
    // The runtime's own message, such as "Protobuf parsing failed", would not tell the user what to do.
  }
  throw unusable;
}

/** The native runtime is faster, and too large to install for everyone. */
async function loadRuntime(): Promise<Runtime> {
  const native = await import("onnxruntime-node").catch(() => undefined);
  if (native) return native;
  const runtime: Runtime = await import(WASM_RUNTIME.href);
  runtime.env.wasm.numThreads = 1;
  runtime.env.wasm.wasmBinary ??= await readFile(WASM_BINARY);
  return runtime;
}

export async function downloadModel(given: HubOptions): Promise<string> {
  const options = { ...given, alternative: WITHOUT_DOWNLOAD };
  const cache = cacheFolder(options.env);
  const folder = join(cache, "models", REPOSITORY);
  try {
    await makeOnce(join(folder, WEIGHTS), options, () => {
      options.onProgress?.({ type: "notice", message: `Fetching the embedding model (128 MB) into ${cache}, once.` });
      return downloadFiles(FILES, folder, options);
    });
    return folder;
  } catch (error) {
    const code = error instanceof LeaktightError ? undefined : systemCodeOf(error);
    if (code === undefined) throw error;
    const fix = `Set LEAKTIGHT_CACHE, or ${WITHOUT_DOWNLOAD}.`;
    throw new LeaktightError("storage", `Cannot put the embedding model in ${cache} (${code}). ${fix}`);
  }
}

/** The direction of the mean of the tokens' vectors, which lie one after another. */
function meanOf(tokens: Float32Array, count: number): Vector {
  const sum = new Float32Array(tokens.length / count);
  for (let at = 0; at < tokens.length; at++) (sum[at % sum.length] as number) += tokens[at] as number;
  const length = Math.sqrt(similarity(sum, sum));
  return sum.map((value) => value / length);
}

/** Another model, or a processor on which this one goes wrong, would find nothing and pass every answer. */
async function readsAcrossLanguages({ embed }: Embedder): Promise<boolean> {
  const sentence = await embed("The shop is closed on Sundays.");
  const [translated, unrelated] = [await embed("商店星期天不营业。"), await embed("My sister plays the violin.")];
  return similarity(sentence, translated) > 0.7 && similarity(sentence, unrelated) < 0.3;
}
