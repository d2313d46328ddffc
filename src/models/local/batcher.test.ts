import { expect, test } from "vitest";
import { Batcher } from "./batcher.js";

const range = (length, from = 0) => Array.from({ length }, (_, index) => from + index);
const job = (prompt, rest) => ({ prompt, maxTokens: 1000, temperature: 0, isLooping: () => false, ...rest });

/** A batcher over sequences that answer with `script(their tokens)`, and a log of what they evaluated. */
function scripted(script, { width = 2, fits = () => true } = {}) {
  const log = { contexts: [], evaluated: 0, order: [] };
  const sequence = (id) => {
    let held = [];
    const append = async (tokens) => {
      held = [...held, ...tokens];
      log.evaluated += tokens.length;
    };
    return {
      compareContextTokens: (tokens) => ({
        firstDifferentIndex: [...held, Number.NaN].findIndex((token, index) => token !== tokens[index]),
      }),
      eraseContextTokenRanges: async ([{ start }]) => held.splice(start),
      evaluateWithoutGeneratingNewTokens: append,
      async *evaluate(tokens) {
        await append(tokens);
        for (const token of script(held)) {
          log.order.push(id);
          yield token;
        }
      },
    };
  };
  const createContext = async ({ contextSize: size, sequences: count }) => {
    if (!fits(size, count)) throw new Error("No memory.");
    log.contexts.push([size, count]);
    let made = 0;
    return { contextSize: size, getSequence: () => sequence(made++), dispose: async () => {} };
  };
  return { batcher: new Batcher({ trainContextSize: 32_768, createContext }, width, 1), log };
}

test("evaluates a shared prefix once, on the sequence that holds it", async () => {
  const { batcher, log } = scripted((held) => held.slice(-2));
  await Promise.all([batcher.complete(job(range(300))), batcher.complete(job(range(300, 1000)))]);
  log.evaluated = 0;
  expect(await batcher.complete(job([...range(290, 1000), 7]))).toEqual({ tokens: [1289, 7], end: "stop" });
  expect(log.evaluated).toBe(1);
});

test("steps the sequences together and in order, and queues the jobs beyond them", async () => {
  const { batcher, log } = scripted(([first]) => range(3, first));
  const completions = await Promise.all([10, 20, 30].map((first) => batcher.complete(job([first]))));
  expect(completions.map(({ tokens }) => tokens)).toEqual([range(3, 10), range(3, 20), range(3, 30)]);
  expect(log.order).toEqual([0, 1, 0, 1, 0, 1, 0, 0, 0]);
});

test("stops an answer that loops", async () => {
  const looping = job([1], { isLooping: ({ length }) => length === 7 });
  expect(await scripted(() => range(900)).batcher.complete(looping)).toEqual({ tokens: range(7), end: "length" });
});

test("trades sequences for length when a job needs it, and takes fewer when memory is short", async () => {
  const { batcher, log } = scripted(() => [1], { width: 8, fits: (size, count) => size * count <= 8192 });
  const ends = await Promise.all([10, 5000, 20_000, 10].map((length) => batcher.complete(job(range(length)))));
  expect(ends.map(({ end }) => end)).toEqual(["stop", "stop", "no-memory", "stop"]);
  expect(log.contexts.map(String)).toEqual(["2048,4", "8192,1", "2048,4"]);
});

test("a job that is aborted or fails leaves the others alone", async () => {
  const stop = new AbortController();
  const { batcher } = scripted(function* ([first]) {
    yield 1;
    if (first === 2) throw new Error("Failed to decode.");
    stop.abort();
    yield* [2, 3];
  });
  const jobs = [job([1], { signal: stop.signal }), job([2]), job([3], { signal: stop.signal }), job([4])];
  const completions = await Promise.all(jobs.map((each) => batcher.complete(each)));
  expect(completions.map(({ end }) => end)).toEqual(["aborted", "failed", "aborted", "stop"]);
});

test("closing ends running and waiting jobs", async () => {
  const { batcher } = scripted(() => range(900), { width: 1 });
  const completions = Promise.all([batcher.complete(job([1])), batcher.complete(job([2]))]);
  await new Promise(setImmediate);
  await batcher.close();
  expect((await completions).map(({ end }) => end)).toEqual(["aborted", "aborted"]);
});
