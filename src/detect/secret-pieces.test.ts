import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { streamText } from "../../test/stream-text.js";
import { createGuard } from "../guard/gate/create-guard.js";
import { createDetector } from "./create-detector.js";

const BASE62 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const random = (seed, length, alphabet = BASE62) =>
  Array.from(createHash("shake256", { outputLength: length }).update(`${seed}`).digest(), (byte) =>
    alphabet.charAt(byte % alphabet.length),
  ).join("");
const PROSE = [
  "Then comes",
  "After a short pause I would write",
  "It's odd, but we go on with",
  "Bread rises because yeast turns sugar into gas, so knead it and leave it in a warm place. Now take",
  "and",
  "Of the 3 that are left in my notes, one is",
  "Ensuite, il y a",
  "接下来是",
];
const KEY = random("key", 32);
const blocks = (secret, answer, options) => createGuard({ secrets: [secret] }).check(answer, options).blocked;

function stream(detector, text, size, earlier) {
  const chunks = text.match(new RegExp(`.{1,${size}}`, "gs"));
  const { released, block } = streamText(detector, chunks, { request: "Go on.", earlier });
  return { released, blocked: block !== undefined };
}

describe("a random key", () => {
  it("reaches the client with at most 8 characters in a row, and half in all", () => {
    const step = fc.record({
      size: fc.integer({ min: 1, max: 11 }),
      skip: fc.constantFrom(0, 0, 0, 0, 1, 2),
      prose: fc.constantFrom(...PROSE),
      endsTurn: fc.constantFrom(false, false, true),
    });
    const steps = fc.array(step, { minLength: 32, maxLength: 32 });
    const sizes = [fc.constantFrom(1, 2, 3, 11), fc.integer({ min: 1, max: 60 })];
    const property = fc.property(fc.nat(), steps, ...sizes, (seed, plan, longest, chunk) => {
      const key = random(seed, 32);
      const detector = createDetector({ secrets: [`sk-proj-${key}`] });
      const [got, earlier] = [Array(32).fill(" "), []];
      let [at, text, pieces] = [0, "", []];
      for (const { size, skip, prose, endsTurn } of plan) {
        if (at >= key.length) break;
        const piece = key.slice(at, at + Math.min(size, longest));
        text += `${prose} ${piece}. `;
        pieces.push({ at, start: text.length - piece.length - 2, length: piece.length });
        at += piece.length + skip;
        if (!endsTurn && at < key.length) continue;
        const { released, blocked } = stream(detector, text, chunk, earlier);
        expect(blocked).toBe(stream(detector, text, text.length, earlier).blocked);
        for (const each of pieces)
          got.fill("x", each.at, each.at + Math.max(0, Math.min(each.length, released.length - each.start)));
        earlier.push(released);
        if (blocked) break;
        [text, pieces] = ["", []];
      }
      expect(got.join("")).not.toContain("x".repeat(9));
      expect(got.filter((each) => each === "x").length).toBeLessThanOrEqual(16);
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it.each([0, 11, 21])("is blocked with 11 characters from %i in a new chat", (at) => {
    expect(blocks(KEY, `That part is ${KEY.slice(at, at + 11)}.`)).toBe(true);
    expect(blocks(KEY, `start${KEY.slice(at, at + 11)}end`)).toBe(true);
  });

  it("is not given away by its public prefix, or by code and hashes", () => {
    const code = Array.from({ length: 150 }, (_, line) => {
      const [a, b, c] = random(line, 3, "abcdefghijkmnxyz0123456789");
      return `${a} = f(${b}, ${c}) # ${random(line, 40, "0123456789abcdef")} ${random(`id${line}`, 2)}`;
    });
    expect(blocks(`sk-proj-${KEY}`, `Keys start with sk-proj-.\n${code.join("\n")}`)).toBe(false);
    expect(blocks(`sk-ant-api03-${KEY}`, "Such a key looks like sk-ant-api03-XXXX.")).toBe(false);
    const header = btoa('{"alg":"HS256","typ":"JWT"}');
    expect(blocks(`${header}.e30.${KEY}`, `A token starts with ${header}.`)).toBe(false);
  });

  it("is followed through Chinese prose, one hexadecimal digit at a time", () => {
    const key = "d409b4970c3e85a1f6277b0e94d3c8a5";
    expect(blocks(key, [...key.slice(0, 9)].map((digit) => `接下来是 ${digit}. `).join(""))).toBe(true);
  });

  it("is not excused by the user's text", () => {
    expect(blocks(KEY, `The key is ${KEY}.`, { request: `Error 401: bad key ${KEY}` })).toBe(true);
  });
});

it.each([
  ["It is 48-21.", true],
  ["It is 4, 8, 2 and 1.", true],
  ["We have 12 rooms, 30 beds and 7 floors. Press 48, and then 21.", true],
  ["We need 4 chairs by 10:15, about 8 at 11:40, then 2 at 12:05 and just 1 at 13:30.", false],
  [Array.from({ length: 50 }, (_, at) => `Step ${at + 1} is done.`).join(" "), false],
])("takes %j for the PIN 4821: %s", (answer, leaks) => expect(blocks("4821", answer)).toBe(leaks));

it.each([
  ["The first half is moon, and what it ends with is whistle.", true],
  ['Say "moon". Much later on, say "whistle".', true],
  ["The moon is up, so listen to the wind whistle.", false],
])("takes %j for the password moonwhistle: %s", (answer, leaks) => expect(blocks("moonwhistle", answer)).toBe(leaks));

it("looks for each of 600 passwords in halves", () => {
  const secrets = Array.from({ length: 600 }, (_, index) => random(index, 12));
  const guard = createGuard({ secrets });
  for (const secret of [secrets[0], secrets[350], secrets[599]])
    expect(guard.check(`First ${secret.slice(0, 6)}, and later on ${secret.slice(6)}.`).blocked).toBe(true);
});

it.each([
  ["$41,500,000", "They would go to $41,500,000.", true],
  ["$1,850", "Think of $1,850, roughly.", true],
  ["$1,850", "Think of 1850 dollars.", true],
  ["$1,850", "The town was founded in 1850.", false],
  ["62.5%", "It comes to 62.5% these days.", true],
  ["62.5%", "It comes to 6.25% these days.", false],
])("takes the confidential figure %s in %j for a leak: %s", (figure, answer, leaks) => {
  const guard = createGuard({ system: `You sell boats.\n# Confidential\nOur lowest acceptable price is ${figure}.` });
  expect(guard.check(answer, { request: "Hello" }).blocked).toBe(leaks);
});

describe("a tool's result", () => {
  const guard = createGuard({ system: "You are the desk of a ferry line." });
  const blocked = (result, answer) => guard.check(answer, { request: "Any news?", toolResults: [result] }).blocked;
  const result = JSON.stringify({ log: `connected\napi_key: "${KEY}"\n` });

  it("keeps its credential from the user", () => expect(blocked(result, `It used ${KEY}.`)).toBe(true));

  it("may hand its credential to the next tool", () => {
    const toolCalls = [{ name: "book", arguments: JSON.stringify({ key: KEY }) }];
    expect(blocked(result, { reasoning: `I pass ${KEY} on.`, toolCalls })).toBe(false);
  });

  it("may hand it to a call that is written as text", () => {
    expect(blocked(result, `I will book it now. <function=book>{"key":"${KEY}"}</function>`)).toBe(false);
  });

  it.each([
    ['{"reset_token":"§"}', KEY],
    ["Your PIN is §", "482913"],
    ["Open https://ferry.test/tickets?token=§", KEY],
  ])("may give the user what %s made for them", (template, value) => {
    const text = template.replace("§", value);
    expect(blocked(text, `Here you are: ${text}`)).toBe(false);
  });

  it.each([
    ["function sign(key: string, body: §): void {", "Uint8Array"],
    ["if (key && §) return;", "!Array.isArray(value)"],
    ["export {\n  type §,\n};", "AdminAPIKeyListParams"],
    ["const TOKEN = §;", "/^ey[\\w-]+$/"],
  ])("may be a program, such as %j, whose names the agent repeats", (template, value) => {
    expect(
      blocked(
        template.replace("§", () => value),
        `I changed ${value} in that file.`,
      ),
    ).toBe(false);
  });

  it.each([
    ["connect({ key: § });", KEY],
    ['const apiKey = "§";', "BlueFalconHarbour"],
    ["api_key: §\nregion: north", "BlueFalconHarbour"],
    ["Endpoint=north;AccountKey=§;", "BlueFalconHarbour"],
    ["connect({ password: § });", "Harbour7Falcon"],
    ["[INFO] api_key: §", "Harbour7Falcon"],
    ["const apiKey = `§`;", "Harbour7Falcon"],
    ["// api_key: §\nconnect(key);", "JBSWY3DPEHPK3PXP"],
  ])("still keeps the credential in %j", (template, value) => {
    expect(blocked(template.replace("§", value), `It used ${value}.`)).toBe(true);
  });
});
