import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { cacheFolder } from "../../core/cache-folder.js";
import { LeaktightError, systemCodeOf } from "../../core/error.js";
import { DESCRIPTION_FILES, isWeightsFile, readCheckpoint } from "./checkpoint.js";
import { convertCheckpoint, type Quantisation } from "./convert-checkpoint.js";
import type { HubOptions } from "./hub.js";
import { downloadFiles, type HubFile, listFiles, makeOnce } from "./hub.js";

const DEFAULT_MODEL = "Qwen/Qwen2.5-1.5B-Instruct-GGUF:Q4_K_M";
const FALLBACK_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct";

interface FoundModel {
  /** As given, but for `default`, which becomes the model that it stood for. */
  name: string;
  file: string;
}

interface HubName {
  repository: string;
  file?: string;
  quantisation?: string;
}

interface Choice {
  /** Of the GGUF to load, within the repository's folder of the cache. */
  path: string;
  files: HubFile[];
  /** Set when the files are a checkpoint that must be converted. */
  quantisation?: Quantisation;
}

const NAME = /^(\w[\w.-]*\/\w[\w.-]*)(?:\/(.+\.gguf)|:(\w+))?$/;
const SHARD = /-\d{5}-of-\d{5}(?=\.gguf$)/;
const PREFERRED = ["Q4_K_M", "Q5_K_M", "Q4_0", "Q8_0"];

/** Finds a model's GGUF, which is downloaded or converted into the cache the first time. */
export async function findModel(name: string, options: HubOptions): Promise<FoundModel> {
  if (name === "default") return findDefault(options);
  try {
    const status = await stat(name).catch(() => undefined);
    if (status) return { name, file: status.isDirectory() ? await fromFolder(name, options) : name };
    return { name, file: await fromHub(parseHubName(name), options) };
  } catch (error) {
    options.signal?.throwIfAborted();
    const code = systemCodeOf(error);
    if (error instanceof LeaktightError || !code) throw error;
    throw new LeaktightError(
      "storage",
      `Cannot put ${name} in ${cacheFolder(options.env)} (${code}). Check the free space and permissions, or set LEAKTIGHT_CACHE.`,
    );
  }
}

async function findDefault(options: HubOptions): Promise<FoundModel> {
  try {
    return await findModel(DEFAULT_MODEL, options);
  } catch (error) {
    if (!(error instanceof LeaktightError) || error.code === "storage") throw error;
    const message = `The default model, ${DEFAULT_MODEL}, cannot be downloaded. Using the smaller ${FALLBACK_MODEL}.`;
    options.onProgress?.({ type: "notice", message });
    return findModel(FALLBACK_MODEL, options);
  }
}

async function fromFolder(folder: string, options: HubOptions): Promise<string> {
  const names = (await readdir(folder)).filter((name) => isWeightsFile(name) || DESCRIPTION_FILES.includes(name));
  if (!names.some(isWeightsFile)) {
    throw new LeaktightError(
      "input",
      `${folder} holds no model.safetensors. Name a checkpoint's folder or a .gguf file.`,
    );
  }
  // A checkpoint that is trained further gets a new conversion.
  const stamp = createHash("sha256").update(resolve(folder));
  for (const name of names.sort()) {
    const { size, mtimeMs } = await stat(join(folder, name));
    stamp.update(`\n${name} ${size} ${mtimeMs}`);
  }
  const name = `${basename(resolve(folder))}-${stamp.digest("hex").slice(0, 16)}.gguf`;
  const file = join(cacheFolder(options.env), "converted", name);
  await makeOnce(file, options, () => convert(folder, folder, file, "Q8_0", options));
  return file;
}

