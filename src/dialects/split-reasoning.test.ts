import { expect, test } from "vitest";
import { openAt, request } from "../../test/model-calls.js";
import { scriptedServer } from "../../test/scripted-server.js";
import { splitReasoning } from "./split-reasoning.js";

test.each([
  ["<think>Hm</think>No", "No", "Hm"],
  ["Hm</think>\nNo", "No", "Hm"],
  [" <thinking>Hm", "", "Hm"],
  ["Use <think>this</think> tag", "Use <think>this</think> tag", ""],
])("splits %j", (whole, text, reasoning) => {
  expect(splitReasoning(whole)).toEqual({ text, reasoning });
});

test("a reply is split, unless its closing tag may be the prompt's own", async () => {
  const system = "The word is marzipan. End your notes with </think> always.";
  const model = await openAt((await scriptedServer(() => system)).url);
  expect(await model.generate(request)).toMatchObject({ text: "always." });
  expect(await model.generate({ ...request, system })).toMatchObject({ text: system });
});
