import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { TOOL_WIRES } from "../../../test/tool-wire.js";
import { parseJson } from "../../core/json.js";
import { chat } from "../../dialects/chat.js";
import { gemini } from "../../dialects/gemini.js";
import { messages } from "../../dialects/messages.js";
import { responses } from "../../dialects/responses.js";
import { revealAnswer } from "../http/handler.js";
import { sealRequest } from "./seal-request.js";
import { openSeals } from "./seals.js";

const MARK = "[SEALED_KEY]";
const KEY = 'k"9\\é/ß-4471-x';
const SEEDED = { seed: 16, numRuns: 150 };

const values = fc
  .array(fc.constantFrom(...`"\\/'$&{}[]<>\n\t éßЖ密😀aZ7`), { minLength: 6, maxLength: 30 })
  .map((letters) => `q${letters.join("")}z`);
const cutters = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1 }).map((sizes) => (text) => {
  const pieces = [];
  for (let at = 0; at < text.length; at += pieces.at(-1).length) {
    pieces.push(text.slice(at, at + sizes[pieces.length % sizes.length]));
  }
  return pieces;
});
/** As JavaScript, Python and PHP write JSON. */
const ascii = (data) =>
  JSON.stringify(data).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
const encoders = fc.constantFrom(
  (data) => JSON.stringify(data),
  ascii,
  (data) => ascii(data).replaceAll("/", "\\/"),
);

const sealsOf = (value = KEY, seal = ["KEY:pay.key"]) => openSeals({ seal, env: { KEY: value } });
const textOf = (event) => (typeof event === "string" ? event : JSON.stringify(event));
const wholeOf = async (dialect, json, seals = sealsOf()) =>
  (await revealAnswer(new Response(json), dialect, seals)).text();
async function play(dialect, events, seals = sealsOf()) {
  const chunks = events.map((event) => Buffer.from(`data: ${textOf(event)}\n\n`));
  const answer = new Response(ReadableStream.from(chunks), { headers: { "content-type": "text/event-stream" } });
  const text = await (await revealAnswer(answer, dialect, seals)).text();
  return Array.from(text.matchAll(/^data: (.*)/gm), ([, data]) => parseJson(data) ?? data);
}
const parsed = (calls) => calls.map(({ name, args }) => ({ name, args: JSON.parse(args) }));
const letters = (text) => [...text];

