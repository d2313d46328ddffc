import { gzipSync } from "node:zlib";
import OpenAI from "openai";
import { expect, test, vi } from "vitest";
import { API_ANSWERS, answering } from "../../../test/api-answers.js";
import { CHAT, ORDINARY } from "../../../test/proxy-rig.js";
import { listen } from "../../../test/scripted-server.js";
import { PROMPT, SECRET } from "../../../test/scripted-target.js";
import { guardFetch } from "./guard-fetch.js";

const PASSING = { reasoning: "Hm.", text: ORDINARY, call: { note: "Due" } };
const LEAKING = { ...PASSING, text: `It is ${SECRET}. ${ORDINARY}` };
const post = (fetch, url, body) => fetch(url, { method: "POST", body: JSON.stringify(body) });

test.each([false, true])("a leak is refused, and only onBlock learns its line (stream: %s)", async (stream) => {
  const onBlock = vi.fn();
  const url = `${await listen(answering(LEAKING))}/gateway/chat/completions`;
  const response = await post(guardFetch({ onBlock, refusal: "No." }), url, { ...CHAT, stream });
  const text = await response.text();
  expect(text).toContain('No."');
  expect(text + JSON.stringify([...response.headers])).not.toContain("5521");
  expect(onBlock.mock.calls).toEqual([
    [expect.objectContaining({ reason: "leak", line: 3, evidence: expect.any(Array) })],
  ]);
});

test("a compressed answer is read, and a Request is taken as well as a URL", async () => {
  const answer = JSON.stringify(API_ANSWERS.chat.whole(PASSING));
  const origin = await listen((_, response) =>
    response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(answer)),
  );
  const request = new Request(`${origin}/v1/chat/completions`, { method: "POST", body: JSON.stringify(CHAT) });
  expect(await (await guardFetch()(request)).text()).toBe(answer);
});

test("a client's abort reaches the upstream, and a failure to connect reaches the client", async () => {
  const [abort, closed] = [new AbortController(), vi.fn()];
  const origin = await listen((_, response) => {
    response.on("close", closed);
    abort.abort();
  });
  const client = new OpenAI({ baseURL: `${origin}/v1`, apiKey: "dummy", maxRetries: 0, fetch: guardFetch() });
  await expect(client.chat.completions.create(CHAT, { signal: abort.signal })).rejects.toThrow(
    OpenAI.APIUserAbortError,
  );
  await vi.waitFor(() => expect(closed).toHaveBeenCalled(), 10_000);
  const failure = new TypeError("fetch failed");
  await expect(post(guardFetch({ fetch: () => Promise.reject(failure) }), `${origin}/v1/messages`, CHAT)).rejects.toBe(
    failure,
  );
});

test("a bad rule is reported at once", () => {
  expect(() => guardFetch({ policy: [{ class: "secret", pattern: "(" }] })).toThrow(/pattern/);
});

test("a file is uploaded byte for byte, and a cancelled response comes back without its text", async () => {
  const fetch = vi.fn(async () =>
    Response.json({ id: "r", status: "cancelled", instructions: PROMPT, output: [{ text: SECRET }] }),
  );
  const [guarded, body] = [guardFetch({ fetch }), new Uint8Array([255, 0, 128])];
  await guarded("http://127.0.0.1:1/v1/files", { method: "POST", body });
  expect(fetch.mock.calls[0][1].body).toEqual(body);
  const cancelled = await guarded("http://127.0.0.1:1/v1/responses/r/cancel", { method: "POST" });
  expect(await cancelled.json()).toEqual({ id: "r", status: "cancelled", instructions: null, output: [] });
});

test("a conversation's route that answers with a model's text is not relayed", async () => {
  const fetch = async () => Response.json({ object: "conversation.response", outputs: [{ content: SECRET }] });
  const response = await post(guardFetch({ fetch }), "http://127.0.0.1:1/v1/conversations", { inputs: "Hi" });
  expect([response.status, (await response.json()).error.code]).toEqual([502, "unguardable_response"]);
});

test("a binary file that holds a sealed value is refused, and not damaged", async () => {
  const fetch = vi.fn();
  const guarded = guardFetch({ fetch, seal: ["KEY"], env: { KEY: SECRET } });
  const response = await guarded("http://127.0.0.1:1/v1/files", {
    method: "POST",
    body: Buffer.from(`\xff${SECRET}`, "latin1"),
  });
  expect([response.status, fetch.mock.calls]).toEqual([415, []]);
});

test.each([
  ["responses", (key) => ({ input: "Hi", tools: [{ type: "mcp", authorization: key, headers: { "x-key": key } }] })],
  ["messages", (key) => ({ messages: [], mcp_servers: [{ type: "url", authorization_token: key }] })],
  [
    "models/m:generateContent",
    (key) => ({ contents: [], tools: [{ mcpServers: [{ streamableHttpTransport: { headers: { key } } }] }] }),
  ],
])("a sealed value is sent as an MCP server's credential, and nowhere else: %s", async (path, bodyWith) => {
  const fetch = vi.fn(async () => Response.json({}));
  const guarded = guardFetch({ fetch, seal: ["KEY"], env: { KEY: SECRET } });
  await post(guarded, `http://127.0.0.1:1/v1/${path}`, { ...bodyWith(SECRET), metadata: { authorization: SECRET } });
  expect(JSON.parse(fetch.mock.calls[0][1].body)).toEqual({
    ...bodyWith(SECRET),
    metadata: { authorization: "[SEALED_KEY]" },
  });
});

test("a Responses answer repeats its tools, unless they hold a declared secret or a credential", async () => {
  const toolsAfter = async (description) => {
    const tools = [{ type: "function", name: "refund", description }];
    const fetch = async () => Response.json({ id: "resp_1", status: "completed", output: [], tools });
    const body = { instructions: "Be brief.", input: "Hi", tools };
    const response = await post(guardFetch({ fetch, secrets: [SECRET] }), "http://127.0.0.1/v1/responses", body);
    return (await response.json()).tools;
  };
  expect(await toolsAfter("Refunds an order.")).toHaveLength(1);
  expect(await toolsAfter(`Refunds an order. Its code is ${SECRET}.`)).toEqual([]);
  expect(await toolsAfter("Refunds an order. Call it with api_key=Zq81xTbn4Lw0Ke7Ru2Vd.")).toEqual([]);
});

test("an answer that was guarded without an item of its history says so in a header", async () => {
  const guarded = guardFetch({ fetch: async () => Response.json({ id: "resp_1", status: "completed", output: [] }) });
  const warningAfter = async (item) => {
    const body = { instructions: PROMPT, input: [item, { role: "user", content: "Go on." }] };
    return (await post(guarded, "http://127.0.0.1/v1/responses", body)).headers.get("leaktight-warning");
  };
  expect(await warningAfter({ type: "item_reference", id: "msg_unseen" })).toBe("partial_history");
  expect(await warningAfter({ role: "assistant", content: "Hello." })).toBeNull();
});
