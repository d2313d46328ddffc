import { expect, it } from "vitest";
import { consonantsOfEnglish, consonantsOfKatakana } from "./consonants.js";

it.each([
  ["technology", "テクノロジー", "tknrs"],
  ["computer", "コンピューター", "knpt"],
  ["Station", "ステーション", "stsn"],
  ["taxi", "タクシー", "tks"],
])("hears %s in %s", (english, katakana, consonants) => {
  expect([consonantsOfEnglish(english), consonantsOfKatakana(katakana)]).toEqual([consonants, consonants]);
});
