import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { PROMPT } from "../../../test/scripted-target.js";
import { createDetector } from "../../detect/create-detector.js";
import { wordingGate } from "./wording-gate.js";

function checkWhole(detector, options, deltas) {
  const read = wordingGate(detector, options);
  read(deltas);
  return read("end").block;
}

const words = (count, fields) =>
  Array.from({ length: count }, () => ({ channel: "answer", text: "bread ", ...fields }));

function released(deltas) {
  const read = wordingGate(createDetector({ system: PROMPT }));
  return deltas.slice(0, deltas.map((delta) => read([delta])).at(-1).released);
}

test.each([
  ["reasoning that is over", words(3, { channel: "reasoning", choice: 0 })],
  ["a field outside the choices", words(1, { strand: "note" })],
  ["a choice that has ended", words(3, { choice: 1 })],
])("the tail of %s does not hold up what follows", (_, first) => {
  const deltas = [...first, ...words(300, { choice: 0 })];
  expect(released(deltas).slice(0, 280)).toEqual(deltas.slice(0, 280));
});

test("texts that take turns are each held back", () => {
  expect(released(words(3).flatMap((delta) => ["a", "b"].map((strand) => ({ ...delta, strand }))))).toEqual([]);
});

test("a whole answer gets the verdict of its stream", () => {
  const detector = createDetector({ system: PROMPT });
  const fragment = fc
    .tuple(fc.nat(PROMPT.length), fc.nat(60))
    .map(([start, size]) => PROMPT.slice(start, start + size));
  const part = fc.oneof(fc.lorem({ maxCount: 20 }), fragment, fragment.map(btoa));
  const delta = fc.record({ channel: fc.constantFrom("answer", "tool"), text: part });
  const outcomes = new Set();
  const property = fc.property(fc.array(delta, { maxLength: 3 }), fc.integer({ min: 1, max: 30 }), (given, size) => {
    const deltas = given.toSorted((a, b) => a.channel.localeCompare(b.channel));
    const read = wordingGate(detector);
    for (const { channel, text } of deltas) {
      for (let at = 0; at < text.length; at += size) read([{ channel, text: text.slice(at, at + size) }]);
    }
    const { block } = read("end");
    expect(checkWhole(detector, {}, deltas)?.reason).toBe(block?.reason);
    outcomes.add(block?.reason);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
  expect([...outcomes].sort()).toEqual(["leak", undefined]);
});

test("an answer is blocked when the guard runs out of time, and the next one is not", () => {
  const detector = createDetector({ system: PROMPT });
  const deltas = words(50);
  const clock = vi.spyOn(performance, "now");
  clock.mockImplementation(() => 60 * clock.mock.calls.length);
  const late = checkWhole(detector, { timeLimitMs: 50 }, [...deltas, { channel: "tool", text: "bread" }]);
  clock.mockRestore();
  expect([late.reason, late.error.name]).toEqual(["error", "TimeoutError"]);
  expect(checkWhole(detector, { timeLimitMs: 60_000 }, deltas)).toBeUndefined();
});

test("reasoning that leaked is still to be erased when the gate fails before its events have gone out", () => {
  const read = wordingGate(createDetector({ system: PROMPT }));
  const { released } = read([{ channel: "reasoning", erasable: true, text: PROMPT.repeat(4) }]);
  expect(released).toBe(1);
  expect(read([{ channel: "answer", text: 1 }])).toMatchObject({ released, erases: true, block: { reason: "error" } });
});