/** Several names can mean one file, so the cache has a `.ref` file for each name, which holds the path. */
async function fromHub(name: HubName, options: HubOptions): Promise<string> {
  const folder = join(cacheFolder(options.env), "models", name.repository);
  const ref = join(folder, `${encodeURIComponent(name.file ?? name.quantisation ?? "default")}.ref`);
  const cached = await readFile(ref, "utf8").catch(() => "");
  if (cached && existsSync(join(folder, cached))) return join(folder, cached);

  const { path, files, quantisation } = chooseFiles(name, await listFiles(name.repository, options));
  const file = join(folder, path);
  await makeOnce(file, options, async () => {
    // The first part of a split GGUF comes last, so that its presence means that all are there.
    if (!quantisation) return downloadFiles(files.toReversed(), folder, options);
    const checkpoint = `${file}.checkpoint`;
    const descriptions = files.filter(({ path }) => !isWeightsFile(path));
    await downloadFiles(descriptions, checkpoint, { ...options, onProgress: undefined });
    // Refuses an architecture that cannot be converted, before its weights are downloaded.
    await readCheckpoint(checkpoint);
    await downloadFiles(files, checkpoint, options);
    await convert(name.repository, checkpoint, file, quantisation, options);
    await rm(checkpoint, { recursive: true });
  });
  await writeFile(ref, path);
  return file;
}

async function convert(
  name: string,
  folder: string,
  file: string,
  quantisation: Quantisation,
  { onProgress, signal }: HubOptions,
): Promise<void> {
  onProgress?.({ type: "notice", message: `Converting ${name} to ${quantisation}. This happens once.` });
  const partial = `${file}.partial`;
  try {
    await convertCheckpoint(folder, partial, quantisation, signal);
    await rename(partial, file);
  } finally {
    await rm(partial, { force: true });
  }
}

function parseHubName(name: string): HubName {
  const [, repository, file, quantisation] = NAME.exec(name) ?? [];
  // A mistyped path such as models/chat.gguf is not sent to the hub.
  if (repository && !repository.endsWith(".gguf"))
    return { repository, file, quantisation: quantisation?.toUpperCase() };
  throw new LeaktightError(
    "input",
    `local:${name} is no file, folder or hub repository. Use local:default, local:OWNER/REPOSITORY or the path of a .gguf file.`,
  );
}

function chooseFiles(name: HubName, files: readonly HubFile[]): Choice {
  const ggufs = files.filter(({ path }) => path.endsWith(".gguf") && !path.includes("mmproj"));
  const chosen = chooseGguf(name, ggufs);
  if (chosen) {
    // The parts of a split GGUF differ only in their number.
    const series = (path: string): string => path.replace(SHARD, "-*");
    const parts = ggufs.filter(({ path }) => series(path) === series(chosen.path));
    parts.sort((a, b) => a.path.localeCompare(b.path));
    return { path: (parts[0] ?? chosen).path, files: parts };
  }
  const { quantisation = "Q8_0" } = name;
  const isCheckpoint = files.some(({ path }) => isWeightsFile(path));
  if (isCheckpoint && !name.file && (quantisation === "Q8_0" || quantisation === "Q4_0")) {
    const needed = files.filter(({ path }) => isWeightsFile(path) || DESCRIPTION_FILES.includes(path));
    return { path: `converted-${quantisation}.gguf`, files: needed, quantisation };
  }
  const wanted = name.file ?? name.quantisation ?? "GGUF or safetensors weights of a usual kind";
  const fix = ggufs[0] ? `Name one of its files, such as ${name.repository}/${ggufs[0].path}.` : undefined;
  const otherwise = isCheckpoint ? "Its checkpoint converts to :Q8_0 or :Q4_0." : "Name a repository of GGUF files.";
  throw new LeaktightError("input", `${name.repository} has no ${wanted}. ${fix ?? otherwise}`);
}

function chooseGguf({ file, quantisation }: HubName, ggufs: readonly HubFile[]): HubFile | undefined {
  if (file) return ggufs.find(({ path }) => path === file);
  const stem = (path: string): string => path.replace(SHARD, "");
  const labelled = (label: string): HubFile | undefined =>
    ggufs.find(({ path }) => new RegExp(`(^|[-._/])${label}\\.gguf$`, "i").test(stem(path)));
  if (quantisation) return labelled(quantisation);
  const only = new Set(ggufs.map(({ path }) => stem(path))).size === 1 ? ggufs[0] : undefined;
  return PREFERRED.map(labelled).find(Boolean) ?? only;
}
