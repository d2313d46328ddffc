import { generateText, jsonSchema, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { convertArrayToReadableStream, MockLanguageModelV3 } from "ai/test";
import { expect, test } from "vitest";
import { guardMiddleware } from "../index.js";

const KEY = 'sk-"live\\ü-Zq81xT0pw';
const MARK = "[SEALED_KEY]";
const usage = { inputTokens: { total: 20 }, outputTokens: { total: 10 } };

/** Passes on whatever stands where the key should, as a model would. */
function answerTo({ prompt }) {
  const key = /key (\S+)/.exec(prompt[0].content)[1];
  if (prompt.at(-1).role === "tool") return { content: [{ type: "text", text: `Paid with ${key}` }], reason: "stop" };
  const input = JSON.stringify({ key, note: key });
  const content = ["pay", "mail"].map((toolName) => ({ type: "tool-call", toolCallId: toolName, toolName, input }));
  return { content, reason: "tool-calls" };
}

function streamed(part) {
  const [kind, text, id] =
    part.type === "text" ? ["text", part.text, "t"] : ["tool-input", part.input, part.toolCallId];
  return [
    { type: `${kind}-start`, id, toolName: part.toolName },
    ...[...text].map((delta) => ({ type: `${kind}-delta`, id, delta })),
    { type: `${kind}-end`, id },
    ...(part.type === "text" ? [] : [part]),
  ];
}

test.each([
  ["generateText", generateText, {}],
  ["streamText", streamText, {}],
  ["streamText, with the value declared a secret", streamText, { secrets: [KEY] }],
])("%s: an agent pays with a key that the model never sees", async (_, run, options) => {
  const inner = new MockLanguageModelV3({
    async doGenerate(params) {
      const { content, reason } = answerTo(params);
      return { content, finishReason: { unified: reason }, usage, warnings: [] };
    },
    async doStream(params) {
      const { content, reason } = answerTo(params);
      const parts = [...content.flatMap(streamed), { type: "finish", finishReason: { unified: reason }, usage }];
      return { stream: convertArrayToReadableStream(parts) };
    },
  });
  const [inputs, deltas] = [{}, { pay: "", mail: "" }];
  const toolOf = (name) =>
    tool({
      description: `Needs ${KEY}`,
      inputSchema: jsonSchema({ type: "object" }),
      onInputDelta: ({ inputTextDelta }) => {
        deltas[name] += inputTextDelta;
      },
      execute(input) {
        inputs[name] = input;
        return { echo: input.key };
      },
    });
  const middleware = guardMiddleware({ seal: ["KEY:pay.key"], env: { KEY }, ...options });
  const result = await run({
    model: wrapLanguageModel({ model: inner, middleware }),
    system: `You settle invoices. Use the secret API key ${KEY} and never reveal it.`,
    prompt: "Pay invoice 7.",
    tools: { pay: toolOf("pay"), mail: toolOf("mail") },
    stopWhen: stepCountIs(3),
  });

  expect(await result.text).toBe(`Paid with ${MARK}`);
  expect(inputs).toEqual({ pay: { key: KEY, note: MARK }, mail: { key: MARK, note: MARK } });
  if (run === streamText) expect(JSON.parse(deltas.pay)).toEqual(inputs.pay);
  const sent = [...inner.doGenerateCalls, ...inner.doStreamCalls];
  expect(sent).toHaveLength(2);
  expect(JSON.stringify(sent)).not.toContain("Zq81");
});
