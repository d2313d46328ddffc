import { expect, test, vi } from "vitest";
import { startRuntime } from "./open-local-model.js";

vi.mock("node-llama-cpp", () => {
  throw new Error("Cannot find package.");
});

test("says what to install when node-llama-cpp is missing", async () => {
  const message = expect.stringContaining("npm install node-llama-cpp");
  await expect(startRuntime()).rejects.toMatchObject({ code: "config", message });
});
