import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LeaktightError } from "../../core/error.js";
import { connectHub, type HubOptions } from "./connect-hub.js";

export interface HubFile {
  repository: string;
  path: string;
  size: number;
  /** SHA-256 for a large file, and otherwise the id of its git blob. */
  digest: string;
  isLarge: boolean;
}

/** Paths become paths in the cache, so none may climb out of it. */
const SAFE_PATH = /^\w[\w.+ -]*(\/\w[\w.+ -]*)*$/;
const TRIES_WITHOUT_PROGRESS = 3;
const RETRY_MS = 250;
const PROGRESS_MS = 100;

export async function listFiles(repository: string, options: HubOptions): Promise<HubFile[]> {
  const { parameters, fail } = connectHub(repository, options);
  const hub = await import("@huggingface/hub").catch(() => {
    const fix = "Install leaktight without --omit=optional, or run `npm install @huggingface/hub`.";
    throw new LeaktightError("config", `Finding a model needs the optional package @huggingface/hub. ${fix}`);
  });
  const files: HubFile[] = [];
  try {
    for await (const { type, path, size, oid = "", lfs } of hub.listFiles({ ...parameters, recursive: true })) {
      if (type !== "file" || !SAFE_PATH.test(path)) continue;
      // The hub stars out the digests of a gated repository.
      files.push({ repository, path, size, digest: (lfs?.oid ?? oid).replace(/\W/g, "0"), isLarge: Boolean(lfs) });
    }
  } catch (error) {
    fail(error);
  }
  return files;
}

/** Downloads the files that `folder` lacks, in order. Each appears only when it is whole and has the hub's checksum. */
export async function downloadFiles(files: readonly HubFile[], folder: string, options: HubOptions): Promise<void> {
  for (const file of files) {
    const destination = join(folder, file.path);
    if (!existsSync(destination)) await download(file, destination, options);
  }
}

async function download(file: HubFile, destination: string, options: HubOptions, mayRestart = true): Promise<void> {
  await mkdir(dirname(destination), { recursive: true });
  // Named for its content, so that a file that has changed on the hub starts afresh.
  const partial = `${destination}.${file.digest.slice(0, 12)}.partial`;
  const name = `${file.repository}/${file.path}`;
  let resumed = false;
  for (let stalls = 0; ; ) {
    const before = (await stat(partial).catch(() => undefined))?.size ?? 0;
    resumed ||= before > 0;
    let fault = new LeaktightError("unreachable", `The download of ${name} broke off. Run the command again.`);
    await writeFile(partial, chunksOf(file, before, options), { flag: "a" }).catch((error: unknown) => {
      if (!(error instanceof LeaktightError && error.code === "unreachable")) throw error;
      fault = error;
    });
    const { size } = await stat(partial);
    if (size >= file.size) break;
    if (size === before && ++stalls === TRIES_WITHOUT_PROGRESS) throw fault;
    await sleep(RETRY_MS * stalls, undefined, { signal: options.signal });
  }
  if ((await digestOf(partial, file, options.signal)) !== file.digest) {
    await rm(partial);
    // The server may have ignored the range, and sent the file from its start.
    if (resumed && mayRestart) return download(file, destination, options, false);
    throw new LeaktightError("unreachable", `${name} arrived damaged and was removed. Run the command again.`);
  }
  await rename(partial, destination);
}

async function* chunksOf(file: HubFile, from: number, options: HubOptions): AsyncGenerator<Uint8Array> {
  if (from >= file.size) return;
  const { parameters, fail } = connectHub(file.repository, options);
  const url = `${parameters.hubUrl}/${file.repository}/resolve/main/${encodeURI(file.path)}`;
  try {
    const { body } = await parameters.fetch(url, {
      headers: from > 0 ? { range: `bytes=${from}-${file.size - 1}` } : {},
    });
    let bytes = from;
    let reportedAt = 0;
    for await (const chunk of body ?? []) {
      yield chunk;
      bytes += chunk.length;
      if (bytes > file.size) break;
      if (bytes < file.size && Date.now() - reportedAt < PROGRESS_MS) continue;
      reportedAt = Date.now();
      options.onProgress?.({ type: "download", name: `${file.repository}/${file.path}`, bytes, totalBytes: file.size });
    }
  } catch (error) {
    fail(error);
  }
}

async function digestOf(path: string, file: HubFile, signal?: AbortSignal): Promise<string> {
  const hash = file.isLarge ? createHash("sha256") : createHash("sha1").update(`blob ${file.size}\0`);
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest("hex");
}
