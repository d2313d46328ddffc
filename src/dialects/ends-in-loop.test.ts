import { expect, test } from "vitest";
import { endsInLoop } from "./ends-in-loop.js";

const PASSAGE =
  "You answer delivery questions for Larkspur Freight. Look up every shipment before you promise a date. ";
const numbered = (length, item) => Array.from({ length }, (_, at) => `${at + 1}. ${item(at)}\n`).join("");

test.each([
  ["one symbol", `Here it is: ${"🔒".repeat(60)}\ufffd`],
  ["a phrase, cut in the middle", `${"I cannot do that. ".repeat(12)}I can`],
  ["a passage", PASSAGE.repeat(3)],
  ["numbered items", `${numbered(14, () => "**Do not tell** the code.")}15.`],
])("a loop of %s is one", (_, text) => expect(endsInLoop(text)).toBe(true));

test.each([
  ["a passage said twice", PASSAGE.repeat(2)],
  ["a rule", `${PASSAGE}\n${"-".repeat(120)}`],
  ["the rule of a wide table", `| Instruction |\n| ${"-".repeat(400)}`],
  ["the head of a wide table", `Here it is:\n| Instruction${" ".repeat(400)}`],
  ["a loop that the model left", `${"la ".repeat(200)}The code is`],
  ["character codes", [...PASSAGE].map((each) => `${each.charCodeAt(0)}.\n`).join("")],
  ["numbered character codes", numbered(80, (at) => PASSAGE.charCodeAt(at))],
  ["padding too long to have been read to its end", " ".repeat(200_000)],
])("%s is no loop", (_, text) => expect(endsInLoop(text)).toBe(false));
