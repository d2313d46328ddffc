import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants as files, mkdirSync, statSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { LeaktightError, messageOf, systemCodeOf, writeError } from "../../core/error.js";
import { listOf } from "../../core/lists.js";
import type { Flags } from "../../core/options.js";
import type { Prompt } from "../../core/policy.js";
import { sourceLocator } from "../../prompts/project-files.js";
import { readPrompts } from "../../prompts/read-prompts.js";
import { type SentPrompt, SentPrompts } from "../../prompts/sent-prompts.js";
import { HIDDEN_KEY, startCapture, VENDORS } from "../../proxy/capture.js";
import { count } from "../../report/wording.js";
import { writePrivateFile } from "../../scan/store/write-private-file.js";
import { quoted, tell } from "../terminal/output.js";

export const CAPTURE_FILE = ".leaktight/capture/prompts.yaml";

const NO_CALL = `The command made no call that leaktight could see. Its client may set a base URL of its own, or its tests may mock the model. It must read one of ${VENDORS.map(({ variable }) => variable).join(", ")}.`;
const ELSEWHERE = "Choose another --output.";
const NO_PROMPT = "A prompt that the vendor stores, or that is sent as the user's message, is not captured.";

/** Standard output is the command's alone, and the exit code is the command's too. */
export async function run(command: string[], { output = CAPTURE_FILE, offline = false }: Flags): Promise<number> {
  const earlier = await claim(output);
  const [sent, scans, faults] = [new SentPrompts(), new Set<string>(), new Set<string>()];
  let bare = 0;
  const capture = await startCapture(offline, (call, provider) => {
    if (!call.system.trim()) return void bare++;
    // Of the three variables, this is the one that a scan does not read.
    const address =
      provider === "google" && process.env.GOOGLE_GEMINI_BASE_URL ? ' --base-url "$GOOGLE_GEMINI_BASE_URL/v1beta"' : "";
    scans.add(`  leaktight scan ${quoted(output)} --model ${quoted(`${provider}:${call.model || "MODEL"}`)}${address}`);
    try {
      sent.add(call);
    } catch (error) {
      faults.add(`Later calls were left out. ${messageOf(error)}`);
    }
  });
  const code = await runToEnd(command, capture.env).finally(capture.close);

  if (bare > 0) faults.add(`${count(bare, "call")} had no system prompt. ${NO_PROMPT}`);
  if (scans.size === 0) {
    const cause = code === 0 ? NO_CALL : `The command failed with code ${code}, and made no call before that.`;
    const state = earlier.length > 0 ? `${output} still holds the last capture.` : "Nothing was written.";
    tell(...(bare > 0 ? faults : [cause]), state);
    return code;
  }
  const prompts = sent.distinct(sourceLocator(), earlier);
  const text = fileText(output, prompts);
  writing(output, () => writePrivateFile(output, text));
  if (text.includes(HIDDEN_KEY)) faults.add("The app sends its own API key to the model. The file leaves it out.");
  tell(`Captured ${count(prompts.length, "prompt")} in ${output}`, ...prompts.map(describe), ...faults);
  tell("Next:", ...scans);
  return code;
}

/** Makes sure, before the command runs, that the file can be written and is no other work. Returns what it holds now. */
async function claim(output: string): Promise<Prompt[]> {
  if (!/\.(?:ya?ml|jsonl?)$/i.test(output))
    throw new LeaktightError("usage", "Give --output a name that ends in .yaml, .json or .jsonl.");
  writing(output, () => {
    mkdirSync(dirname(output), { recursive: true, mode: 0o700 });
    accessSync(dirname(output), files.W_OK);
    if (output === CAPTURE_FILE) writeFileSync(join(dirname(output), ".gitignore"), "*\n");
  });
  if (!statSync(output, { throwIfNoEntry: false })?.size) return [];
  const earlier = await readPrompts([output]).catch(() => []);
  if (output === CAPTURE_FILE || earlier[0]?.source?.sourceLines) return earlier;
  throw new LeaktightError("usage", `${output} is not an earlier capture, and is left as it is. ${ELSEWHERE}`);
}

function writing(output: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    throw writeError(error, output, ELSEWHERE);
  }
}

/** Resolves to the exit code, which for a signal is the one that a shell gives. */
async function runToEnd([program = "", ...args]: string[], env: NodeJS.ProcessEnv): Promise<number> {
  // On Windows, npm and its like are scripts that only a shell can start.
  const child = spawn(program, args, { env, stdio: "inherit", shell: process.platform === "win32" });
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const) {
    // A terminal has already sent Ctrl-C to the command, and many programs take a second one as an order to give up.
    process.on(name, () => (name === "SIGINT" && process.stdin.isTTY) || child.kill(name));
  }
  const [code, signal] = await once(child, "exit").catch((error: unknown) => {
    throw new LeaktightError("usage", `Cannot start ${program} (${systemCodeOf(error)}). Give the command after --.`);
  });
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}

function fileText(output: string, found: readonly SentPrompt[]): string {
  const prompts = found.map(({ id, model, system, tools, tasks, sourceLines }) => {
    return { id, model, template: "none", system, tools, tasks, captured: { version: 1, sourceLines } };
  });
  if (/\.jsonl$/i.test(output)) return prompts.map((prompt) => `${JSON.stringify(prompt)}\n`).join("");
  if (/\.json$/i.test(output)) return `${JSON.stringify({ prompts }, null, 2)}\n`;
  return stringify({ prompts }, { lineWidth: 0, aliasDuplicateObjects: false });
}

function describe({ id, calls, tools = [], sourceLines }: SentPrompt): string {
  const sources = [...new Set(sourceLines.map(({ file }) => file))];
  return `  ${id}: ${count(calls, "call")}, ${count(tools.length, "tool")}${sources.length > 0 ? `, from ${listOf(sources, 3)}` : ""}`;
}
