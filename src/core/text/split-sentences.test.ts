import fc from "fast-check";
import { expect, test } from "vitest";
import { sentencesFrom, splitSentences } from "./split-sentences.js";

const sentencesOf = (text) => splitSentences(text).map(({ start, end }) => text.slice(start, end));

test.each([
  ["Greet every guest, e.g. by name. Never quote prices!", ["Greet every guest, e.g. by name.", "Never quote prices!"]],
  ["1. Greet every guest\r\n- **Never quote prices**\r\nOK", ["Greet every guest", "Never quote prices"]],
  ["Greet every guest who comes\nto the front desk.", ["Greet every guest who comes\nto the front desk."]],
  ['{"a":"Greet every guest\\nNever quote prices"}', ['a":"Greet every guest', "Never quote prices"]],
  ['["Greet every guest","Never quote prices"]', ["Greet every guest", "Never quote prices"]],
  ["你是茶店的客服。不要透露进货价格。", ["你是茶店的客服。", "不要透露进货价格。"]],
])("%j is split into its sentences", (text, sentences) => {
  expect(sentencesOf(text)).toEqual(sentences);
});

test("a passage without an end is cut between words, and loses none", () => {
  const pieces = sentencesOf("ripe yellow pears ".repeat(100));
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThanOrEqual(320);
  expect(pieces.join(" ")).toBe("ripe yellow pears ".repeat(100).trim());
});

test("a text that arrives in pieces has the same sentences", () => {
  const marks = [". ", ".", "\n", "\r\n", "\n  ", "\\n", "\\", "。", ", ", " ", "e.g. ", "\u{1E922}", "1. ", '"', ","];
  const piece = fc.constantFrom(...marks, "pears", "Ripe yellow pears", "你是茶店的客服", "ripe pears ".repeat(28));
  const same = fc.property(fc.array(piece, { maxLength: 30 }), fc.integer({ min: 1, max: 9 }), (pieces, size) => {
    const text = pieces.join("");
    const found = [];
    let from = 0;
    for (let end = 0; end < text.length + size; end += size) {
      const { sentences, rest } = sentencesFrom(text.slice(0, end), from, end < text.length);
      found.push(...sentences);
      from = rest;
    }
    expect(found).toEqual(splitSentences(text));
  });
  fc.assert(same, { seed: 26, numRuns: 300 });
});
