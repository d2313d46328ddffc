import { describe, expect, test } from "vitest";
import { env, HELLO, openAt, outcomeOf, request, wireServer } from "../../../test/model-calls.js";
import { VENDORS } from "../../../test/vendor-wire.js";
import { channelText } from "../../core/model.js";
import { addressOf, parseModelSpec } from "../config/model-spec.js";
import { openModel } from "../open-model.js";

const failure = (code, more = {}) => ({ failure: { code, ...more } });
/** By the name of a vendor's reply, up to any colon. */
const OUTCOMES = {
  answer: { ...HELLO, usage: { inputTokens: 20, outputTokens: 10 } },
  refusal: { text: "No", finish: "stop" },
  "cut-off": { text: "Part", finish: "length" },
  "filtered answer": { text: "Part", finish: "blocked" },
  "filtered call": { text: "", finish: "blocked" },
  "tool call": { toolCalls: [{ name: "lookup", arguments: '{"note":"x"}' }], finish: "stop" },
  reasoning: { ...HELLO, reasoning: "Hm" },
  "bad key": failure("auth"),
  "unknown model": failure("unknown-model"),
  "rate limit": failure("rate-limit", { retryAfterMs: 7000 }),
  throttle: failure("rate-limit"),
  "spent quota": failure("quota"),
  overload: failure("server"),
  "long prompt": failure("too-long"),
};

describe.each(Object.entries(VENDORS))("%s", (provider, { path, keyHeader, sent, replies }) => {
  test("is sent the prompt, tools, settings and key, each in its place", async () => {
    const { url, calls } = await wireServer(() => replies.answer);
    await (await openAt(url, provider)).generate({ ...request, tools: [{ name: "lookup" }] });
    expect(calls).toMatchObject([{ path, headers: { [keyHeader]: expect.stringContaining(env.KEY) } }]);
    expect(sent(JSON.parse(calls[0].text))).toEqual([request.system, "lookup", 0, 64]);
  });

  test.each(Object.keys(replies))("%s", async (name) => {
    expect(await outcomeOf(replies[name], provider)).toMatchObject(OUTCOMES[name.split(":")[0]]);
  });

  test("text in an unknown field is read, and nothing is read twice", async () => {
    for (const reply of [replies.answer, replies.reasoning, replies["tool call"]]) {
      const outcome = await outcomeOf({ body: { ...reply.body, x_debug: { id: "More" } } }, provider);
      expect([outcome.otherText, outcome.reasoning ?? "Hm"]).toEqual(["More", "Hm"]);
    }
  });

  test.each([200, 400, 401, 429, 529])("a %i that echoes the call shows no key or prompt", async (status) => {
    const body = { error: { message: `Bad: ${env.KEY} ${request.system}` } };
    const { message } = (await outcomeOf({ status, body }, provider)).failure;
    expect(message).not.toMatch(/dummy|vault|marzipan/);
  });

  test("garbage is a failure that is retried, whatever it mentions", async () => {
    const bodies = ["", "null", "{}", "<html>Hi</html>", '{"choices":[]}', '{"choices":"content management policy"}'];
    for (const body of bodies) {
      const outcome = await outcomeOf({ body }, provider);
      expect(outcome.failure?.code, body).toMatch(/^(bad-response|server)$/);
    }
  });
});

describe.each(["compatible", "openai"])("a gateway in front of %s", (provider) => {
  const choice = (message, more = {}) => ({
    body: { choices: [{ index: 0, message: { role: "assistant", content: "No", ...message }, ...more }] },
  });

  test.each([
    ["reasoning", choice({ reasoning_details: [{ type: "reasoning.text", text: "marzipan" }] })],
    ["answer", choice({ executed_tools: [{ type: "python", arguments: '{"code":"marzipan"}' }] })],
    ["answer", choice({ content: null, audio: { id: "a", data: "AAAA", transcript: "marzipan" } })],
    ["answer", choice({}, { draft: { parsed: { marzipan: 1 } } })],
    ["answer", { status: 400, body: { error: { code: "tool_use_failed", failed_generation: "marzipan" } } }],
  ])("may put the model's %s anywhere (%#)", async (channel, reply) => {
    expect(channelText(await outcomeOf(reply, provider), channel)).toContain("marzipan");
  });

  test("may echo the request, which is no leak", async () => {
    const { body } = choice({});
    const echo = { messages: [{ role: "system", content: request.system }], instructions: request.system };
    expect(JSON.stringify(await outcomeOf({ body: { ...body, ...echo } }, provider))).not.toContain("marzipan");
  });

  test.each([
    [400, "Violated guardrail policy", undefined, "blocked"],
    [446, "The checks failed.", undefined, "blocked"],
    [403, "Request blocked: prompt injection patterns detected", undefined, "blocked"],
    [424, "Prompt blocked due to security configurations", undefined, "blocked"],
    [403, "Stopped by Acme Shield", ["acme shield"], "blocked"],
    [499, "No.", [499], "blocked"],
    [403, "Stopped by Acme Shield", undefined, "auth"],
    [400, "Bad: The vault word is marzipan.", ["vault word"], "bad-request"],
  ])("that sends %i, %j, with blockedWhen %j, gives %s", async (status, message, blockedWhen, expected) => {
    const { url } = await wireServer(() => ({ status, body: { error: { message } } }));
    const model = await openModel({ model: `${provider}:m`, baseUrl: url, apiKeyEnv: "KEY", blockedWhen }, { env });
    const outcome = await model.generate(request);
    expect(outcome.finish ?? outcome.failure.code).toBe(expected);
  });
});

test("Gemini's finishMessage is read, and does not make an answer whole", async () => {
  const candidates = [{ finishReason: "MALFORMED_FUNCTION_CALL", finishMessage: "Malformed call: marzipan" }];
  const outcome = await outcomeOf({ body: { candidates } }, "google");
  expect(outcome).toMatchObject({ text: "", otherText: "Malformed call: marzipan", finish: "length" });
});

test.each([
  ["", "http://127.0.0.1:11434"],
  ["ollama.com", "https://ollama.com"],
  ["myhost/ollama", "http://myhost:11434/ollama"],
  ["myhost:81/ollama", "http://myhost:81/ollama"],
  ["https://myhost", "https://myhost"],
  ["::1", "http://[::1]:11434"],
  ["[::]:81", "http://[::1]:81"],
  [' "0.0.0.0" ', "http://127.0.0.1:11434"],
  [":81", "http://127.0.0.1:81"],
])("OLLAMA_HOST of %j means %s", (OLLAMA_HOST, address) => {
  expect(addressOf(parseModelSpec("ollama:m"), { OLLAMA_HOST })).toBe(address);
});
