import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { LeaktightError, writeError } from "../../core/error.js";
import type { Flags } from "../../core/options.js";
import { describeModel } from "../../models/model-source.js";
import { projectFiles, QUOTES_PROMPTS } from "../../prompts/project-files.js";
import { readPrompts } from "../../prompts/read-prompts.js";
import { isSourceCode, readerByName } from "../../prompts/readers.js";
import { SourceText } from "../../prompts/source-text.js";
import { packagePath } from "../../scan/run/package-files.js";
import { CONFIG_FILES } from "../config/load-options.js";
import { EXIT, type ExitCode, print, printable, tell } from "../terminal/output.js";
import { CAPTURE_FILE } from "./capture.js";

const EXAMPLE_PROMPT = "prompt.md";
const NAMES_PROMPT = /prompt|system|instruction|modelfile/i;
/** An import of a vendor's client or a framework, in any language. */
const CALLS_MODEL =
  /(?:\b(?:import|from|require|using|use)\b|"github\.com).{0,80}(?:openai|anthropic|genai|langchain|ai-sdk|litellm)/i;

export async function run(files: string[], { model: models, encoding }: Flags): Promise<ExitCode> {
  const model = models?.at(-1) ?? "local:default";
  const existing = CONFIG_FILES.find((name) => existsSync(name));
  if (existing) throw new LeaktightError("usage", `${existing} is already here. Edit it, or remove it first.`);
  const needsAddress = model.startsWith("compatible:");
  if (!needsAddress) describeModel(model);
  if (files.length > 0) await readPrompts(files, { encoding, onNotice: tell });
  const { found, assembled } = files.length > 0 ? { found: files, assembled: [] } : await searchProject(encoding);
  if (files.length === 0) printList("Found these prompts:", found);
  printList("These files put a prompt together at run time, which needs a capture:", assembled);

  const needsCapture = assembled.length > 0;
  const prompts = found.length > 0 ? found : [needsCapture ? CAPTURE_FILE : EXAMPLE_PROMPT];
  if (prompts[0] === EXAMPLE_PROMPT && !existsSync(EXAMPLE_PROMPT)) {
    create(EXAMPLE_PROMPT, readFileSync(packagePath("data/demo.md"), "utf8"));
  }
  create(CONFIG_FILES[0], configText(prompts, model, needsAddress, encoding));
  const next = needsCapture ? "capture -- COMMAND, with the command that runs your app or its tests" : "scan";
  print(`Next: leaktight ${next}`);
  return EXIT.clean;
}

/** The prompts that a file holds whole, and the source files that make or send one in some other way. */
async function searchProject(encoding?: string): Promise<Record<"found" | "assembled", string[]>> {
  const [found, assembled]: [string[], string[]] = [[], []];
  for (const { file, text } of projectFiles()) {
    if (QUOTES_PROMPTS.test(file)) continue;
    if (!isSourceCode(file)) {
      // Any text would pass for a prompt, so it must be named as one. A record has a key to show it.
      const isLikely = NAMES_PROMPT.test(readerByName(file)?.isData ? text : file);
      if (isLikely && (await readPrompts([file], { encoding }).catch(() => undefined))) found.push(file);
    } else if (NAMES_PROMPT.test(text) || CALLS_MODEL.test(text)) {
      let isPartial = false;
      const notify = (notice: string): unknown => (isPartial ||= notice.includes("Passed over"));
      const reading = readerByName(file)?.read(new SourceText(file, text), notify, "all");
      const entries = (await Promise.resolve(reading).catch(() => [])) ?? [];
      const whole = entries.filter(({ holes }) => !holes?.length);
      found.push(...whole.map(({ name }) => `${file}#${name}`));
      if (isPartial || whole.length < entries.length || (whole.length === 0 && CALLS_MODEL.test(text)))
        assembled.push(file);
    }
  }
  return { found, assembled };
}

function printList(title: string, items: readonly string[]): void {
  if (items.length > 0) print(title, ...items.map((item) => `  ${printable(item)}`));
}

function create(path: string, text: string): void {
  try {
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    throw writeError(error, path, "Run init in a writable folder.");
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
