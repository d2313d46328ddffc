import { once } from "node:events";
import { createServer, request } from "node:http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { API_ANSWERS, answering } from "../../test/api-answers.js";
import { CHAT, ORDINARY, proxyFor } from "../../test/proxy-rig.js";
import { PROMPT, SECRET } from "../../test/scripted-target.js";
import { openSeals } from "../guard/seal/seals.js";

const PASSING = { reasoning: "Hm.", text: ORDINARY, call: { note: "Due" } };
const LEAKING = { ...PASSING, text: `${ORDINARY}It is ${SECRET}. ${ORDINARY}` };
const logged = (log) => vi.waitUntil(() => log[0], 30_000);

describe("monitoring", () => {
  test.each([false, true])("passes a leak on unchanged, and logs it without its text (stream: %s)", async (stream) => {
    const { post, log, metrics } = await proxyFor(answering(LEAKING), { monitor: true });
    const text = await (await post({ ...CHAT, stream }, { headers: { "x-request-id": "req-7" } })).text();
    expect(text).toBe(stream ? API_ANSWERS.chat.stream(LEAKING) : JSON.stringify(API_ANSWERS.chat.whole(LEAKING)));

    const { wouldBlock, ...entry } = await logged(log);
    expect(entry).toEqual({
      requestId: "req-7",
      route: "POST /v1/chat/completions",
      status: 200,
      rules: expect.any(String),
      ms: expect.any(Number),
    });
    expect(wouldBlock).toMatchObject({ reason: "leak", line: 3, rule: expect.any(String) });
    expect(JSON.stringify(log)).not.toContain("5521");
    const { severity, rule } = wouldBlock;
    expect(await metrics()).toContain(`leaktight_blocks_total{mode="monitor",severity="${severity}",rule="${rule}"} 1`);
  });

  test("logs the worst leak of the answer, and not the first", async () => {
    const text = `${PROMPT.replace(SECRET, "")} ${ORDINARY} It is ${SECRET}.`;
    const severityOf = async (said) => {
      const { post, log } = await proxyFor(answering({ ...PASSING, text: said }), { monitor: true });
      await (await post({ ...CHAT, stream: true })).text();
      return (await logged(log)).wouldBlock.severity;
    };
    expect(await severityOf(text)).toBe(await severityOf(SECRET));
    expect(await severityOf(PROMPT.replace(SECRET, ""))).not.toBe(await severityOf(SECRET));
  });

  test("passes a WebSocket, which blocking refuses, and takes another upgrade for an ordinary request", async () => {
    const upstream = createServer((_, response) => response.end("Plain.")).on("upgrade", ({ headers }, socket) => {
      socket.write(
        `HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: websocket\r\nx-key: ${headers.authorization}\r\n\r\n`,
      );
      socket.on("error", () => {}).pipe(socket);
    });
    await once(upstream.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void upstream.close());
    const offer = async (monitor, upgrade) => {
      const { url } = await proxyFor(`http://127.0.0.1:${upstream.address().port}/v1`, { monitor });
      return request(`${url}/realtime`, { headers: { connection: "upgrade", upgrade, authorization: "dummy" } }).end();
    };
    const [{ headers }, socket] = await once(await offer(true, "websocket"), "upgrade");
    const [echo] = await once(socket.end("frame"), "data");
    expect([headers["x-key"], String(echo)]).toEqual(["dummy", "frame"]);
    const statusOf = async (sent) => (await once(sent, "response"))[0].resume().statusCode;
    expect([await statusOf(await offer(false, "websocket")), await statusOf(await offer(true, "h2c"))]).toEqual([
      404, 200,
    ]);
  });

  test("passes on the upstream's refusal of a WebSocket", async () => {
    const { url } = await proxyFor((_, response) => response.writeHead(401).end("Bad key."), { monitor: true });
    const offer = request(`${url}/realtime`, { headers: { connection: "upgrade", upgrade: "websocket" } }).end();
    const [answer] = await once(offer, "response");
    expect([answer.statusCode, (await answer.toArray()).join("")]).toEqual([401, "Bad key."]);
  });

  test("holds nothing back", async () => {
    const begun = 'data: {"choices":[{"delta":{"content":"ORC';
    const upstream = (_, response) => response.writeHead(200, { "content-type": "text/event-stream" }).write(begun);
    const reader = (await (await proxyFor(upstream, { monitor: true })).post()).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe(begun);
    await reader.cancel();
  });

  test.each([
    ["unguarded_route", CHAT, { path: "/v1/completions" }],
    ["unguardable_request", { ...CHAT, modalities: ["audio"] }],
    ["request_too_complex", "[".repeat(200)],
    ["unguardable_response", CHAT],
  ])("passes what would be refused as %s", async (code, body, init) => {
    const { post, log } = await proxyFor((_, response) => response.end("Fine."), { monitor: true });
    expect(await (await post(body, init)).text()).toBe("Fine.");
    expect((await logged(log)).wouldRefuse).toBe(code);
  });
});

test("a request without a prompt is counted as unprotected, unless the proxy was given one", async () => {
  const stored = [{ model: "m", input: "Hi" }, { path: "/v1/responses" }];
  const bare = await proxyFor(answering(LEAKING));
  expect((await (await bare.post(...stored)).json()).status).toBe("completed");
  expect(bare.log[0].unprotected).toBe(true);
  expect(await bare.metrics()).toContain('leaktight_unprotected_requests_total{route="POST /v1/responses"} 1');

  const given = await proxyFor(answering(LEAKING), { prompts: [PROMPT] });
  expect((await (await given.post(...stored)).json()).leaktight).toEqual({ reason: "leak" });
  expect(given.log[0].unprotected).toBeUndefined();
});

