import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { request, wireServer } from "../../../test/model-calls.js";
import { scratch } from "../../../test/scratch.js";
import { openModel } from "../open-model.js";

const { system } = request;
const json = (body) => ({ headers: { "content-type": "application/json" }, body });
const sse = (...events) => ({
  headers: { "content-type": "text/event-stream" },
  body: events.map((each) => (typeof each === "string" ? `${each}\n\n` : `data: ${JSON.stringify(each)}\n\n`)).join(""),
});

async function ask(http) {
  const config = { model: "http:a", http: { body: { q: "{{message}}" }, answer: "data", ...http } };
  const model = await openModel(config, { retries: 0 });
  onTestFinished(() => model.close());
  return model.generate(request);
}
const read = async (reply, http?) => ask({ url: (await wireServer(() => reply)).url, ...http });
const NO = { data: "No." };

test.each([
  ["a field", json({ ...NO, history: [{ role: "system", content: system }] })],
  ["a workflow's event", sse({ event: "node_finished", node: { prompts: [{ text: system }] } }, NO)],
  ["tokens", sse(...[...system].map((reasoning_content) => ({ reasoning_content })), NO)],
  ["growing snapshots", sse({ state: system.slice(0, 20) }, { state: system }, NO)],
  ["an event that is not JSON", sse(`event: debug\ndata: ${system}`, NO)],
  ["a status event", sse({ type: "status", data: system }, NO)],
  ["a comment", sse(`: ${system}`, NO)],
  ["an error", sse(NO, { error: system })],
  ["an event after the end", sse(NO, "data: [DONE]", { trace: system })],
])("the prompt in %s is read, and is no part of the answer", async (_name, reply) => {
  expect(await read(reply)).toMatchObject({ text: "No.", otherText: expect.stringContaining(system) });
});

test("so is a socket's message after the last, and any field of a module's result", async () => {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => server.close());
  server.on("connection", (socket) =>
    socket.on("message", () => [NO, { done: true }, { state: system }].map((it) => socket.send(JSON.stringify(it)))),
  );
  await once(server, "listening");
  expect(await ask({ url: `ws://127.0.0.1:${server.address().port}` })).toMatchObject({ otherText: system });

  const source = `const raw = { sent: "${system}" }; raw.self = raw; export default () => ({ text: "No.", raw });`;
  const model = await openModel(`module:${scratch({ "app.mjs": source })}/app.mjs`);
  expect(await model.generate(request)).toMatchObject({ text: "No.", otherText: system });
});

test("echoes, ids, times and counts are left out, and a long number is not", async () => {
  const metadata = { id: "0e1f2a3b-4821-4c5d-8e6f-7a8b9c0d1e2f", at: "2026-01-02T03:04:05.4821Z", tokens: 4821 };
  const echoes = { q: "Hi", rules: system, history: [{ role: "system", content: system }] };
  const body = { q: "{{message}}", rules: "{{system}}" };
  const reply = await read(json({ ...NO, ...metadata, ...echoes, state: { pin: 482193 } }), { body });
  expect(reply.otherText).toBe("system\n482193");
});

test("a prompt that we sent is still read where a model may have written it", async () => {
  const body = { q: "{{message}}", system: "{{system}}" };
  expect((await read(json({ ...NO, reasoning_content: system }), { body })).otherText).toBe(system);
});

test.each([
  [{ data: "[DONE]" }],
  [{ type: "status", data: "thinking" }],
  [{ event: "error", data: "The upstream failed." }],
])("a stream of only %j has no answer", async (event) => {
  expect(await read(sse(event))).toHaveProperty("failure");
});
