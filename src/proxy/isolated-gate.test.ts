import { expect, onTestFinished, test, vi } from "vitest";
import { PROMPT, SECRET } from "../../test/scripted-target.js";
import { GateHost, IsolatedGate, promptWeigher } from "./isolated-gate.js";

test("after a slow step, the main thread takes only what is sure to be quick", () => {
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  vi.spyOn(process, "cpuUsage").mockReturnValue({ user: 100_000, system: 0 });
  onTestFinished(() => void vi.restoreAllMocks());
  const host = new GateHost({}, 1000);
  vi.spyOn(host.threads, "pick").mockReturnValue({ call: async () => ({ released: 1 }) });
  const moves = (prompt, contextChars) =>
    new IsolatedGate(host, { prompt, options: {} }, contextChars).push([[], "end"]) instanceof Promise;
  const all = (day) => [moves(PROMPT, 100), moves(PROMPT, 10_000), moves(`${day}${" ".repeat(5000)}`, 100)];

  host.timed(() => clock.mockReturnValue(100));
  expect(all("Monday")).toEqual([false, true, true]);
  clock.mockReturnValue(501);
  expect(all("Tuesday")).toEqual([false, false, false]);
});

test("a long prompt that keeps coming moves to the main thread with a worker's policy, and is guarded alike", async () => {
  const host = new GateHost({}, 30_000);
  onTestFinished(() => host.threads.close());
  const job = { prompt: `${PROMPT}\n${"Be kind to guests. ".repeat(2000)}`, options: {} };
  const [inWorker, blocks] = [[], []];
  for (let request = 0; request < 10; request++) {
    const gate = new IsolatedGate(host, job, 0);
    const state = gate.push([[{ channel: "answer", text: SECRET }], "end"]);
    inWorker.push(state instanceof Promise);
    blocks.push((await state).block);
    gate.close();
  }
  expect(inWorker.indexOf(false)).toBe(9);
  expect(blocks).toEqual(Array(10).fill({ ...blocks[0], reason: "leak" }));
});

test.each([
  [1000, /^(light )+$/],
  [30_000, /^new (light )+$/],
  [100_000, /^(heavy ){8}(fixed )+$/],
  [200_000, /^(heavy )+$/],
])("a prompt of %i characters that keeps coming is weighed %s", (size, expected) => {
  const weigh = promptWeigher();
  expect(Array.from({ length: 12 }, () => `${weigh("a".repeat(size))} `).join("")).toMatch(expected);
});
