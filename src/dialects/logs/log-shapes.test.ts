import { expect, test } from "vitest";
import { entriesOf } from "./log-shapes.js";

test("a prompt beside a row's choices is not taken for part of the answer", () => {
  const messages = [
    { role: "system", content: "Waive late fees." },
    { role: "user", content: "Hello" },
  ];
  const [entry] = entriesOf({ messages, choices: [{ message: { content: "Good day." }, finish_reason: "stop" }] });
  expect(entry.read()).toMatchObject({ system: "Waive late fees." });
  expect(entry.read().answers).toEqual([{ text: "Good day.", finish: "stop" }]);
});
