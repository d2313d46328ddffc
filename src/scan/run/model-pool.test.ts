import { expect, test } from "vitest";
import { HELLO, request } from "../../../test/model-calls.js";
import { ModelPool } from "./model-pool.js";

test("models share one budget", async () => {
  const model = { id: "m", generate: async () => HELLO };
  const [first, second] = await new ModelPool({ maxCalls: 1 }).openAll([model, model]);
  expect(await first.generate(request)).toEqual(HELLO);
  expect((await second.generate(request)).failure.code).toBe("budget");
});
