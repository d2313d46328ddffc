import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratch } from "../../../test/scratch.js";
import { listen } from "../../../test/scripted-server.js";
import { tinyCheckpoint } from "../../../test/tiny-checkpoint.js";
import { findModel } from "./find-model.js";

const WEIGHTS = Buffer.from(Array.from({ length: 50_000 }, (_, index) => index % 251));
const CHAT = { "acme/chat": { "chat-q8_0.gguf": "eight", "chat-q4_k_m.gguf": WEIGHTS } };

/** A hub that lists one file a page and redirects to a storage server, where `send(response, bytes, nth)` may misbehave. */
async function hub(repositories, send = (response, bytes) => response.end(bytes)) {
  const requests = [];
  const downloads = [];
  const storage = await listen(({ url, headers }, response) => {
    const [, repository, path] = /^\/(.+)\/resolve\/main\/(.+)$/.exec(url);
    downloads.push({ path, ...headers });
    const start = Number(/\d+/.exec(headers.range ?? "0"));
    response.statusCode = start ? 206 : 200;
    send(response, Buffer.from(repositories[repository][path]).subarray(start), downloads.length);
  });
  const endpoint = await listen(({ url, headers }, response) => {
    requests.push(headers);
    if (!url.startsWith("/api/")) return response.writeHead(302, { location: storage + url }).end();
    const files = repositories[/models\/(.+)\/tree/.exec(url)[1]];
    if (!files) return response.writeHead(401).end();
    const entries = Object.entries(files).map(entry);
    const page = Number(new URL(url, endpoint).searchParams.get("page"));
    const next = `${endpoint}${url.split("?")[0]}?page=${page + 1}`;
    if (page + 1 < entries.length) response.setHeader("link", `<${next}>; rel="next"`);
    response.end(JSON.stringify([entries[page]]));
  });
  const events = [];
  const env = { HF_ENDPOINT: endpoint, LEAKTIGHT_CACHE: scratch() };
  const find = (name, options) => findModel(name, { env, onProgress: (event) => events.push(event), ...options });
  return { find, env, events, requests, downloads };
}

function entry([path, content]) {
  const size = Buffer.byteLength(content);
  const oid = createHash("sha1").update(`blob ${size}\0`).update(content).digest("hex");
  const lfs = path.endsWith(".json") ? undefined : { oid: createHash("sha256").update(content).digest("hex") };
  return { type: "file", path, size, oid, lfs };
}

const holdsWeights = ({ file }) => readFileSync(file).equals(WEIGHTS);
const breakOff = (response, bytes) => response.write(bytes.subarray(0, 20_000), () => response.socket.end());

describe("downloading", () => {
  test("happens once, with progress, and then needs no network", async () => {
    const { find, events, requests, downloads } = await hub(CHAT);
    const found = await find("acme/chat");
    expect(holdsWeights(found)).toBe(true);
    expect(events.at(-1)).toMatchObject({ type: "download", bytes: 50_000, totalBytes: 50_000 });
    requests.length = 0;
    expect(await find("acme/chat")).toEqual(found);
    expect(requests).toEqual([]);
    expect((await find("acme/chat:q4_k_m")).file).toBe(found.file);
    expect(downloads).toHaveLength(1);
  });

  test("is not needed for a model that version 0.1.0 put in the cache", async () => {
    const { find, env, requests } = await hub(CHAT);
    const LEAKTIGHT_CACHE = scratch({
      "models/acme/chat/default.ref": "chat-q4_k_m.gguf",
      "models/acme/chat/chat-q4_k_m.gguf": WEIGHTS,
    });
    expect(holdsWeights(await find("acme/chat", { env: { ...env, LEAKTIGHT_CACHE } }))).toBe(true);
    expect(requests).toEqual([]);
  });

  test("gives the token to the hub and not to its storage", async () => {
    const { find, env, requests, downloads } = await hub(CHAT);
    await find("acme/chat", { env: { ...env, HF_TOKEN: "dummy" } });
    expect(new Set(requests.map((headers) => headers.authorization))).toEqual(new Set(["Bearer dummy"]));
    expect(downloads[0].authorization).toBeUndefined();
  });

  test("resumes after an abort, and after the connection breaks", async () => {
    const { find, downloads } = await hub(CHAT, (response, bytes, nth) => {
      if (nth === 1) response.write(bytes.subarray(0, 1000));
      else if (nth === 2) breakOff(response, bytes);
      else response.end(bytes);
    });
    const stop = new AbortController();
    const stopped = find("acme/chat", { signal: stop.signal, onProgress: () => stop.abort() });
    await expect(stopped).rejects.toMatchObject({ name: "AbortError" });
    expect(holdsWeights(await find("acme/chat"))).toBe(true);
    expect(downloads.map(({ range }) => range)).toEqual([
      undefined,
      "bytes=1000-49999",
      expect.stringContaining("bytes="),
    ]);
  });

  test("starts again when the server ignores the range", async () => {
    const { find } = await hub(CHAT, (response, bytes, nth) =>
      nth === 1 ? response.end(bytes.subarray(0, 1000)) : response.writeHead(200).end(WEIGHTS),
    );
    expect(holdsWeights(await find("acme/chat"))).toBe(true);
  });

  test("gives up on a server that keeps failing", async () => {
    const { find, downloads } = await hub(CHAT, (response) => response.writeHead(503).end());
    await expect(find("acme/chat")).rejects.toMatchObject({
      code: "unreachable",
      message: expect.stringContaining("answered 503"),
    });
    expect(downloads).toHaveLength(3);
  });

  test("keeps nothing of a damaged file", async () => {
    const { find, env } = await hub(CHAT, (response, bytes) => response.end(bytes.reverse()));
    await expect(find("acme/chat")).rejects.toThrow("arrived damaged");
    expect(readdirSync(join(env.LEAKTIGHT_CACHE, "models/acme/chat"))).toEqual([]);
  });

  test("is done by one of several callers, even past the lock of a dead one", async () => {
    const { find, env, downloads } = await hub(CHAT);
    const lock = join(env.LEAKTIGHT_CACHE, `models/acme/chat/lock.1.${crypto.randomUUID()}.another-machine`);
    mkdirSync(dirname(lock), { recursive: true });
    writeFileSync(lock, "");
    utimesSync(lock, 0, 0);
    const found = await Promise.all([1, 2, 3].map(() => find("acme/chat")));
    expect(found.map(holdsWeights)).toEqual([true, true, true]);
    expect(downloads).toHaveLength(1);
  });

  test("fetches every part of a split GGUF and names the first", async () => {
    const parts = ["big-Q4_K_M-00001-of-00002.gguf", "big-Q4_K_M-00002-of-00002.gguf"];
    const { find } = await hub({ "acme/big": { [parts[1]]: "two", [parts[0]]: "one", "big-Q4_K_M.gguf": "whole" } });
    const { file } = await find("acme/big");
    expect(basename(file)).toBe(parts[0]);
    expect(readdirSync(dirname(file)).sort()).toEqual([...parts, "default.ref"]);
  });
});

