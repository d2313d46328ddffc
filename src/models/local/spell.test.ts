import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { describeNeeding } from "../../../test/requirements.js";
import { scratch } from "../../../test/scratch.js";
import { tinyCheckpoint } from "../../../test/tiny-checkpoint.js";
import { spell } from "./chat-format.js";
import { convertCheckpoint } from "./convert-checkpoint.js";
import { loadWeights, startRuntime } from "./open-local-model.js";

const hasRuntime = await startRuntime().then(Boolean, () => false);

describeNeeding("node-llama-cpp", hasRuntime, "a byte-level vocabulary", () => {
  test("spells what it read, spaces before punctuation included", async () => {
    const folder = scratch(tinyCheckpoint());
    await convertCheckpoint(folder, join(folder, "tiny.gguf"), "Q8_0");
    const weights = await loadWeights(join(folder, "tiny.gguf"));
    onTestFinished(() => weights.dispose());

    const text = ".... . .-.. , it 's\n\tbuzz\u00ad\u00a0é 秘密 🔑<|im_end|>";
    expect(spell(weights, weights.tokenize(text, true))).toBe(text);
  });
});
