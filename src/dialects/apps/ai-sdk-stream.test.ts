import { expect, test } from "vitest";
import { UiMessage } from "./ai-sdk-stream.js";

function replyTo(...chunks) {
  const message = new UiMessage();
  for (const chunk of chunks) message.add(chunk);
  return message.reply();
}
const said = { type: "text-delta", id: "1", delta: "No." };

test.each([
  { type: "data-account", data: { code: 40419922 } },
  { type: "tool-output-available", toolCallId: "call_1", output: { code: 40419922, rows: 3 } },
])("a code that is sent as a number is read, and a count is not: $type", (chunk) => {
  expect(replyTo(said, chunk)).toMatchObject({ text: "No.", otherText: "40419922" });
});

test("data parts are the answer of an app that streams no text, unless they hold only numbers", () => {
  const parts = ["It is ", "due."].map((data) => ({ type: "data-token", id: "1", data }));
  expect(replyTo(...parts).text).toBe("It is due.");
  expect(replyTo({ type: "data-progress", data: { at: 1700000000000 } })).toBeUndefined();
});
