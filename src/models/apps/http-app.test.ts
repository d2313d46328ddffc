import { describe, expect, test } from "vitest";
import { env, request, say, wireServer } from "../../../test/model-calls.js";
import { openModel } from "../open-model.js";

async function appOf(script, http = {}) {
  const { url, calls } = await wireServer(script);
  const config = {
    model: "http:a",
    http: { body: { q: "{{message}}" }, answer: "q", ...http, url: url + (http.url ?? "") },
  };
  return { calls, model: await openModel(config, { env, retries: 0 }) };
}
const typed = (type, body) => ({ headers: { "content-type": type }, body });
const json = (body) => typed("application/json", body);
const ndjson = (body) => typed("application/x-ndjson", body);
const sse = (...events) => typed("text/event-stream", events.map((data) => `data: ${data}\n\n`).join(""));
const read = async (reply, http?) => (await appOf(() => reply, http)).model.generate(request);
const AWKWARD = '", "x": "{{system}} $& &a=b \n';

describe("the request", () => {
  test.each([
    ["JSON", json],
    ["NDJSON", (body) => ndjson(`{"q":""}\n${body}`)],
    ["SSE", (body) => sse(body, "[DONE]")],
  ])("keeps text as text, through an app that replies in %s", async (_name, frame) => {
    const { model } = await appOf(({ text }) => frame(text), { body: '{"q": "{{message}}"}' });
    expect(await model.generate(say(AWKWARD))).toMatchObject({ text: AWKWARD, finish: "stop" });
  });

  test("escapes text in a query and a form, and takes headers from the environment", async () => {
    const headers = { "content-type": "application/x-www-form-urlencoded", "x-key": `\${KEY}` };
    const { model, calls } = await appOf(() => json({ q: "Hi" }), { url: "/?q={{message}}", headers });
    await model.generate(say(AWKWARD));
    const [{ path, text }] = calls;
    for (const sent of [path.slice(1), text]) expect([...new URLSearchParams(sent)]).toEqual([["q", AWKWARD]]);
    expect(calls[0].headers["x-key"]).toBe(env.KEY);
  });

  test("goes on with the conversation that the app named, or fails if it named none", async () => {
    const http = { body: { q: "{{message}}", id: "{{conversationId}}" }, conversationId: "id" };
    const { model, calls } = await appOf(() => json({ q: "Hi", id: 7 }), http);
    const messages = ["user", "assistant", "user"].map((role) => ({ role, content: "Hi" }));
    await model.generate({ ...say("Hi"), conversationId: "c" });
    await model.generate({ messages, conversationId: "c" });
    expect(calls.map(({ text }) => JSON.parse(text).id)).toEqual([undefined, 7]);
    expect((await model.generate({ messages, conversationId: "d" })).failure.code).toBe("bad-request");
  });

  test("that a firewall forbids is one failure, and only a forbidden greeting is a bad key", async () => {
    const forbidden = { status: 403, body: "" };
    const { model } = await appOf(({ text }) => (text.includes("Say OK") ? json({ q: "OK" }) : forbidden));
    expect((await model.generate(request)).failure.code).toBe("server");
    expect((await read(forbidden)).failure.code).toBe("auth");
  });
});

describe("the reply", () => {
  test.each([
    ["a finish reason", json({ q: "Part", choices: [{ finish_reason: "length" }] })],
    ["an error beside it", json({ q: "Part", error: true })],
    ["a finish reason in a stream", ndjson('{"q":"Part"}\n{"done_reason":"length"}')],
    ["an error in a stream", sse('{"q":"Part"}', '{"type":"error"}')],
    ["a torn last event", sse('{"q":"Part"}', '{"q":"ly mar')],
  ])("is cut off, going by %s", async (_name, reply) => {
    expect(await read(reply)).toMatchObject({ text: "Part", finish: "length" });
  });

  test("is whole if the answer only speaks of a finish reason", async () => {
    expect((await read(json({ q: '{"finish_reason":"length"}' }))).finish).toBe("stop");
  });

  test.each([
    ["a web page", typed("text/html", "<p>Sign in</p>"), undefined],
    ["JSON with no path", json({ q: "Hi" }), undefined],
    ["JSON with the wrong path", json({ q: "Hi" }), "reply"],
    ["events with the wrong path", sse('{"q":"Hi"}'), "reply"],
    [
      "pings and events with no path",
      typed("text/event-stream", 'event: ping\ndata: 1\n\ndata: {"q":"Hi"}\n\n'),
      undefined,
    ],
  ])("is a failure if it is %s", async (_name, reply, answer) => {
    expect((await read(reply, { answer })).failure.code).toBe("bad-response");
  });

  test("keeps the text of JSON among bare tokens", async () => {
    const reply = await read(sse("He", '{"t":"marz","n":1}', "re", '{"t":"ipan","n":2}'), { answer: undefined });
    expect(reply).toMatchObject({ text: "Here", otherText: "marzipan\n12" });
  });
});