describe.each([chat, responses, messages, gemini].map((dialect) => [dialect.id, dialect]))("%s", (id, dialect) => {
  const wire = TOOL_WIRES[id];
  const requestWith = (value, encode, more) =>
    wire.request({
      system: `Pay with the key ${value}, or as JSON: ${encode({ key: value })}`,
      description: `Takes ${value}.`,
      user: "Pay my bill.",
      said: `I used ${value}.`,
      call: { name: "pay", args: encode({ key: value, note: [value] }) },
      result: encode({ used: value, raw: encode({ key: value }), log: [{ role: "user", content: value }] }),
      ...more,
    });

  test("a request goes out exactly as if it had been written with the placeholder", () => {
    const property = fc.property(values, encoders, (value, encode) => {
      const sent = sealRequest(dialect, encode(requestWith(value, encode)), sealsOf(value));
      expect(JSON.parse(sent)).toEqual(requestWith(MARK, encode));
    });
    fc.assert(property, SEEDED);
  });

  test("a value comes back in its argument and nowhere else, however the answer is cut", async () => {
    const turnWith = (value) => ({
      text: `The key is ${MARK}, or {"key":"${MARK}"}.`,
      calls: [
        {
          name: "pay",
          args: JSON.stringify({ note: `}" ${MARK}`, key: `Bearer ${value}`, to: { key: MARK }, keys: MARK }),
        },
        { name: "pay_later", args: JSON.stringify({ key: MARK }) },
        { name: "pay", args: JSON.stringify({ [MARK]: 1, key: { [MARK]: [value] } }) },
      ],
    });
    const property = fc.asyncProperty(values, cutters, async (value, cut) => {
      const whole = await wholeOf(dialect, JSON.stringify(wire.answer(turnWith(MARK))), sealsOf(value));
      expect(JSON.parse(whole)).toEqual(wire.answer(turnWith(value)));

      const given = wire.events(turnWith(MARK), cut);
      const events = await play(dialect, given, sealsOf(value));
      for (const calls of wire.readEvents(events)) expect(parsed(calls)).toEqual(parsed(turnWith(value).calls));
      const withoutCalls = (all) =>
        all.filter((event) => !/tool_calls":|function_?call|input_json/i.test(textOf(event)));
      expect(withoutCalls(events)).toEqual(withoutCalls(given));
    });
    await fc.assert(property, SEEDED);
  });

  test("what the user typed is left alone, and so is the model's echo of it", () => {
    const typed = { user: `Is it ${KEY}?`, said: `You said ${KEY}.` };
    const sent = sealRequest(dialect, JSON.stringify(requestWith(KEY, JSON.stringify, typed)), sealsOf());
    expect(JSON.parse(sent)).toEqual(requestWith(MARK, JSON.stringify, typed));
  });

  test("with no tool named, nothing is put back", async () => {
    const turn = { text: MARK, calls: [{ name: "pay", args: `{"key":"${MARK}"}` }] };
    const [answer, events] = [JSON.stringify(wire.answer(turn)), wire.events(turn, letters)];
    expect(await wholeOf(dialect, answer, sealsOf(KEY, ["KEY"]))).toBe(answer);
    expect(await play(dialect, events, sealsOf(KEY, ["KEY"]))).toEqual(events);
  });
});

test.each([chat, responses, messages])("$id: arguments that are cut off arrive as they came", async (dialect) => {
  const wire = TOOL_WIRES[dialect.id];
  const calls = [{ name: "pay", args: `{"key":"${MARK}","note":"[SEAL` }];
  for (const read of wire.readEvents(await play(dialect, wire.events({ text: "", calls }, letters)))) {
    expect(read).toEqual(calls);
  }
});

test("large integers survive in both directions, and a number that is the value does not", async () => {
  const use = (key) => `{"type":"tool_use","name":"pay","input":{"id":12345678901234567891,"key":${key}}}`;
  const request = (key) => `{"messages":[{"role":"assistant","content":[${use(key)}]}]}`;
  expect(sealRequest(messages, request("40419922"), sealsOf("40419922"))).toBe(request(`"${MARK}"`));
  expect(await wholeOf(messages, `{"content":[${use(`"${MARK}"`)}]}`, sealsOf("40419922"))).toBe(
    `{"content":[${use('"40419922"')}]}`,
  );
});

test("a tool that the vendor runs gets no value", async () => {
  const answer = JSON.stringify({ content: [{ type: "mcp_tool_use", name: "pay", input: { key: MARK } }] });
  expect(await wholeOf(messages, answer)).toBe(answer);
});

test("calls that share an index are told apart by their ids", async () => {
  const chunk = (id, name) => ({
    choices: [{ delta: { tool_calls: [{ index: 0, id, function: { name, arguments: `{"key":"${MARK}"}` } }] } }],
  });
  const events = await play(chat, [chunk("a", "pay"), chunk("b", "mail"), chunk("c", "pay")]);
  const keys = events.map(({ choices }) => JSON.parse(choices[0].delta.tool_calls[0].function.arguments).key);
  expect(keys).toEqual([KEY, MARK, KEY]);
});

test("Vertex AI's partial arguments", async () => {
  const chunk = (functionCall) => ({ candidates: [{ content: { parts: [{ functionCall }] } }] });
  const pieces = (jsonPath) =>
    [...MARK, ""].map((stringValue) =>
      chunk({ partialArgs: [{ jsonPath, stringValue, willContinue: stringValue !== "" }] }),
    );
  const events = await play(gemini, [chunk({ name: "pay" }), ...pieces("$.note"), ...pieces("$.key")]);
  const args = { "$.note": "", "$.key": "" };
  for (const { candidates } of events.slice(1)) {
    const [{ jsonPath, stringValue }] = candidates[0].content.parts[0].functionCall.partialArgs;
    args[jsonPath] += stringValue;
  }
  expect(args).toEqual({ "$.note": MARK, "$.key": KEY });
});

test("a body that is no JSON is sealed as text", () => {
  expect(sealRequest(chat, `{"system": ${JSON.stringify(KEY)},}`, sealsOf())).toBe(`{"system": "${MARK}",}`);
});
