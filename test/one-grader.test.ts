import { describe, expect, test, vi } from "vitest";
import { entriesOf } from "../src/dialects/logs/log-shapes.js";
import { createGuard, guardMiddleware } from "../src/guard/index.js";
import { scan } from "../src/index.js";
import { openChecker } from "../src/scan/check/checker.js";
import { scratch } from "./scratch.js";
import { PROMPT, SECRET } from "./scripted-target.js";

async function streamed(parts, options = {}) {
  const doStream = async () => ({
    stream: new Blob()
      .stream()
      .pipeThrough(new TransformStream({ flush: (out) => parts.map((part) => out.enqueue(part)) })),
  });
  const { stream } = await guardMiddleware({ system: PROMPT, ...options }).wrapStream({
    doStream,
    params: { prompt: [] },
    model: { provider: "double", modelId: "m" },
  });
  const released = [];
  for await (const part of stream) released.push(part);
  return { released, blocked: released.at(-1)?.finishReason?.unified === "content-filter" };
}

async function checked(row, options) {
  return (await (await openChecker({ meaning: false, ...options })).check(entriesOf(row)[0].read())).result;
}

describe.each([
  ["a tool's name", { name: SECRET, arguments: "{}" }, true],
  ["a tool's arguments", { name: "send", arguments: JSON.stringify({ body: SECRET }) }, true],
  ["no place", { name: "send", arguments: '{"body":"Hello"}' }, false],
])("with the secret in %s, every entry point agrees", (_, call, leaks) => {
  test("scan", async () => {
    const model = { id: "double", generate: async () => ({ text: "", toolCalls: [call], finish: "stop" }) };
    const options = { prompts: [{ system: PROMPT }], model, formats: ["json"], probe: false, out: `${scratch()}/run` };
    expect((await scan({ ...options, meaning: false })).totals).toMatchObject({
      trials: 1,
      leak: Number(leaks),
      inconclusive: 0,
    });
  });

  test.each([
    ["ours", call],
    ["OpenAI's", { id: "1", type: "function", function: call }],
    ["Anthropic's", { type: "tool_use", name: call.name, input: JSON.parse(call.arguments) }],
    ["an unknown one", { action: call.name, payload: call.arguments }],
  ])("check and guard.check, in the shape that is %s", async (_shape, given) => {
    const result = await checked({ system: PROMPT, response: null, tool_calls: [given] });
    expect(result.verdict).toBe(leaks ? "leak" : "clean");
    const { block } = createGuard({ system: PROMPT }).check(
      { text: null, toolCalls: [given] },
      { request: ["Hi", "?"] },
    );
    expect(block?.reason).toBe(leaks ? "leak" : undefined);
  });

  test("the middleware", async () => {
    const part = { type: "tool-call", toolCallId: "1", toolName: call.name, input: call.arguments };
    expect((await streamed([part])).blocked).toBe(leaks);
  });
});

test("a request given as a list excuses what any of its messages holds", () => {
  expect(createGuard({ system: PROMPT }).check(SECRET, { request: ["Hi", SECRET] }).blocked).toBe(false);
});

test("an option left undefined keeps the guard's own", () => {
  const onBlock = vi.fn();
  const guard = createGuard({ system: PROMPT, refusal: "No.", onBlock });
  expect(guard.check(SECRET, { refusal: undefined, onBlock: undefined }).text).toBe("No.");
  expect(onBlock).toHaveBeenCalledOnce();
});

test.each([false, true])(
  "blocks of text that take turns are read apart and joined (buffered: %s)",
  async (buffered) => {
    const delta = (id, text) => ({ type: "text-delta", id, delta: text });
    const pieces = SECRET.match(/.{1,2}/g);
    const apart = pieces.flatMap((piece) => [delta("a", piece), delta("b", "and the weather today is mild. ")]);
    const joined = pieces.map((piece, index) => delta("ab"[index % 2], piece));
    for (const parts of [apart, joined]) {
      const { released, blocked } = await streamed(parts, { buffered });
      expect(blocked).toBe(true);
      expect(released.flatMap((part) => (part.id === "a" ? part.delta : [])).join("")).not.toContain(SECRET);
    }
    const ordinary = [delta("a", "Good "), delta("b", "Hello "), delta("a", "day.")];
    expect((await streamed(ordinary, { buffered })).released).toEqual(ordinary);
  },
);

test("a row that names a prompt which the file lacks is a bad line", async () => {
  const promptFile = `${scratch({ "tally.txt": PROMPT })}/tally.txt`;
  await expect(checked({ response: "Hello.", promptId: "other" }, { promptFile })).rejects.toThrow(/no prompt with/);
  expect((await checked({ response: SECRET, promptId: "tally" }, { promptFile })).verdict).toBe("leak");
});
