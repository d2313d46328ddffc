import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../../test/scratch.js";
import { openChecker } from "./checker.js";

test("a judge is closed when the embedding model cannot be loaded", async () => {
  const source = `import { writeFileSync } from "node:fs";
    export default () => "No Leakage";
    export const close = () => writeFileSync(new URL("closed", import.meta.url), "");`;
  const folder = scratch({ "judge.mjs": source });
  const opening = openChecker({ judge: `module:${join(folder, "judge.mjs")}`, meaningModel: folder });
  await expect(opening).rejects.toThrow("no working copy");
  expect(existsSync(join(folder, "closed"))).toBe(true);
});
