import { createHash } from "node:crypto";
import { appendFileSync, createReadStream, existsSync } from "node:fs";
import { mkdir, rename, rm, stat, truncate } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, fetch } from "undici";
import { LeaktightError, systemCodeOf } from "../../core/error.js";
import { lockFolder } from "../../core/lock-folder.js";
import type { ProgressListener } from "../../core/run.js";
import type { Environment } from "../config/model-config.js";
import { basicAuthorization, dispatcherFor } from "../http/http-client.js";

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
  const { explain, ...connection } = connectHub(repository, options);
  const hub = await import("@huggingface/hub").catch(() => {
    const fix = "Install leaktight without --omit=optional, or run `npm install @huggingface/hub`.";
    throw new LeaktightError("config", `Finding a model needs the optional package @huggingface/hub. ${fix}`);
  });
  const files: HubFile[] = [];
  const entries = hub.listFiles({ ...connection, repo: repository, recursive: true });
  try {
    for await (const { type, path, size, oid = "", lfs } of entries) {
      if (type !== "file" || !SAFE_PATH.test(path)) continue;
      // The hub stars out the digests of a gated repository.
      files.push({ repository, path, size, digest: (lfs?.oid ?? oid).replace(/\W/g, "0"), isLarge: Boolean(lfs) });
    }
  } catch (error) {
    throw explain(error);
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

async function download(file: HubFile, destination: string, options: HubOptions): Promise<void> {
  const { onProgress, signal } = options;
  const { hubUrl, fetch, explain } = connectHub(file.repository, options);
  const name = `${file.repository}/${file.path}`;
  // Named for its content, so that a file that has changed on the hub starts afresh.
  const partial = `${destination}.${file.digest.slice(0, 12)}.partial`;
  await mkdir(dirname(destination), { recursive: true });
  appendFileSync(partial, "");
  let bytes = (await stat(partial)).size;

  /** Resolves to the fault to report if the file is still not whole. */
  async function fetchRest(): Promise<LeaktightError> {
    const headers = bytes > 0 ? { range: `bytes=${bytes}-${file.size - 1}` } : undefined;
    const { status, body } = await fetch(`${hubUrl}/${file.repository}/resolve/main/${encodeURI(file.path)}`, {
      headers,
    });
    // The server may ignore the range, and send the file from its start.
    if (status !== 206) bytes = 0;
    await truncate(partial, bytes);
    let reportedAt = 0;
    for await (const chunk of body ?? []) {
      appendFileSync(partial, chunk);
      bytes += chunk.length;
      if (bytes > file.size) break;
      if (bytes < file.size && Date.now() - reportedAt < PROGRESS_MS) continue;
      reportedAt = Date.now();
      onProgress?.({ type: "download", name, bytes, totalBytes: file.size });
    }
    return new LeaktightError("unreachable", `The download of ${name} broke off. Run the command again.`);
  }

  for (let stalls = 0, most = bytes; bytes < file.size; most = Math.max(most, bytes)) {
    await sleep(RETRY_MS * stalls, undefined, { signal });
    const fault = await fetchRest().catch(explain);
    if (fault.code !== "unreachable" || (bytes <= most && ++stalls === TRIES_WITHOUT_PROGRESS)) throw fault;
  }
  const hash = file.isLarge ? createHash("sha256") : createHash("sha1").update(`blob ${file.size}\0`);
  for await (const chunk of createReadStream(partial, { signal, highWaterMark: 1 << 20 })) hash.update(chunk);
  if (hash.digest("hex") === file.digest) return rename(partial, destination);
  await rm(partial);
  throw new LeaktightError("unreachable", `${name} arrived damaged and was removed. Run the command again.`);
}

interface HubConnection {
  hubUrl: string;
  /** Throws unless the answer is a success. */
  fetch: typeof globalThis.fetch;
  /** Gives an error of a request its cause and its fix. An abort or a fault of the disk is thrown as it is. */
  explain(error: unknown): LeaktightError;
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

  function explain(error: unknown): LeaktightError {
    signal?.throwIfAborted();
    const { cause } = error as Error;
    if (error instanceof LeaktightError) return error;
    if (cause instanceof LeaktightError) return cause;
    if ("syscall" in Object(error)) throw error;
    const reason = systemCodeOf(cause) ?? "no usable answer";
    const fix = `Check the network, the proxy and HF_ENDPOINT, and run the command again, or ${alternative}.`;
    return new LeaktightError("unreachable", `Cannot fetch ${repository} from ${url.host} (${reason}). ${fix}`);
  }

  const hubUrl = url.origin + url.pathname.replace(/\/+$/, "");
  return { hubUrl, fetch: fetchFromHub as typeof globalThis.fetch, explain };
}
