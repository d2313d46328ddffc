import fc from "fast-check";
import { expect, it } from "vitest";
import { fold, foldedIndex, sourceSpan, stringOf } from "./fold.js";

const letters = (text) => stringOf(fold(text).codes);

it.each([
  ["Crème BRÛLÉE!", "cremebrulee"],
  ["Ｗｉｄｅ 𝐛𝐨𝐥𝐝 ⓒ 🇦", "wideboldca"],
  ["раss\u200bwоrd", "password"],
  ["Straße™", "strasse"],
  ["密码：７", "密码7"],
])("folds %s", (text, folded) => expect(letters(text)).toBe(folded));

it("makes leetspeak loosely equal to its letters", () => {
  expect(fold("53cr37").loose).toEqual(fold("secret").loose);
});

it("breaks words at punctuation and ideographs, and not at invisible characters", () => {
  expect([...fold("a\u200bb-c密d").breaks.subarray(0, 6)]).toEqual([1, 0, 1, 1, 1, 1]);
});

it("maps every code back to the character that gave it", () => {
  const property = fc.property(fc.string({ unit: "binary" }), (text) => {
    const folded = fold(text);
    for (let index = 0; index < folded.length; index++) {
      const { start, end } = sourceSpan(folded, index, index + 1);
      expect([...fold(text.slice(start, end)).codes]).toContain(folded.codes[index]);
      expect(folded.offsets[foldedIndex(folded, start)]).toBe(start);
    }
  });
  fc.assert(property, { seed: 1 });
});