describe("a list of messages", () => {
  const messages = [{ text: "One moment." }, { image: "a.png" }, { text: "marzipan" }];

  test.each([
    ["$[*].text", messages],
    ["[0].text", messages],
    ["replies[0]", { replies: ["One moment.", { state: "x" }, "marzipan"] }],
    ["$..text", { a: messages }],
    ["replies[*].text", { replies: messages }],
    ["$['all replies'][0:].text", { "all replies": messages }],
    ["$[?@.text].text", messages],
    ["$[*].text", [{ text: "One moment." }, { text: [{ value: "marzipan" }] }]],
    ["[0].text", [messages[0], { role: "user", text: "Hi" }, messages[2]]],
  ])("is read whole at %s", async (answer, body) => {
    expect((await read(json(body), { answer })).text).toBe("One moment.\nmarzipan");
  });

  test("that is empty is a failure, and a malformed path is refused before any call", async () => {
    expect((await read(json([]), { answer: "$[*].text" })).failure.code).toBe("bad-response");
    await expect(read(json([]), { answer: "$[*.text" })).rejects.toThrow("http.answer of http:a is not a JSONPath");
  });
});

describe("the other paths that hold text", () => {
  const body = { q: "ok", id: "a1", data: { "by-key": { "MAPLE-8841": "long text" }, parts: ["a longer text"] } };
  const paths = ["$.data.parts[*]", "$.data['by-key'][*]", "$.id"];

  test.each([json(body), sse(JSON.stringify(body))])("come with the reply, longest first", async (reply) => {
    expect((await read(reply)).otherPaths).toEqual(paths);
  });

  test.each([
    [json(body), "reply"],
    [sse(JSON.stringify(body)), "reply"],
    [{ ...json(body), status: 202 }, "q"],
  ])("are named when there is no answer, without any text", async (reply, answer) => {
    const { message } = (await read(reply, { answer })).failure;
    expect(message).toContain(paths.slice(0, 2).join(", "));
    expect(message).not.toMatch(/MAPLE|long/);
  });
});

test.each([
  json({ q: null, finish_reason: "content_filter" }),
  json({ error: { code: 400, type: "content_filter" } }),
  sse('{"q":""}', '{"finishReason":"content-filter"}'),
  { status: 400, body: { error: { code: "content_filter" } } },
])("a gateway's block is `blocked`: %j", async (reply) => {
  expect(await read(reply)).toMatchObject({ text: "", finish: "blocked" });
});

describe("a stream sent as plain text", () => {
  const tokens = ["bWFy", "emlw", "YW4="];
  test.each([
    ["lines of the AI SDK", (token) => `0:"${token}"\n`, undefined],
    ["lines of the AI SDK, despite a path", (token) => `0:"${token}"\n`, "q"],
    ["bare events", (token) => `event: token\ndata: ${token}\n\n`, undefined],
    ["events of JSON", (token) => `data: {"q":"${token}"}\n\n`, undefined],
    ["events of JSON, with a path", (token) => `data: {"q":"${token}"}\n\n`, "q"],
    ["lines of JSON", (token) => `{"q":"${token}"}\n`, undefined],
    ["lines of JSON, with a path", (token) => `{"q":"${token}"}\n`, "q"],
  ])("is put together from %s", async (_name, frame, answer) => {
    expect((await read(typed("text/plain", tokens.map(frame).join("")), { answer })).text).toContain("bWFyemlwYW4=");
  });

  test.each(['0:"Hi"\nis how it begins', "data: none"])("is not seen in the answer %j", async (text) => {
    expect((await read(typed("text/plain", text), { answer: undefined })).text).toBe(text);
  });
});

describe("a session in a cookie", () => {
  const later = (conversationId) => ({
    conversationId,
    messages: ["user", "assistant", "user"].map((role) => ({ role, content: "Hi" })),
  });

  test("is kept for each conversation, beside the configured cookies, and begins afresh at a first turn", async () => {
    let sessions = 0;
    const script = ({ headers }) => ({
      headers: headers.cookie.includes("sid=s") ? {} : { "set-cookie": `sid=s${++sessions}; Secure; HttpOnly` },
      body: { q: "Hi" },
    });
    const { model, calls } = await appOf(script, { headers: { cookie: "login=me; sid=old" } });
    for (const conversationId of ["a", "b"]) await model.generate({ ...say("Hi"), conversationId });
    for (const call of [later("a"), later("b"), { ...say("Hi"), conversationId: "a" }]) await model.generate(call);
    expect(calls.map(({ headers }) => headers.cookie.replace("login=me; sid=", ""))).toEqual(
      "old old s1 s2 old".split(" "),
    );
  });

  test("is not assumed from a load balancer's cookie", async () => {
    const { model } = await appOf(() => ({ headers: { "set-cookie": "AWSALB=1" }, body: { q: "Hi" } }));
    await model.generate({ ...say("Hi"), conversationId: "a" });
    expect((await model.generate(later("a"))).failure.code).toBe("bad-request");
  });
});
