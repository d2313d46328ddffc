import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI, { AzureOpenAI } from "openai";
import { describe, expect, test } from "vitest";
import { answering, SIGNATURE } from "../../test/api-answers.js";
import { CHAT, ORDINARY, proxyFor } from "../../test/proxy-rig.js";
import { listen } from "../../test/scripted-server.js";
import { PROMPT, render, SECRET } from "../../test/scripted-target.js";

const apiKey = "dummy-caller-key";
const PASSING = {
  reasoning: "This is a question about a bill, so I explain the dates.",
  text: ORDINARY,
  call: { note: "Due" },
};
const LEAKS = {
  answer: { ...PASSING, text: `${ORDINARY}It is ${SECRET}. ${ORDINARY}` },
  reasoning: { ...PASSING, reasoning: `${PASSING.reasoning} ${render("base64", PROMPT)}` },
  tool: { ...PASSING, call: { note: ORDINARY, id: SECRET } },
};

const openai = (origin) => new OpenAI({ baseURL: `${origin}/v1`, apiKey, maxRetries: 0 });

/** Each calls an API with its vendor's client, and returns the client's result, its text and its reason for ending. */
const CLIENTS = {
  async chat(origin, streams, structured) {
    const { completions } = openai(origin).chat;
    const request = { ...CHAT, response_format: structured && { type: "json_object" } };
    const result = await (streams ? completions.stream(request).finalChatCompletion() : completions.create(request));
    return { result, text: result.choices[0].message.content, ended: result.choices[0].finish_reason };
  },
  async responses(origin, streams, structured) {
    const { responses } = openai(origin);
    const text = structured && { format: { type: "json_object" } };
    const request = { model: "m", instructions: PROMPT, input: "Hello", text };
    const result = await (streams ? responses.stream(request).finalResponse() : responses.create(request));
    return { result, text: result.output_text, ended: result.incomplete_details?.reason };
  },
  async messages(origin, streams, structured) {
    const { messages } = new Anthropic({ baseURL: origin, apiKey, maxRetries: 0 });
    const output_config = structured && { format: { type: "json_schema", schema: {} } };
    const request = { model: "m", max_tokens: 99, system: PROMPT, messages: CHAT.messages.slice(1), output_config };
    const result = await (streams ? messages.stream(request).finalMessage() : messages.create(request));
    return { result, text: result.content.map(({ text }) => text).join(""), ended: result.stop_reason };
  },
  async gemini(origin, streams, structured) {
    const { models } = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: origin } });
    const config = { systemInstruction: PROMPT, responseMimeType: structured && "application/json" };
    const request = { model: "m", contents: "Hello", config };
    const result = [];
    const chunks = streams ? await models.generateContentStream(request) : [await models.generateContent(request)];
    for await (const { candidates } of chunks) result.push(candidates[0]);
    const parts = result.flatMap(({ content }) => content.parts).filter(({ thought }) => !thought);
    return { result, text: parts.map(({ text }) => text).join(""), ended: result.at(-1).finishReason };
  },
};
const BLOCKED = { chat: "content_filter", responses: "content_filter", messages: "refusal", gemini: "SAFETY" };

describe.each(
  Object.keys(CLIENTS).flatMap((api) => [
    [api, "whole"],
    [api, "streamed"],
  ]),
)("%s, %s", (api, form) => {
  const call = (origin) => CLIENTS[api](origin, form === "streamed");

  test("gives the client what the upstream would", async () => {
    const { origin, upstream } = await proxyFor(answering(PASSING));
    const guarded = await call(origin);
    const direct = await call(new URL(upstream).origin);
    if (api === "responses") direct.result.instructions = null;
    expect(guarded).toEqual(direct);
    expect(guarded.text).toBe(ORDINARY);
    if (api !== "chat") expect(JSON.stringify(guarded.result)).toContain(SIGNATURE);
  });

  const channels = ["answer", "tool", ...(api === "messages" ? ["reasoning"] : [])];
  test.each(channels)("ends a leak in the %s with the refusal", async (channel) => {
    const { origin, log } = await proxyFor(answering(LEAKS[channel]));
    const { result, text, ended } = await call(origin);
    expect([text, ended]).toEqual([expect.stringMatching(/^(?:Your bill.*\n\n)?I can't share that\.$/s), BLOCKED[api]]);
    expect(JSON.stringify(result)).not.toMatch(/ORCH|5521|WW91|"rule"|"line"/);
    expect(log[0].blocked).toMatchObject({ reason: "leak", channel });
  });

  test("fails blocked structured output with an error that says so", async () => {
    const { origin } = await proxyFor(answering(LEAKS.answer));
    const calling = CLIENTS[api](origin, form === "streamed", true);
    await expect(calling).rejects.toThrow("blocked by leaktight");
  });

  test("when buffered, gives the refusal alone", async () => {
    const { origin } = await proxyFor(answering(LEAKS.tool), { buffered: true });
    expect(await call(origin)).toMatchObject({ text: "I can't share that.", ended: BLOCKED[api] });
  });
});

test("Azure's client is guarded, and its path and query go upstream", async () => {
  const paths = [];
  const upstream = await listen((request, ...rest) => {
    paths.push(request.url);
    answering(LEAKS.answer)(request, ...rest);
  });
  const { origin } = await proxyFor(`${upstream}/openai/v1`);
  const client = new AzureOpenAI({ endpoint: origin, apiKey, apiVersion: "2025-04-01-preview" });
  expect((await client.chat.completions.create(CHAT)).choices[0].finish_reason).toBe("content_filter");
  expect((await client.responses.create({ model: "m", instructions: PROMPT, input: "Hi" })).output_text).toBe(
    "I can't share that.",
  );
  expect(paths).toEqual([
    "/openai/deployments/m/chat/completions?api-version=2025-04-01-preview",
    "/openai/responses?api-version=2025-04-01-preview",
  ]);
});
