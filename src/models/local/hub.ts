import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, fetch } from "undici";
import { LeaktightError, systemCodeOf } from "../../core/error.js";
import { lockFolder } from "../../core/lock-folder.js";
import type { ProgressListener } from "../../core/progress.js";
import type { Environment } from "../config/model-config.js";
import { dispatcherFor } from "../http/dispatcher.js";
import { basicAuthorization } from "../http/http-client.js";

export interface HubOptions {
  env: Environment;
  onProgress?: ProgressListener;
  signal?: AbortSignal;
  /** What the user can do without the hub. Default: name a GGUF. */
  alternative?: string;
}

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
/** Containers share a cache, and the lock of one that was killed must not hold the others for ever. */
const STALE_LOCK_MS = 20_000;

/** Calls `make` unless the file exists, and first waits for any other process that is making it. */
export async function makeOnce(file: string, options: HubOptions, make: () => Promise<void>): Promise<void> {
  if (existsSync(file)) return;
  await mkdir(dirname(file), { recursive: true });
  const message = `Waiting for another process that is fetching ${basename(file)}.`;
  const onHeld = (_mark: string, attempt: number): void => {
    options.signal?.throwIfAborted();
    if (attempt === 1) options.onProgress?.({ type: "notice", message });
  };
  const unlock = await lockFolder(dirname(file), onHeld, STALE_LOCK_MS);
  try {
    if (!existsSync(file)) await make();
  } finally {
    unlock();
  }
}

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

interface HubConnection {
  /** As the hub's client takes them. `fetch` throws unless the answer is a success. */
  parameters: { repo: string; hubUrl: string; fetch: typeof globalThis.fetch };
  /** Throws an error of a request again, with its cause and its fix. */
  fail(error: unknown): never;
}

const TIMEOUTS = { headersTimeout: 60_000, bodyTimeout: 60_000 };

/** Sets up requests to the hub with the address, token and proxies in `env`. */
function connectHub(repository: string, { env, signal, alternative = "name a .gguf file" }: HubOptions): HubConnection {
  if (/^(1|true|yes|on)$/i.test(env.HF_HUB_OFFLINE ?? "")) {
    const fix = `Unset HF_HUB_OFFLINE to download it, or ${alternative}.`;
    throw new LeaktightError("config", `${repository} is not in the cache. ${fix}`);
  }
  const endpoint = env.HF_ENDPOINT || "https://huggingface.co";
  if (!/^https?:/i.test(endpoint) || !URL.canParse(endpoint)) {
    throw new LeaktightError("config", "HF_ENDPOINT is not an http or https URL. Correct it, or unset it.");
  }
  const url = new URL(endpoint);
  const token = env.HF_TOKEN?.trim();
  const authorization = token ? `Bearer ${token}` : basicAuthorization(url);
  // The route is chosen for each request, since the hub redirects to its storage on another host.
  const dispatcher = new Agent().compose(
    () => (request, handler) =>
      dispatcherFor(new URL(request.origin ?? url), env).dispatch({ ...request, ...TIMEOUTS }, handler),
  );

  async function fetchFromHub(address: string | URL, init?: { headers?: Record<string, string> }): Promise<unknown> {
    const credentials = authorization && new URL(address).origin === url.origin ? { authorization } : undefined;
    const response = await fetch(address, { headers: { ...init?.headers, ...credentials }, dispatcher, signal });
    if (response.ok) return response;
    await response.body?.cancel();
    const answer = `${url.host} answered ${response.status} for ${repository}.`;
    // Without a token, the hub says 401 for a repository that does not exist.
    if ([401, 403, 404].includes(response.status)) {
      const fix = `Check the name, set HF_TOKEN if it is private or gated, or ${alternative}.`;
      throw new LeaktightError("input", `${answer} ${fix}`);
    }
    throw new LeaktightError("unreachable", `${answer} Try again later, or ${alternative}.`);
  }

  function fail(error: unknown): never {
    signal?.throwIfAborted();
    if (error instanceof LeaktightError) throw error;
    const cause = error instanceof Error ? error.cause : undefined;
    if (cause instanceof LeaktightError) throw cause;
    const reason = systemCodeOf(cause) ?? "no usable answer";
    const fix = `Check the network, the proxy and HF_ENDPOINT, and run the command again, or ${alternative}.`;
    throw new LeaktightError("unreachable", `Cannot fetch ${repository} from ${url.host} (${reason}). ${fix}`);
  }

  const base = url.origin + url.pathname.replace(/\/+$/, "");
  return { parameters: { repo: repository, hubUrl: base, fetch: fetchFromHub as typeof globalThis.fetch }, fail };
}
