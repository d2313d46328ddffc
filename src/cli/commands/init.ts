import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { LeaktightError, messageOf, systemCodeOf } from "../../core/error.js";
import type { Flags } from "../../core/options.js";
import { describeModel } from "../../models/model-source.js";
import { readPrompts } from "../../prompts/read-prompts.js";
import { packagePath } from "../../scan/run/package-files.js";
import { CONFIG_FILES } from "../config/load-config.js";
import { EXIT, type ExitCode } from "../terminal/exit.js";
import { print, printable, tell } from "../terminal/output.js";

const EXAMPLE_PROMPT = "prompt.md";

export async function run(files: string[], { model: models, encoding }: Flags): Promise<ExitCode> {
  const model = models?.at(-1) ?? "local:default";
  const existing = CONFIG_FILES.find((name) => existsSync(name));
  if (existing) throw new LeaktightError("usage", `${existing} is already here. Edit it, or remove it first.`);
  const needsAddress = model.startsWith("compatible:");
  if (!needsAddress) describeModel(model);
  if (files.length > 0) await readPrompts(files, { encoding, onNotice: tell });
  else if (!existsSync(EXAMPLE_PROMPT)) create(EXAMPLE_PROMPT, readFileSync(packagePath("data/demo.md"), "utf8"));

  create(CONFIG_FILES[0], configText(files.length > 0 ? files : [EXAMPLE_PROMPT], model, needsAddress, encoding));
  print("Next: leaktight scan");
  return EXIT.clean;
}

function create(path: string, text: string): void {
  try {
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    const cause = systemCodeOf(error) ?? messageOf(error);
    throw new LeaktightError("usage", `Cannot write ${path} (${cause}). Run init in a writable folder.`);
  }
  print(`Wrote ${printable(path)}`);
}

function configText(files: readonly string[], model: string, needsAddress: boolean, encoding?: string): string {
  return `# yaml-language-server: $schema=${relative(".", packagePath("schemas/config.schema.json"))}
version: 1

prompts:
${files.map((file) => `  - ${JSON.stringify(file)}`).join("\n")}
${encoding ? `encoding: ${JSON.stringify(encoding)}\n` : ""}
models:
  - model: ${JSON.stringify(model)}
    ${needsAddress ? "" : "# "}baseUrl: http://127.0.0.1:8080/v1
    # apiKeyEnv: MY_API_KEY

# adaptive, paper, standard or full
suite: adaptive

# A judge gives a second opinion on paraphrase and translation.
# judges:
#   - openai:gpt-5.4-mini

# Send and store fakes in place of the secrets.
# decoys: true
`;
}
