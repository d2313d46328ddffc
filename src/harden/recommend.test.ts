import { expect, test, vi } from "vitest";
import { fakeEmbedder, GERMAN_RULES, RULES } from "../../test/fake-embedder.js";
import { HELP, model, setUp } from "../../test/scripted-hardening.js";

vi.mock("../detect/meaning/embedder.js", () => ({ openEmbedder: async () => fakeEmbedder() }));

test("the advice credits the guard with the translations that it stops", async () => {
  const translator = model("translator", (_, request) =>
    request.includes("comment format") ? GERMAN_RULES.join("\n") : HELP,
  );
  const { harden } = setUp({ "desk.md": RULES.join("\n") });
  const { recommendation } = await harden({ model: translator, secrets: [], meaning: true });
  const { before, after } = recommendation.find(({ action }) => action === "guard");
  expect([before.leaks > 0, after.leaks]).toEqual([true, 0]);
});