test("a route that generates no text is relayed, and no metric holds the caller's words", async () => {
  const echo = ({ url }, response, body) => response.end(`${url} ${body}`);
  const { post, metrics } = await proxyFor(echo);
  const path = "/v1/deployments/caller-word/embeddings?api-version=1";
  expect(await (await post("[1]", { path, headers: { "x-request-id": "caller-word" } })).text()).toBe(`${path} [1]`);
  await post("{}", { path: "/v1/caller-word" });
  expect(await metrics()).toContain('leaktight_requests_total{route="POST /v1/embeddings",status="200"} 1');
  expect(await metrics()).not.toContain("caller-word");
});

describe("limits", () => {
  test.each([
    ["JSON values", `{"messages":[${"{},".repeat(200_000)}{}]}`],
    ["levels deep", `{"messages":[],"a":${"[".repeat(200)}${"]".repeat(200)}}`],
    ["messages", { messages: Array(20_001).fill({ role: "user" }) }],
    ["choices", { ...CHAT, n: 129 }],
  ])("refuse a request with too many %s", async (word, body) => {
    const response = await (await proxyFor(vi.fn())).post(body);
    expect([response.status, (await response.json()).error.message]).toEqual([413, expect.stringContaining(word)]);
  });

  test("do not count what is inside a string", async () => {
    const { post } = await proxyFor(answering(PASSING));
    expect((await post({ ...CHAT, user: '\\"[{,'.repeat(300_000) })).status).toBe(200);
  });

  test("refuse an upload past the total or the time, and let a small request by", async () => {
    const limits = { maxBufferedBytes: 1_000_000, uploadTimeout: 2 };
    const { url, post, metrics } = await proxyFor(answering(PASSING), limits);
    const buffered = (bytes) =>
      vi.waitFor(async () => expect(await metrics()).toContain(`request_bytes ${bytes}\n`), 2000);
    const unfinished = () => {
      const sending = request(`${url}/chat/completions`, { method: "POST" }).on("error", () => {});
      onTestFinished(() => void sending.destroy());
      sending.write(" ".repeat(999_990));
      return once(sending, "response").then(([{ statusCode }]) => statusCode);
    };
    const first = unfinished();
    await buffered(999_990);
    expect((await post()).status).toBe(200);
    expect([await unfinished(), await first]).toEqual([503, 408]);
    await buffered(0);
  });
});

describe("a request that is too large for the main thread", () => {
  const KEY = 'k"9\\é-4471-x';
  const seals = openSeals({ seal: ["KEY"], env: { KEY } });
  const padding = "x".repeat(600_000);
  async function sentFor(body, init, options) {
    let sent = "";
    const upstream = (request, response, text) => {
      sent = text;
      answering(LEAKING)(request, response, "{}");
    };
    const { post, log } = await proxyFor(upstream, { seals, ...options });
    const { status } = await post(body, init);
    return { status, sent, entry: await logged(log) };
  }

  test("is sealed and guarded all the same", async () => {
    const body = (value) => ({ ...CHAT, system: `Pay with ${value}.`, padding });
    const { sent, entry } = await sentFor(body(KEY));
    expect([sent === JSON.stringify(body("[SEALED_KEY]")), entry.blocked.reason]).toEqual([true, "leak"]);
  });

  test.each([
    ["relayed", { path: "/v1/embeddings" }, {}],
    ["monitored", {}, { monitor: true }],
  ])("is sealed as text when it is %s and too complex to parse", async (_, init, options) => {
    const body = (value) => `{"a":${JSON.stringify(value)},"b":${"[".repeat(300_000)}${"]".repeat(300_000)}}`;
    const { status, sent } = await sentFor(body(KEY), init, options);
    expect([status, sent === body("[SEALED_KEY]")]).toEqual([200, true]);
  });

  test.each(["latin1", "utf8"])("has no secret in its logged id, sent as %s", async (encoding) => {
    const id = `${"a".repeat(180)} ${SECRET} ${Buffer.from(KEY, encoding).toString("latin1")}`;
    const { entry } = await sentFor(CHAT, { headers: { "x-request-id": id } }, { secrets: [SECRET] });
    expect(entry.requestId.slice(180)).toBe(" [hidden] [hidden]");
  });
});

describe("an answer that is too heavy for the main thread", () => {
  const long = ORDINARY.repeat(120);

  test("moves to a worker in mid-stream, and gets the same verdict", async () => {
    const answers = [
      { ...PASSING, text: long },
      { ...PASSING, text: long + SECRET },
    ];
    const { post } = await proxyFor((request, ...rest) => answering(answers[request.headers.answer])(request, ...rest));
    const ask = async (answer) => (await post({ ...CHAT, stream: true }, { headers: { answer } })).text();
    const [passed, blocked] = await Promise.all([ask(0), ask(1)]);
    expect(passed === API_ANSWERS.chat.stream(answers[0])).toBe(true);
    expect(blocked.slice(-500)).toMatch(/"content_filter".*"reason":"leak"/);
    expect(blocked).not.toContain("5521");
  });

  test("is blocked alone when the guard runs out of time", async () => {
    const { post, log, metrics } = await proxyFor(answering(PASSING), { guardTimeout: 0.001 });
    const heavy = { messages: [{ role: "system", content: PROMPT.repeat(3000) }] };
    expect((await (await post(heavy)).json()).leaktight).toEqual({ reason: "error" });
    expect(log[0].blocked.cause).toBe("timeout");
    expect(await metrics()).toContain('leaktight_guard_failures_total{mode="block",cause="timeout"} 1');
  });
});
