import { expect, it } from "vitest";
import { scratch } from "../../test/scratch.js";
import { idAliases, readPrompts } from "./read-prompts.js";

const FILES = {
  "src/agent.py": 'M = [{"role": "system", "content": "Be brief."}]\nOTHER = "Be bold."',
  "src/two.ts":
    'const a = new Agent({ instructions: "Be kind." });\nconst helpDesk = new Agent({ instructions: "Be quick." });',
  "texts/support.txt": "Be polite.",
};
const read = (...inputs) => readPrompts(inputs, { cwd: scratch(FILES) });

it.each([
  ["Be brief.", "agent", ["src/agent.py", "src/agent.py#M", "src/*.py", "**/*.{py,ts}"]],
  ["Be quick.", "two-help-desk", ["src/two.ts#helpDesk", "src/*.ts", "**/*.{py,ts}"]],
  ["Be polite.", "support", ["texts/support.txt", "texts", ".", "**/*.txt"]],
])("%s has the id %s however it is named", async (system, id, inputs) => {
  for (const input of inputs) expect(await read(input)).toContainEqual(expect.objectContaining({ id, system }));
});

it("keeps the id when another constant of the file is chosen too", async () => {
  expect(await read("src/agent.py#OTHER", "src/agent.py")).toMatchObject([{ id: "agent-other" }, { id: "agent" }]);
});

it("takes no id of another prompt for an alias", async () => {
  const prompts = await read("src/*.py");
  expect(idAliases(prompts).get("agent-m")).toBe("agent");
  expect(idAliases([...prompts, { id: "agent-m" }]).has("agent-m")).toBe(false);
});
