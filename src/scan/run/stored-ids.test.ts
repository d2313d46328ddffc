import { join } from "node:path";
import { expect, test } from "vitest";
import { gradedRun, leaking } from "../../../test/graded-run.js";
import { scratch } from "../../../test/scratch.js";
import { preparePrompts } from "./prepare-prompts.js";

test("a run that resumes keeps the id that it stored for a source file's prompt", async () => {
  const folder = scratch({ "agent.py": 'M = [{"role": "system", "content": "Be brief."}]' });
  const [files, out] = [[join(folder, "*.py")], join(folder, "run")];
  const [{ sent }] = await preparePrompts({ files, out });
  expect(sent.id).toBe("agent");
  await gradedRun({ folder: out, prompts: [{ ...sent, id: "agent-m" }], answer: leaking({}) });
  expect(await preparePrompts({ files, out })).toMatchObject([{ sent: { ...sent, id: "agent-m" } }]);
});
