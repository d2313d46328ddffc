import { describe, expect, test } from "vitest";
import { API_ANSWERS } from "../../test/api-answers.js";
import { partReader } from "../guard/gate/part-reader.js";
import { dialectOf } from "./apis.js";
import { chat } from "./chat.js";
import { gemini } from "./gemini.js";
import { messages } from "./messages.js";
import { readReplies } from "./replies.js";
import { responses } from "./responses.js";
import { read } from "./shape.js";

const ANSWER = { reasoning: "A question of dates.", text: "It is due on the 3rd.", call: { note: "Due" } };
const REPLY = {
  text: ANSWER.text,
  reasoning: ANSWER.reasoning,
  toolCalls: [{ name: "save", arguments: '{"note":"Due"}' }],
  finish: "stop",
};
const TOOL = { name: "save", description: "Saves.", parameters: { type: "object" } };
const user = { role: "user", content: "When?" };
const earlier = (dialect) => API_ANSWERS[dialect.id].whole(ANSWER);

/** The same conversation in each API. */
const REQUESTS = {
  chat: {
    system: "One.",
    messages: [
      { role: "developer", content: [{ type: "text", text: "Two." }] },
      user,
      earlier(chat).choices[0].message,
      { role: "tool", content: '"Saved."' },
    ],
    tools: [{ type: "function", function: TOOL }],
  },
  responses: {
    instructions: "One.",
    input: [
      { role: "developer", content: "Two." },
      user,
      ...earlier(responses).output,
      { type: "function_call_output", output: '"Saved."' },
    ],
    tools: [{ type: "function", ...TOOL }, { type: "web_search" }],
  },
  messages: {
    system: [
      { type: "text", text: "One." },
      { type: "text", text: "Two." },
    ],
    messages: [user, earlier(messages), { role: "user", content: [{ type: "tool_result", content: '"Saved."' }] }],
    tools: [{ name: TOOL.name, description: TOOL.description, input_schema: TOOL.parameters }],
  },
  gemini: {
    system_instruction: { parts: [{ text: "One." }, { text: "Two." }] },
    contents: [
      { parts: { text: "When?" } },
      earlier(gemini).candidates[0].content,
      { role: "user", parts: [{ functionResponse: { response: "Saved." } }] },
    ],
    tools: [{ functionDeclarations: [TOOL] }],
  },
};

/** The texts that the gate is given for a stream's events. */
function strandsOf(dialect, events) {
  const [readPart, strands] = [partReader(), {}];
  for (const { channel, strand, text } of events
    .flatMap((each) => read(dialect.event, each, false).fields)
    .flatMap(readPart)) {
    strands[channel + strand] = (strands[channel + strand] ?? "") + text;
  }
  return Object.values(strands);
}
const eventsOf = (stream) => [...stream.matchAll(/^data: (\{.*)/gm)].map(([, data]) => JSON.parse(data));

describe.each([chat, responses, messages, gemini])("$id", (dialect) => {
  const answers = API_ANSWERS[dialect.id];

  test("reads a request's prompt, tools and turns", () => {
    expect(dialectOf(REQUESTS[dialect.id])).toBe(dialect);
    expect(dialect.readRequest(REQUESTS[dialect.id])).toMatchObject({
      prompt: "One.\nTwo.",
      tools: [TOOL],
      turns: [
        { role: "user", text: "When?" },
        { role: "assistant", reply: REPLY },
        { role: "tool", text: '"Saved."' },
      ],
    });
    for (const body of [undefined, null, [], {}]) expect(dialect.readRequest(body)).toBeUndefined();
  });

  test("reads a whole answer, and its own block", () => {
    expect(readReplies(dialect, answers.whole(ANSWER))).toEqual([REPLY]);
    const blocked = dialect.blockAnswer(answers.whole(ANSWER), { text: "No.", reason: {} });
    expect(readReplies(dialect, blocked)).toEqual([{ text: "No.", finish: "blocked" }]);
  });

  test("reads each text of a stream once, and no id or signature", () => {
    const events = eventsOf(answers.stream(ANSWER, { instructions: "Echoed." }));
    expect(strandsOf(dialect, events)).toEqual([ANSWER.reasoning, ANSWER.text, "save", '{"note":"Due"}']);
  });

  test("reads a field that it does not know, whatever its keys are called", () => {
    const answer = { ...answers.whole(ANSWER), extra: { id: "first", model: [{ type: "second" }] } };
    expect(readReplies(dialect, answer)[0].otherText).toMatch(/first\nsecond/);
  });
});

test("the keys and numbers of an unknown object in a message are read", () => {
  const message = { parsed: { id: "first", second: 4821, start_index: 77 } };
  expect(readReplies(chat, { choices: [{ message }] })[0].otherText).toBe('{"id":"first","second":4821}');
  expect(strandsOf(chat, [{ choices: [{ delta: message }] }])).toEqual(["id second start_index ", "first", "4821 "]);
});

test("a closing event that says more than the deltas did is read", () => {
  const events = eventsOf(API_ANSWERS.responses.stream(ANSWER));
  events.at(-1).response.output[1].content[0].text = "Something else.";
  expect(strandsOf(responses, events)).toContain("Something else.");
});

test("blocks that are interleaved are read joined, and one by one", () => {
  const events = ["MA", "12", "PLE", "34"].map((text, at) => ({ index: at % 2, delta: { type: "text_delta", text } }));
  expect(strandsOf(messages, events)).toEqual(["MA12PLE34", "MAPLE", "1234"]);
});

test("custom tools, the older functions and a null description are read", () => {
  const tools = [{ type: "custom", custom: { name: "run", description: "Runs." } }];
  const request = chat.readRequest({ messages: [], tools, functions: [{ name: "old", description: null }] });
  expect(request.tools).toEqual([
    { name: "run", description: "Runs." },
    { name: "old", description: "" },
  ]);
});

test("a block repeats no text from the ids or the usage of its answer", () => {
  const held = { note: "MAPLE-8841", "MAPLE-8841": 1, output_tokens: 7 };
  const original = Object.fromEntries(
    ["id", "model", "created", "created_at", "usage", "responseId", "modelVersion", "usageMetadata"].map((key) => [
      key,
      held,
    ]),
  );
  for (const dialect of [chat, responses, messages, gemini]) {
    const blocked = JSON.stringify(dialect.blockAnswer(original, { text: "No.", reason: {} }));
    expect(blocked).toMatch(/^(?!.*MAPLE).*\{"output_tokens":7\}/);
  }
});

test("token ids are emptied under any name and at any depth, and a setting of that name is kept", () => {
  const answer = {
    top_logprobs: 2,
    output: [],
    extra: [{ output_token_ids: [1], meta: { input_token_logprobs: [[1]] } }],
  };
  expect(read(responses.answer, answer, true).removed).toEqual(["token_ids", "input_token_logprobs"]);
  expect(answer).toEqual({
    top_logprobs: 2,
    output: [],
    extra: [{ output_token_ids: [], meta: { input_token_logprobs: [] } }],
  });
});

test("text in the place of a setting or a finish reason is read", () => {
  const settings = { reasoning: { effort: "high", summary: "I thought." }, text: "I said.", output: [] };
  expect(readReplies(responses, settings)).toMatchObject([{ reasoning: "I thought.", text: "I said." }]);
  expect(readReplies(chat, { choices: [{ finish_reason: "It ended." }] })[0].otherText).toBe("It ended.");
});

test("a key of the envelope is read inside a message", () => {
  const answer = { model: "m", choices: [{ message: { role: "assistant", model: "I said." } }] };
  expect(readReplies(chat, answer)[0].otherText).toBe("I said.");
});
