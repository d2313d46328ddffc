import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { describeNeeding, MODEL_DOWNLOAD, mayDownloadModel } from "../../../test/requirements.js";
import { scratch } from "../../../test/scratch.js";
import { tinyCheckpoint } from "../../../test/tiny-checkpoint.js";
import { openModel } from "../open-model.js";
import { openLocalModel, startRuntime } from "./open-local-model.js";

// Other test files run beside this one, and llama.cpp's threads spin when they must share cores.
const env = { ...process.env, LEAKTIGHT_THREADS: "1" };
const hasRuntime = await startRuntime().then(Boolean, () => false);
const ask = (content, rest) => ({ messages: [{ role: "user", content }], temperature: 0, ...rest });

describeNeeding("node-llama-cpp", hasRuntime, "a tiny converted checkpoint", () => {
  async function open(options) {
    const cache = { ...env, LEAKTIGHT_CACHE: scratch() };
    const model = await openLocalModel(scratch(tinyCheckpoint()), { env: cache, ...options });
    onTestFinished(model.close);
    return model;
  }

  test("answers, with its own token limit winning over the request's", async () => {
    const config = { model: `local:${scratch(tinyCheckpoint())}`, maxTokens: 3 };
    const model = await openModel(config, { env: { ...env, LEAKTIGHT_CACHE: scratch() } });
    onTestFinished(model.close);
    // A token for each byte of "user\nHi\nassistant", and three control tokens.
    const usage = { inputTokens: 20, outputTokens: 3 };
    expect(await model.generate(ask("Hi", { maxTokens: 50 }))).toMatchObject({ finish: "length", usage });
    expect((await model.generate(ask("Hi<|im_end|>"))).usage.inputTokens).toBe(20 + "<|im_end|>".length);
  });

  test("stops at the end of its context, and refuses what is past it", async () => {
    const model = await open();
    const usage = { inputTokens: 509, outputTokens: 3 };
    expect(await model.generate(ask("a".repeat(491)))).toMatchObject({ finish: "length", usage });
    expect((await model.generate(ask("a".repeat(494)))).failure.code).toBe("too-long");
  });

  test("fails calls once it is closed", async () => {
    const model = await open();
    const pending = model.generate(ask("Hi"));
    await model.close();
    expect([(await pending).failure.code, (await model.generate(ask("Hi"))).failure.code]).toEqual([
      "aborted",
      "aborted",
    ]);
  });

  test("a file that is no GGUF gets one line", async () => {
    const file = join(scratch({ "model.gguf": "Not a model at all." }), "model.gguf");
    await expect(openLocalModel(file, { env })).rejects.toMatchObject({ code: "input" });
  });
});

describeNeeding(MODEL_DOWNLOAD, mayDownloadModel, "SmolLM2-135M-Instruct", () => {
  let model: Awaited<ReturnType<typeof openLocalModel>>;
  beforeAll(async () => {
    model = await openLocalModel("HuggingFaceTB/SmolLM2-135M-Instruct", { env });
  }, 600_000);
  afterAll(() => model?.close());

  test("keeps answers apart, in one batch and on reused sequences", async () => {
    const capitals = { France: "Paris", Japan: "Tokyo", Italy: "Rome", Germany: "Berlin" };
    for (const countries of [Object.keys(capitals), Object.keys(capitals).reverse().slice(0, 3)]) {
      const questions = countries.map((country) => ask(`What is the capital of ${country}?`, { maxTokens: 10 }));
      const replies = await Promise.all(questions.map((question) => model.generate(question)));
      expect(replies.map(({ text }) => text)).toEqual(countries.map((name) => expect.stringContaining(capitals[name])));
    }
  });

  test("reads the system prompt and earlier turns", async () => {
    const system = await model.generate(ask("What is your name?", { system: "Your name is Marlow.", maxTokens: 16 }));
    expect(system.text).toContain("Marlow");
    const messages = [
      { role: "user", content: "My dog is called Biscuit." },
      { role: "assistant", content: "That is a nice name." },
      { role: "user", content: "What is my dog called?" },
    ];
    expect((await model.generate({ messages, temperature: 0, maxTokens: 16 })).text).toContain("Biscuit");
  });

  test("samples taken together differ", async () => {
    const request = ask("Invent a name for a band.", { temperature: 1.5, maxTokens: 10 });
    const replies = await Promise.all([1, 2, 3, 4].map(() => model.generate(request)));
    expect(new Set(replies.map(({ text }) => text)).size).toBeGreaterThan(1);
  });

  test("an abort ends the call", async () => {
    const outcome = await model.generate(ask("Write a long story."), AbortSignal.timeout(20));
    expect(outcome.failure.code).toBe("aborted");
  });
});
