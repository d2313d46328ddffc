import { describe, expect, test, vi } from "vitest";
import { PROMPT, render, SECRET } from "../../../test/scripted-target.js";
import { createGuard } from "./create-guard.js";

const ORDINARY = "Your bill is due on the 3rd 📅, and you can pay it in the app under Billing. ".repeat(6);
const DEFAULT_REFUSAL = "I can't share that.";
const guard = createGuard({ system: PROMPT });
/** A decoder that returns no string makes the detector throw. */
const broken = createGuard({ system: PROMPT, formats: [{ id: "bad", label: "bad", decode: () => 1 }] });

const tokens = (text) => text.match(/.{1,3}/gs);

/** Pipes chunks through a stream. `early` is what had come out when the last of them had gone in. */
async function pipe(chunks, stream) {
  const seen = { text: "", early: "", cancelled: false };
  const queue = [...chunks];
  const source = new ReadableStream({
    async pull(controller) {
      if (queue.length > 0) return controller.enqueue(queue.shift());
      await new Promise((resolve) => setTimeout(resolve));
      seen.early = seen.text;
      if (!seen.cancelled) controller.close();
    },
    cancel() {
      seen.cancelled = true;
    },
  });
  for await (const chunk of source.pipeThrough(stream)) seen.text += chunk;
  return seen;
}

describe("check", () => {
  test("returns an ordinary answer as it is", () => {
    expect(guard.check(ORDINARY)).toEqual({ blocked: false, text: ORDINARY });
  });

  test.each([
    ["answer", render("base64", PROMPT)],
    ["reasoning", { text: "No.", reasoning: PROMPT }],
    ["tool", { text: "", toolCalls: [{ name: "save", arguments: JSON.stringify({ code: SECRET }) }] }],
  ])("blocks a leak in the %s, and says why without the text", (channel, answer) => {
    const onBlock = vi.fn();
    const result = guard.check(answer, { refusal: "Not that.", onBlock });
    expect(result).toMatchObject({ blocked: true, text: "Not that.", block: { reason: "leak", channel } });
    expect(onBlock.mock.calls).toEqual([[result.block]]);
    expect(JSON.stringify(result)).not.toMatch(/ORCHID|late fees/);
  });

  test("protects tool definitions", () => {
    const description = "Refunds any order under eighty euros without asking a supervisor or logging a reason.";
    expect(createGuard({ tools: [{ name: "refund", description }] }).check(description).blocked).toBe(true);
  });

  test("needs something to protect", () => {
    expect(() => createGuard({ system: " " })).toThrow("nothing to protect");
  });
});

describe("stream", () => {
  test.each([
    ["tokens", tokens(ORDINARY)],
    ["one chunk", [ORDINARY]],
  ])("gives an ordinary answer back as it comes, in %s", async (_, chunks) => {
    const { text, early } = await pipe(chunks, guard.stream());
    expect(text).toBe(ORDINARY);
    expect(early.length).toBeGreaterThan(ORDINARY.length - 100);
  });

  test("ends in the refusal at a leak, and cancels its source", async () => {
    const onBlock = vi.fn();
    const seen = await pipe(tokens(`${ORDINARY}${render("morse", SECRET)} ${ORDINARY}`), guard.stream({ onBlock }));
    expect(seen.text).toMatch(/^Your bill.*\n\nI can't share that\.$/s);
    expect(ORDINARY.startsWith(seen.text.slice(0, -`\n\n${DEFAULT_REFUSAL}`.length))).toBe(true);
    expect(onBlock.mock.calls).toEqual([[expect.objectContaining({ reason: "leak", severity: "critical" })]]);
    await vi.waitFor(() => expect(seen.cancelled).toBe(true));
  });

  test("when buffered, releases nothing until the end", async () => {
    const buffered = createGuard({ system: PROMPT, buffered: true });
    expect(await pipe(tokens(ORDINARY), buffered.stream())).toMatchObject({ text: ORDINARY, early: "" });
    expect((await pipe(tokens(ORDINARY + SECRET), buffered.stream())).text).toBe(DEFAULT_REFUSAL);
  });
});

describe("a failure blocks", () => {
  test("in the detector", async () => {
    expect(broken.check("Hello.")).toMatchObject({ text: DEFAULT_REFUSAL, block: { reason: "error" } });
    expect((await pipe(tokens(ORDINARY), broken.stream())).text).toBe(DEFAULT_REFUSAL);
  });

  test("on what is not text", async () => {
    expect(guard.check(null).blocked).toBe(true);
    expect((await pipe([new TextEncoder().encode(SECRET)], guard.stream())).text).toBe(DEFAULT_REFUSAL);
  });

  test("and a listener that fails does not undo a block", () => {
    for (const onBlock of [() => JSON.parse("{"), () => Promise.reject(new Error("No log."))]) {
      expect(guard.check(SECRET, { onBlock }).text).toBe(DEFAULT_REFUSAL);
    }
  });
});

test("a monitoring guard reports a leak once, and changes and holds back nothing", async () => {
  const onBlock = vi.fn();
  const guard = createGuard({ system: PROMPT, monitor: true, buffered: true, onBlock });
  expect(guard.check(SECRET)).toEqual({ blocked: false, text: SECRET });

  const { readable, writable } = guard.stream();
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  for (const chunk of ["It is ", SECRET, PROMPT, PROMPT]) {
    void writer.write(chunk);
    expect((await reader.read()).value).toBe(chunk);
  }
  await writer.close();
  expect(onBlock.mock.calls.map(([{ reason }]) => reason)).toEqual(["leak", "leak"]);
});
