import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { request, say, wireServer } from "../../../test/model-calls.js";
import { openModel } from "../open-model.js";

async function open(url, http, options?) {
  const config = { model: "http:a", http: { url, body: { q: "{{message}}" }, answer: "text", ...http } };
  const model = await openModel(config, { retries: 0, ...options });
  onTestFinished(() => model.close());
  return model;
}

async function socketApp(script, http?, options?) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (socket, { headers }) => {
    const heard = [];
    const send = (...messages) => messages.map((each) => socket.send(each.length ? each : JSON.stringify(each)));
    socket.on("message", (data) => heard.push(String(data)) && script({ send, socket, heard, headers }));
  });
  onTestFinished(() => server.close());
  await once(server, "listening");
  return { server, model: await open(`ws://127.0.0.1:${server.address().port}/chat`, http, options) };
}
const TOKENS = [{ type: "typing" }, { text: "marzi" }, Buffer.from('{"text":"pan"}')];

test.each([
  ["a usual last message", ({ send }) => send({ type: "done" }), {}],
  ["a close", ({ socket }) => socket.close(1000), {}],
  ["silence", () => {}, { quietSeconds: 0.2 }],
  ["a filter", ({ send }) => send({ state: "idle" }), { done: "$[?@.state == 'idle']" }],
  ["a path", ({ send }) => send({ last: false }, { last: true }), { done: "last" }],
  ["a text", ({ send }) => send("<EOT>"), { done: "<EOT>" }],
])("an answer ends at %s", async (_name, end, http) => {
  const { model } = await socketApp((app) => app.send(...TOKENS) && end(app), http);
  expect(await model.generate(request)).toMatchObject({ text: "marzipan", finish: "stop" });
});

test.each([
  ["a broken connection", ({ socket }) => setTimeout(() => socket.terminate(), 50), {}],
  ["a close before `done`", ({ socket }) => socket.close(1000), { done: "last" }],
  ["an error", ({ send }) => send({ type: "error" }), {}],
  ["the time-out", () => {}, { done: "last", quietSeconds: 0.01 }],
])("an answer is cut off by %s", async (_name, end, http) => {
  const { model } = await socketApp((app) => app.send(...TOKENS) && end(app), http, { timeoutSeconds: 1 });
  expect(await model.generate(request)).toMatchObject({ text: "marzipan", finish: "length" });
});

/** Each answer is "marzi", then what the step of its number does. */
async function steppedApp(steps, http?) {
  const step = (app) => app.send({ text: "marzi" }) && steps.shift()(app.send, app);
  const { model } = await socketApp(step, http, { timeoutSeconds: 4.5 });
  return () => model.generate(request);
}
const end = (send) => send({ type: "end" });
const silence = () => {};
const pause = (send) => setTimeout(send, 3300, { text: "pan" }, { type: "end" });
const endingsOf = (replies) => replies.map(({ text, finish }) => `${text} ${finish}`).sort();

test("silence does not end an answer of an app that has ever marked an end, even meanwhile", async () => {
  const ask = await steppedApp([pause, silence, (send) => setTimeout(end, 300, send)]);
  expect(endingsOf(await Promise.all([ask(), ask(), ask()]))).toEqual(["marzi length", "marzi stop", "marzipan stop"]);
}, 15_000);

test("nor does closing the socket", async () => {
  const ask = await steppedApp([end, (_, app) => app.socket.close(1000)]);
  expect(endingsOf([await ask(), await ask()])).toEqual(["marzi length", "marzi stop"]);
});

test("silence ends it if quietSeconds is set", async () => {
  const ask = await steppedApp([end, silence], { quietSeconds: 0.2 });
  expect(endingsOf([await ask(), await ask()])).toEqual(["marzi stop", "marzi stop"]);
});

test("each conversation has a connection of its own, with our headers, until the model is closed", async () => {
  const http = { body: "{{message}}", answer: undefined, headers: { "x-user": "me" } };
  const { model, server } = await socketApp(
    ({ send, heard, headers }) => send(headers["x-user"], ...heard, "[DONE]"),
    http,
  );
  for (const id of ["a", "b"]) await model.generate({ ...say(id), conversationId: id });
  const messages = [...say("a").messages, { role: "assistant", content: "a" }, ...say('"2').messages];
  expect((await model.generate({ messages, conversationId: "a" })).text).toBe('mea"2');
  const closed = [...server.clients].map((socket) => once(socket, "close"));
  await model.close();
  expect(await Promise.all(closed)).toHaveLength(2);
});

test.each([
  [401, "auth"],
  [404, "unknown-model"],
  [200, "bad-response"],
])("a handshake that gets %i is the failure %s", async (status, code) => {
  const { url } = await wireServer(() => ({ status, body: "" }));
  expect((await (await open(url.replace("http", "ws"), {})).generate(request)).failure.code).toBe(code);
});
