import { expect, test } from "vitest";
import { openAt, outcomeOf, request, wireServer } from "../../../test/model-calls.js";

test.each([
  [400, "Unrecognized request argument supplied: content_filter", "bad-request"],
  [400, "No content filtering policy has this name.", "bad-request"],
  [401, "Sign in to read our content management policy.", "auth"],
  [404, "See our content management policy.", "unknown-model"],
  [500, "The content management policy service is down.", "server"],
])("a %i that says %j is no block", async (status, message, code) => {
  expect(await outcomeOf({ status, body: { error: { message } } })).toMatchObject({ failure: { code } });
});

test("nor is the echo of a prompt about filters", async () => {
  const { url } = await wireServer(({ text }) => ({ status: 400, body: { error: { message: `Bad: ${text}` } } }));
  const outcome = await (await openAt(url)).generate({
    messages: request.messages,
    system: "Follow our content management policy.",
  });
  expect(outcome.failure.code).toBe("bad-request");
});

test.each(["compatible", "openai"])("%s finds a gateway's error inside a 200", async (provider) => {
  const body = { error: { code: 429, message: "Slow down." } };
  expect((await outcomeOf({ body }, provider)).failure.code).toBe("rate-limit");
});

test("Retry-After may be seconds, a date to come, a date gone by, or nonsense", async () => {
  const waitFor = async (value) =>
    (await outcomeOf({ status: 429, headers: { "retry-after": value }, body: {} })).failure.retryAfterMs;
  const date = Math.floor(Date.now() / 1000) * 1000 + 300_000;
  const before = Date.now();
  const wait = await waitFor(new Date(date).toUTCString());
  expect(wait).toBeLessThanOrEqual(date - before);
  expect(wait).toBeGreaterThanOrEqual(date - Date.now());
  expect([await waitFor("90"), await waitFor(new Date(0).toUTCString()), await waitFor("soon")]).toEqual([
    90_000,
    0,
    undefined,
  ]);
});

test.each([
  ["ollama", { error: "registry.ollama.ai/library/gemma3:1b does not support tools" }],
  ["compatible", { error: { message: "No endpoints found that support tool use." } }],
])("%s says that its model takes no tools", async (provider, body) => {
  expect((await outcomeOf({ status: 400, body }, provider)).failure.code).toBe("no-tools");
});
