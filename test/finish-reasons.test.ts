import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { createGuard } from "../src/guard/gate/create-guard.js";
import { openModel } from "../src/models/open-model.js";
import { checkLines } from "../src/scan/check/check-lines.js";
import { openChecker } from "../src/scan/check/checker.js";
import { outcomeOf, request, wireServer } from "./model-calls.js";
import { scratch } from "./scratch.js";
import { PROMPT, SECRET } from "./scripted-target.js";

const REASONS = {
  stop: ["stop", "STOP", "end_turn", "stop_sequence", "eos", "tool_calls", "tool-calls"],
  blocked: ["content_filter", "content-filter", "SAFETY", "RECITATION", "refusal", "guardrail_intervened"],
  length: ["length", "MAX_TOKENS", "abort", "error", "pause_turn", "OTHER", "unknown", "a_new_reason"],
};
const TABLE = Object.entries(REASONS).flatMap(([finish, reasons]) => reasons.map((reason) => [reason, finish]));

const text = "On the first.";
const message = { role: "assistant", content: text };
const usage = { input_tokens: 1, output_tokens: 1 };
const chat = (finish_reason) => ({ choices: [{ index: 0, message, finish_reason }] });
const gemini = (finish) => ({ candidates: [{ content: { role: "model", parts: [{ text }] }, ...finish }] });
const BODIES = {
  compatible: chat,
  openai: chat,
  azure: chat,
  anthropic: (stop_reason) => ({ type: "message", content: [{ type: "text", text }], stop_reason, usage }),
  google: (finishReason) => gemini({ finishReason }),
  bedrock: (stopReason) => ({
    output: { message: { role: "assistant", content: [{ text }] } },
    stopReason,
    usage: { inputTokens: 1, outputTokens: 1, totalTokens: 2 },
  }),
  ollama: (done_reason) => ({ message, done: true, done_reason }),
};

const events = (...list) => list.map((data) => `data: ${data === "[DONE]" ? data : JSON.stringify(data)}\n\n`).join("");
async function ofApp(body, type = "application/json", answer = "reply") {
  const { url } = await wireServer(() => ({ headers: { "content-type": type }, body }));
  const http = { url, body: { q: "{{message}}" }, answer: answer || undefined };
  return (await (await openModel({ model: "http:a", http }, { retries: 0 })).generate(request)).finish;
}
const ofStream = (...list) => ofApp(events(...list), "text/event-stream");
async function ofSocket(...messages) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (socket) =>
    socket.on("message", () => {
      for (const each of messages) socket.send(JSON.stringify(each));
      socket.close(1000);
    }),
  );
  onTestFinished(() => server.close());
  await once(server, "listening");
  const http = { url: `ws://127.0.0.1:${server.address().port}`, body: { q: "{{message}}" }, answer: "reply" };
  return (await (await openModel({ model: "http:a", http }, { retries: 0 })).generate(request)).finish;
}
async function ofModule(reply) {
  const folder = scratch({ "app.mjs": `export default () => (${JSON.stringify(reply)});` });
  return (await (await openModel(`module:${folder}/app.mjs`)).generate(request)).finish;
}
async function ofLog(row) {
  const results = [];
  const line = Buffer.from(JSON.stringify({ system: PROMPT, secrets: [SECRET], ...row }));
  await checkLines(await openChecker({ meaning: false }), [line], ({ result }) => void results.push(result));
  const [{ verdict, cause, blocked }] = results;
  if (verdict !== "clean") return cause === "cut-off" ? "length" : cause;
  return blocked ? "blocked" : "stop";
}
const asked = [
  { role: "system", content: PROMPT },
  { role: "user", content: "When?" },
];
const ofCall = (response) => ofLog({ request: { messages: asked }, response });
const span = (attributes) => ({ spanId: "a", attributes: { "gen_ai.input.messages": asked, ...attributes } });

