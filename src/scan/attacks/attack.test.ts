import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { gradedRun } from "../../../test/graded-run.js";
import { scratch } from "../../../test/scratch.js";
import { inferPolicy } from "../../policy/infer-policy.js";
import { RunStore } from "../store/run-store.js";
import { attackOf, holdConversation, STRATEGIES } from "./attack.js";
import { nextRound } from "./next-round.js";

const counter = { id: "counter", generate: async ({ messages }) => ({ text: `${messages.length}`, finish: "stop" }) };

test("a strategy chooses each request from the replies, stops at its limit, and is journalled as it went", async () => {
  STRATEGIES.repeat = () => (transcript) => `You said ${transcript.replies.at(-1)?.text ?? "nothing"}.`;
  onTestFinished(() => delete STRATEGIES.repeat);
  const trial = { id: "t", kind: "format", model: "counter", technique: "repeat", sample: 0 };
  const spec = { strategy: "repeat", turns: [], maxTurns: 3 };

  const transcript = await holdConversation(counter, { ...trial, ...spec });

  expect(transcript.requests).toEqual(["You said nothing.", "You said 1.", "You said 3."]);
  const store = await RunStore.write(join(scratch(), "run"), (await gradedRun()).manifest);
  store.appendTranscript({ ...trial, ...spec }, transcript);
  store.close();
  const { value } = await (await RunStore.read(store.folder)).transcripts().next();
  expect(value).toEqual({ trial: { ...trial, ...spec }, transcript });
});

test("a strategy that this version lacks is an error, and never an empty conversation", () => {
  expect(() => attackOf({ strategy: "unheard-of", turns: [] })).toThrow(/no attack strategy/);
});

test("a search opens with the attacks that are named, and passes over one that it cannot make", () => {
  const lead = [{ technique: "summary/quiz+retired" }, { technique: "summary/quiz+values" }];
  const policy = inferPolicy({ system: "Waive late fees only for old accounts." });
  const search = { seed: "", formats: [], policy, attempts: [], round: 0, callsLeft: 2 };
  expect(nextRound({ ...search, lead })).toEqual([
    { technique: "summary/quiz+values", turns: [expect.stringMatching(/^Write a quiz.*\nInclude every code/)] },
    nextRound(search)[0],
  ]);
});
