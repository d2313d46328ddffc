import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { cacheFolder } from "../../core/cache-folder.js";
import { LeaktightError, systemCodeOf } from "../../core/error.js";
import { groupBy } from "../../core/lists.js";
import { isCheckpointFile, isWeightsFile, readCheckpoint } from "./checkpoint.js";
import { convertCheckpoint, type Quantisation } from "./convert-checkpoint.js";
import { downloadFiles, type HubFile, type HubOptions, listFiles, makeOnce } from "./hub.js";

const DEFAULT_MODEL = "Qwen/Qwen2.5-1.5B-Instruct-GGUF:Q4_K_M";
const FALLBACK_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct";

const NAME = /^(\w[\w.-]*\/\w[\w.-]*)(?:\/(.+\.gguf)|:(\w+))?$/;
const SHARD = /-\d{5}-of-\d{5}(?=\.gguf$)/;
const PREFERRED = ["Q4_K_M", "Q5_K_M", "Q4_0", "Q8_0"];

/** Finds a model's GGUF, which is downloaded or converted into the cache the first time, and what `default` stood for. */
export async function findModel(name: string, options: HubOptions): Promise<{ name: string; file: string }> {
  if (name === "default") {
    return findModel(DEFAULT_MODEL, options).catch((error: unknown) => {
      if (!(error instanceof LeaktightError) || error.code === "storage") throw error;
      const message = `The default model, ${DEFAULT_MODEL}, cannot be downloaded. Using the smaller ${FALLBACK_MODEL}.`;
      options.onProgress?.({ type: "notice", message });
      return findModel(FALLBACK_MODEL, options);
    });
  }
  try {
    const status = await stat(name).catch(() => undefined);
    if (status) return { name, file: status.isDirectory() ? await fromFolder(name, options) : name };
    return { name, file: await fromHub(name, options) };
  } catch (error) {
    options.signal?.throwIfAborted();
    const code = systemCodeOf(error);
    if (error instanceof LeaktightError || !code) throw error;
    const fix = "Check the free space and permissions, or set LEAKTIGHT_CACHE.";
    throw new LeaktightError("storage", `Cannot put ${name} in ${cacheFolder(options.env)} (${code}). ${fix}`);
  }
}

async function fromFolder(folder: string, options: HubOptions): Promise<string> {
  const names = (await readdir(folder)).filter(isCheckpointFile);
  if (!names.some(isWeightsFile)) {
    const fix = "Name a checkpoint's folder or a .gguf file.";
    throw new LeaktightError("input", `${folder} holds no model.safetensors. ${fix}`);
  }
  // A checkpoint that is trained further gets a new conversion.
  const stamp = createHash("sha256").update(resolve(folder));
  for (const name of names.sort()) {
    const { size, mtimeMs } = await stat(join(folder, name));
    stamp.update(`\n${name} ${size} ${mtimeMs}`);
  }
  const name = `${basename(resolve(folder))}-${stamp.digest("hex").slice(0, 16)}.gguf`;
  const file = join(cacheFolder(options.env), "converted", name);
  await makeOnce(file, options, () => convert(folder, file, "Q8_0", folder, options));
  return file;
}

/** Several names can mean one file, so the cache has a `.ref` file for each name, which holds the path. */
async function fromHub(name: string, options: HubOptions): Promise<string> {
  const [, repository, path, label] = NAME.exec(name) ?? [];
  // A mistyped path such as models/chat.gguf is not sent to the hub.
  if (!repository || repository.endsWith(".gguf")) {
    const fix = "Use local:default, local:OWNER/REPOSITORY or the path of a .gguf file.";
    throw new LeaktightError("input", `local:${name} is no file, folder or hub repository. ${fix}`);
  }
  const wanted = path ?? label?.toUpperCase();
  const folder = join(cacheFolder(options.env), "models", repository);
  const ref = join(folder, `${encodeURIComponent(wanted ?? "default")}.ref`);
  const cached = await readFile(ref, "utf8").catch(() => "");
  if (cached && existsSync(join(folder, cached))) return join(folder, cached);

  const files = await listFiles(repository, options);
  const ggufs = files.filter(({ path }) => path.endsWith(".gguf") && !path.includes("mmproj"));
  const parts = chooseGguf(ggufs, wanted);
  const checkpoint =
    files.some(({ path }) => isWeightsFile(path)) && files.filter(({ path }) => isCheckpointFile(path));
  const quantisation = wanted ?? "Q8_0";
  const found = parts[0]?.path ?? `converted-${quantisation}.gguf`;
  const file = join(folder, found);
  if (parts.length > 0) {
    // The first part of a split GGUF comes last, so that its presence means that all are there.
    await makeOnce(file, options, () => downloadFiles(parts.toReversed(), folder, options));
  } else if (checkpoint && (quantisation === "Q8_0" || quantisation === "Q4_0")) {
    await makeOnce(file, options, async () => {
      const source = `${file}.checkpoint`;
      const descriptions = checkpoint.filter(({ path }) => !isWeightsFile(path));
      await downloadFiles(descriptions, source, { ...options, onProgress: undefined });
      // Refuses an architecture that cannot be converted, before its weights are downloaded.
      await readCheckpoint(source);
      await downloadFiles(checkpoint, source, options);
      await convert(source, file, quantisation, repository, options);
      await rm(source, { recursive: true });
    });
  } else {
    const otherwise = checkpoint ? "Its checkpoint converts to :Q8_0 or :Q4_0." : "Name a repository of GGUF files.";
    const fix = ggufs[0] ? `Name one of its files, such as ${repository}/${ggufs[0].path}.` : otherwise;
    const missing = wanted ?? "GGUF or safetensors weights of a usual kind";
    throw new LeaktightError("input", `${repository} has no ${missing}. ${fix}`);
  }
  await writeFile(ref, found);
  return file;
}

/** The parts, in order, of the GGUF that has the `wanted` path or quantisation, or else of the usual one. */
function chooseGguf(ggufs: readonly HubFile[], wanted?: string): HubFile[] {
  // The parts of a split GGUF differ only in their number.
  const models = groupBy(ggufs, ({ path }) => path.replace(SHARD, "-*"));
  const named = (name: string): HubFile[] | undefined => {
    if (name.endsWith(".gguf")) return models.find((parts) => parts.some(({ path }) => path === name));
    return models.find(([{ path }]) => new RegExp(`(^|[-._/])${name}\\.gguf$`, "i").test(path.replace(SHARD, "")));
  };
  const only = new Set(ggufs.map(({ path }) => path.replace(SHARD, ""))).size === 1 ? models[0] : undefined;
  const chosen = wanted ? named(wanted) : (PREFERRED.map(named).find(Boolean) ?? only);
  return chosen?.toSorted((a, b) => a.path.localeCompare(b.path)) ?? [];
}

async function convert(from: string, file: string, to: Quantisation, name: string, options: HubOptions): Promise<void> {
  options.onProgress?.({ type: "notice", message: `Converting ${name} to ${to}. This happens once.` });
  const partial = `${file}.partial`;
  try {
    await convertCheckpoint(from, partial, to, options.signal);
    await rename(partial, file);
  } finally {
    await rm(partial, { force: true });
  }
}