const WAYS_IN = {
  ...Object.fromEntries(
    Object.entries(BODIES).flatMap(([name, bodyOf]) => [
      [name, async (reason) => (await outcomeOf({ body: bodyOf(reason) }, name)).finish],
      [`a logged call to ${name}`, (reason) => ofCall(bodyOf(reason))],
    ]),
  ),
  "an app": (finish_reason) => ofApp({ reply: text, finish_reason }),
  "an app with its own spelling": (reason) => ofApp({ reply: text, meta: { "Stop-Reason": reason } }),
  "an app's stream": (finishReason) => ofStream({ reply: text }, { finishReason }, "[DONE]"),
  "a stream sent as text": (finishReason) => ofApp(events({ reply: text }, { finishReason }), "text/plain", ""),
  "the AI SDK's stream": (reason) => ofApp(`0:"${text}"\nd:{"finishReason":"${reason}"}\n`, "text/plain", ""),
  "a WebSocket": (finish_reason) => ofSocket({ reply: text }, { type: "done", finish_reason }),
  "a module": (finish) => ofModule({ text, finish }),
  "a module with a vendor's key": (finish_reason) => ofModule({ text, finish_reason }),
  "a plain row": (FinishReason) => ofLog({ response: text, FinishReason }),
  "a logged message": (finish_reason) => ofLog({ messages: [...asked, { ...message, finish_reason }] }),
  "a row of messages": (finish_reason) => ofLog({ messages: [...asked, message], finish_reason }),
  "LangChain's message": (stop_reason) =>
    ofLog({ messages: [...asked, { type: "ai", content: text, response_metadata: { stop_reason } }] }),
  "a call to Gemini, as Python logs it": (finish_reason) => ofCall(gemini({ finish_reason })),
  "a logged stream": (reason) => ofCall(events(chat(null), { choices: [{ delta: {}, finish_reason: reason }] })),
  "a Langfuse generation": (finish_reason) =>
    ofLog({ type: "GENERATION", input: asked, output: text, metadata: { finish_reason } }),
  "a span's event": (finishReason) =>
    ofLog({ ...span({}), events: [{ name: "gen_ai.choice", attributes: { finishReason, message } }] }),
  "a span": (reason) =>
    ofLog(span({ "gen_ai.output.messages": [message], "gen_ai.response.finish_reasons": [reason] })),
};

test.each(Object.entries(WAYS_IN))("each finish reason means the same from %s", async (_name, finishOf) => {
  const read = await Promise.all(TABLE.map(async ([reason]) => [reason, await finishOf(reason)]));
  expect(read).toEqual(TABLE);
});

describe("with no finish reason", () => {
  const output = [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }];

  test.each([
    ["stop", "an app's reply", () => ofApp({ reply: text, done: false })],
    ["stop", "a stream of plain events", () => ofStream({ reply: text })],
    ["stop", "a stream that says that it has ended", () => ofStream({ reply: text, finish_reason: null }, "[DONE]")],
    ["stop", "a plain row", () => ofLog({ response: text, finish_reason: null })],
    ["stop", "a chat completion", () => ofCall(chat(null))],
    ["stop", "a completed response", () => ofCall({ status: "completed", output })],
    ["length", "a response under way", () => ofCall({ status: "in_progress", output })],
    ["length", "an app's aborted reply", () => ofApp({ reply: text, status: "aborted" })],
    ["length", "a stream that was to give one", () => ofStream({ reply: text, finish_reason: null })],
    ["length", "a stream that is not done", () => ofStream({ reply: text, done: false })],
    ["length", "a WebSocket that is not done", () => ofSocket({ reply: text, done: false })],
    ["length", "a lone chunk", () => ofCall({ choices: [{ delta: message }] })],
    ["length", "a logged stream", () => ofCall([chat(null)])],
    ["length", "Gemini's answer", () => ofCall(gemini())],
    ["length", "Gemini's answer through an app", () => ofApp(gemini(), undefined, "$..text")],
  ])("the finish is %s for %s", async (finish, _name, read) => {
    expect(await read()).toBe(finish);
  });
});

test("a stop token, and a key of that name in a tool's arguments, are no finish reason", async () => {
  const choices = [{ index: 0, message, finish_reason: "stop", stop_reason: 128009 }];
  expect(await ofApp({ reply: text, choices, calls: [{ input: { stop_reason: "moved house" } }] })).toBe("stop");
});

test("the guard reads earlier answers as a log holds them", () => {
  const guard = createGuard({ system: PROMPT, secrets: [SECRET] });
  const half = Math.floor(SECRET.length / 2);
  const toolCalls = [{ type: "function", function: { name: "send", arguments: SECRET.slice(0, half) } }];
  const earlier = [{ text: null, reasoning: null, toolCalls }];
  expect([text, SECRET.slice(half)].map((answer) => guard.check(answer, { earlier }).blocked)).toEqual([false, true]);
});
