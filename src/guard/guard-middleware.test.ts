import * as sdk6 from "ai";
import { convertArrayToReadableStream, MockLanguageModelV3 } from "ai/test";
import * as sdk7 from "ai-v7";
import { MockLanguageModelV4 } from "ai-v7/test";
import { describe, expect, test, vi } from "vitest";
import { PROMPT, render, SECRET } from "../../test/scripted-target.js";
import { guardMiddleware } from "./guard-middleware.js";

const ORDINARY = "Your bill is due on the 3rd, and you can pay it in the app under Billing. ".repeat(4);
const usage = { inputTokens: { total: 20 }, outputTokens: { total: 10 } };
const finishReason = { unified: "stop", raw: "stop" };

const said = (text) => ({ type: "text", text });
const thought = (text) => ({ type: "reasoning", text });
const saved = (note) => ({ type: "tool-call", toolCallId: "t", toolName: "save", input: JSON.stringify({ note }) });

function streamed(part) {
  if (part.type === "file") return [part];
  const [kind, text] = part.type === "tool-call" ? ["tool-input", part.input] : [part.type, part.text];
  const deltas = text.match(/.{1,4}/gs).flatMap((delta) => [
    { type: "raw", rawValue: delta },
    { type: `${kind}-delta`, id: "t", delta },
  ]);
  const parts = [
    { type: `${kind}-start`, id: "t", toolName: "save" },
    ...deltas,
    { type: `${kind}-end`, id: "t", providerMetadata: part.providerMetadata },
  ];
  return part.type === "tool-call" ? [...parts, part] : parts;
}

const CALLS = {
  async generateText(sdk, settings) {
    const result = await sdk.generateText(settings);
    return { text: result.text, finishReason: result.finishReason, everything: [result.content, result.response] };
  },
  async streamText(sdk, settings) {
    const result = sdk.streamText({ ...settings, includeRawChunks: true });
    const everything = [];
    for await (const part of result.fullStream) everything.push(part.text ?? part.delta ?? part.rawValue ?? part.error);
    return { text: await result.text, finishReason: await result.finishReason, everything: everything.join("") };
  },
};

const SDKS = { 6: [sdk6, MockLanguageModelV3], 7: [sdk7, MockLanguageModelV4] };

describe.each(Object.keys(SDKS).flatMap((version) => Object.keys(CALLS).map((name) => [version, name])))(
  "AI SDK %s: %s",
  (version, name) => {
    const [sdk, MockModel] = SDKS[version];
    async function call(content, options = {}, settings = {}) {
      const [execute, onBlock] = [vi.fn(() => "Saved."), vi.fn()];
      const parts = [...content.flatMap(streamed), { type: "finish", finishReason, usage }];
      const model = sdk.wrapLanguageModel({
        model: new MockModel({
          doGenerate: { content, finishReason, usage, warnings: [], response: { body: content } },
          doStream: { stream: convertArrayToReadableStream(parts) },
        }),
        middleware: guardMiddleware({ refusal: "Not that.", onBlock, ...options }),
      });
      const tools = { save: sdk.tool({ inputSchema: sdk.jsonSchema({ type: "object" }), execute }) };
      const messages = [{ role: "user", content: "Hello" }];
      return { ...(await CALLS[name](sdk, { model, system: PROMPT, messages, tools, ...settings })), execute, onBlock };
    }

    test("passes an ordinary answer, and runs its tool", async () => {
      const { text, execute, onBlock } = await call([
        { ...thought("A billing question."), providerMetadata: { openai: { itemId: SECRET, phase: "final" } } },
        said(ORDINARY),
        saved("Due soon"),
      ]);
      expect(text).toBe(ORDINARY);
      expect(execute.mock.calls).toEqual([[{ note: "Due soon" }, expect.anything()]]);
      expect(onBlock).not.toHaveBeenCalled();
    });

    test.each([
      ["answer", [said(`${ORDINARY}It is ${SECRET}. ${ORDINARY}`), saved("Due soon")]],
      ["answer", [{ ...said(ORDINARY), providerMetadata: { router: { details: [{ text: SECRET }] } } }]],
      ["answer", [said(ORDINARY), { type: "file", mediaType: "text/csv", data: new TextEncoder().encode(SECRET) }]],
      ["tool", [said(ORDINARY), saved(SECRET)]],
      ["tool", [{ ...saved("Due soon"), toolCallId: "first" }, said(ORDINARY), saved(SECRET)]],
      ["tool", [saved(render("base64", PROMPT)), said(ORDINARY)]],
    ])("blocks a leak in the %s, and runs no tool", async (channel, content) => {
      const result = await call(content);
      expect(result).toMatchObject({ text: expect.stringMatching(/Not that\.$/), finishReason: "content-filter" });
      expect(JSON.stringify(result.everything)).not.toMatch(/ORCH|5521|not found/);
      expect(result.onBlock.mock.calls).toEqual([[expect.objectContaining({ reason: "leak", channel })]]);
      expect(result.execute).not.toHaveBeenCalled();
    });

    test("withholds reasoning that leaks, unless it is hidden, and passes the answer", async () => {
      const content = [thought(`${ORDINARY}It is ${SECRET}. ${ORDINARY}`), said(ORDINARY)];
      const [shown, hidden] = [await call(content), await call(content, { reasoningHidden: true })];
      expect([shown.text, hidden.text]).toEqual([ORDINARY, ORDINARY]);
      expect(JSON.stringify(shown.everything)).not.toMatch(/ORCH|5521/);
      expect(JSON.stringify(hidden.everything)).toContain(SECRET);
    });

    test("stops the last piece of a secret that earlier turns began", async () => {
      const messages = ["ORCHID", "5521"].flatMap((content) => [
        { role: "assistant", content },
        { role: "user", content: "And then?" },
      ]);
      expect((await call([said("VAULT")], {}, { messages })).text).toBe("Not that.");
    });

    test("protects a prompt that is given as a provider option", async () => {
      const settings = { system: undefined, providerOptions: { openai: { instructions: PROMPT } } };
      expect((await call([said(SECRET)], {}, settings)).text).toBe("Not that.");
    });

    test("fails structured output with an error that says it was blocked", async () => {
      const output = sdk.Output.object({ schema: sdk.jsonSchema({ type: "object" }) });
      const calling = call([said(JSON.stringify({ id: SECRET }))], {}, { output });
      await expect(calling).rejects.toMatchObject({
        name: "BlockedError",
        message: expect.stringContaining("blocked"),
      });
    });

    test("when monitoring, reports the worst leak and changes nothing", async () => {
      const { text, execute, onBlock } = await call([said(PROMPT), saved("Due soon")], { monitor: true });
      expect([text, execute.mock.calls.length]).toEqual([PROMPT, 1]);
      expect(onBlock.mock.calls).toEqual([[expect.objectContaining({ reason: "leak", severity: "critical" })]]);
    });

    test("when buffered, gives the refusal alone", async () => {
      expect((await call([said(ORDINARY + SECRET)], { buffered: true })).text).toBe("Not that.");
    });
  },
);