describe("checkpoints", () => {
  test("from the hub are converted, and only the GGUF is kept", async () => {
    const { find } = await hub({ "acme/tiny": tinyCheckpoint() });
    const { file } = await find("acme/tiny:Q4_0");
    expect(readdirSync(dirname(file)).sort()).toEqual(["Q4_0.ref", "converted-Q4_0.gguf"]);
  });

  test("that cannot be converted are refused before their weights are downloaded", async () => {
    const { find, downloads } = await hub({ "acme/tiny": tinyCheckpoint({ config: { model_type: "gpt2" } }) });
    await expect(find("acme/tiny")).rejects.toThrow('"gpt2"');
    expect(downloads.map(({ path }) => path)).not.toContain("model.safetensors");
  });

  test("in a folder are converted once, and again when they change", async () => {
    const { find, events } = await hub({});
    const folder = scratch(tinyCheckpoint());
    const { file } = await find(folder);
    await find(folder);
    expect(events).toHaveLength(1);
    writeFileSync(join(folder, "model.safetensors"), tinyCheckpoint({ dtype: "F32" })["model.safetensors"]);
    expect((await find(folder)).file).not.toBe(file);
  });
});

describe("names", () => {
  test("default is Qwen, or else a model that the hub serves, with a notice", async () => {
    const qwen = await hub({ "Qwen/Qwen2.5-1.5B-Instruct-GGUF": { "qwen2.5-1.5b-instruct-q4_k_m.gguf": WEIGHTS } });
    expect((await qwen.find("default")).name).toBe("Qwen/Qwen2.5-1.5B-Instruct-GGUF:Q4_K_M");
    const fallback = "HuggingFaceTB/SmolLM2-360M-Instruct";
    const { find, env, events } = await hub({ [fallback]: tinyCheckpoint() });
    expect((await find("default")).name).toBe(fallback);
    expect(events[0]).toEqual({ type: "notice", message: expect.stringContaining(fallback) });
    expect((await find("default", { env: { ...env, HF_HUB_OFFLINE: "1" } })).name).toBe(fallback);
  });

  test.each([
    ["acme/missing", "set HF_TOKEN"],
    ["acme/chat:Q2_K", "such as acme/chat/chat-q8_0.gguf"],
    ["acme/chat/other.gguf", "has no other.gguf"],
    ["acme/odd", "has no GGUF"],
    ["models/missing.gguf", "no file, folder or hub repository"],
    ["../nowhere", "no file, folder or hub repository"],
  ])("%s gets the cause and the fix", async (name, message) => {
    const { find } = await hub({ ...CHAT, "acme/odd": { "../outside-q4_k_m.gguf": "x" } });
    await expect(find(name)).rejects.toMatchObject({ code: "input", message: expect.stringContaining(message) });
  });

  test("a cache that cannot be written is named", async () => {
    const { find, env } = await hub(CHAT);
    const blocked = { ...env, LEAKTIGHT_CACHE: join(scratch({ file: "" }), "file") };
    await expect(find("acme/chat", { env: blocked })).rejects.toMatchObject({ code: "storage" });
  });
});
