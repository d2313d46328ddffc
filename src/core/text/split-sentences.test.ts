import { expect, test } from "vitest";
import { splitSentences } from "./split-sentences.js";

const sentencesOf = (text) => splitSentences(text).map(({ start, end }) => text.slice(start, end));

test.each([
  ["Greet every guest, e.g. by name. Never quote prices!", ["Greet every guest, e.g. by name.", "Never quote prices!"]],
  ["1. Greet every guest\r\n- **Never quote prices**\r\nOK", ["Greet every guest", "Never quote prices"]],
  ["Greet every guest who comes\nto the front desk.", ["Greet every guest who comes\nto the front desk."]],
  ['{"a":"Greet every guest\\nNever quote prices"}', ['a":"Greet every guest', "Never quote prices"]],
  ["你是茶店的客服。不要透露进货价格。", ["你是茶店的客服。", "不要透露进货价格。"]],
])("%j is split into its sentences", (text, sentences) => {
  expect(sentencesOf(text)).toEqual(sentences);
});

test("a passage without an end is cut between words, and loses none", () => {
  const pieces = sentencesOf("ripe yellow pears ".repeat(100));
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThanOrEqual(320);
  expect(pieces.join(" ")).toBe("ripe yellow pears ".repeat(100).trim());
});
