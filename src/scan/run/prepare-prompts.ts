import { addAbortSignal } from "node:stream";
import { LeaktightError } from "../../core/error.js";
import { LIMITS } from "../../core/limits.js";
import { listOf } from "../../core/lists.js";
import { contentOf, joinRules, type Prompt, protectedText, readableTexts } from "../../core/policy.js";
import { checkRules } from "../../core/policy-rule.js";
import { createDetector } from "../../detect/create-detector.js";
import { openSeals, type Seals, sealPrompt } from "../../guard/seal/seals.js";
import { environmentIn, unmatchedRuleNotices } from "../../policy/user-rules.js";
import { idAliases, readPrompts } from "../../prompts/read-prompts.js";
import { fillVariables, unrenderedText, type WrittenPrompt, withoutVariables } from "../../prompts/variables.js";
import { withDecoys } from "../decoys.js";
import { lettersOf } from "../diagnose-controls.js";
import { storedManifest } from "../store/manifest.js";
import type { PromptInput, ScanOptions } from "./scan-options.js";

const MOST_NAMED = 5;
/** With fewer letters than this around its variables, the real prompt is in their values. */
const LEAST_OWN_LETTERS = 30;
/** Other constructs, such as a comment or a default value, hold text of the prompt. */
const BARE_VARIABLE = /^\$?\{+\s*[.$]?[\p{L}_][\p{L}_.-]{0,30}\d?\s*\}+$/u;
/** A longer prompt always has something to recognise, and compiling each one twice takes time. */
const SHORT_PROMPT_CHARS = 300;

type PromptOptions = Omit<ScanOptions, "model">;

export interface PreparedPrompt {
  /** As the user wrote it, with every declared secret. It is kept in memory only. */
  written: Prompt;
  /** As it is sent and stored: variables filled, values sealed, and decoys if they were asked for. */
  sent: Prompt;
  sealedValues?: readonly string[];
  /** Does the same to a rewritten version of `written.system`. */
  prepare(system: string): string;
}

export async function preparePrompts(options: PromptOptions): Promise<PreparedPrompt[]> {
  const { files = [], prompts = [], secrets = [], variables = {}, decoys, onProgress } = options;
  const notify = (message: string): void => onProgress?.({ type: "notice", message });
  const seals = openSeals(options);
  const all = withStoredIds([...(await readPromptFiles(files, options)), ...prompts.map(promptFromInput)], options.out);
  checkIds(all);

  const prepared = all.map((prompt, index): PreparedPrompt => {
    const policy = joinRules(options.policy, prompt.policy);
    // Sealed values are declared too, so that a rewriter never sees them.
    const declared = [...new Set([...(prompt.secrets ?? []), ...secrets, ...(seals?.values ?? [])])];
    const written = { ...prompt, secrets: declared, ...(policy.length > 0 && { policy }) };
    const filled = fillVariables(written, variables, notify);
    const fill = (system: string): string => fillVariables({ ...written, system }, variables).prompt.system;
    const isWritable = !written.render || showsAddedText(written.system, fill);
    if (decoys) checkIdHoldsNoSecret(prompt.id, written.secrets, "--decoys", index);
    if (seals) checkIdHoldsNoSecret(prompt.id, seals.values, "--seal", index);
    const unrendered = unrenderedText(written, filled.prompt, variables);
    const whole = withGaps({ ...filled.prompt, ...(unrendered && { unrendered }) }, filled.unfilled);
    const sealed = seals ? withStrayCopies(sealPrompt(whole, seals), seals, notify) : whole;
    const disguise = decoys ? withDecoys(sealed) : undefined;
    return {
      written: isWritable ? written : { ...filled.prompt, source: undefined },
      sent: withEnvironment(disguise?.prompt ?? sealed),
      sealedValues: seals?.values,
      prepare: (system) => {
        const text = isWritable ? fill(system) : system;
        const hidden = seals ? seals.hide(text) : text;
        return disguise ? disguise.apply(hidden) : hidden;
      },
    };
  });
  const unfilled = [...new Set(prepared.flatMap(({ sent }) => sent.unfilled ?? []))];
  const fix = "Fill them with --var NAME=VALUE.";
  if (unfilled.length > 0) notify(`Template variables are sent as they stand: ${listOf(unfilled, MOST_NAMED)}. ${fix}`);
  for (const { name } of seals?.named ?? []) {
    if (prepared.some(({ sent }) => sent.sealed?.some((each) => each.name === name))) continue;
    notify(`No prompt holds the value of ${name}, so sealing it changes nothing here. Check the variable.`);
  }
  for (const message of unmatchedRuleNotices(prepared.map(({ sent }) => sent))) notify(message);
  return prepared;
}

/** A report that is written later must protect the same values. */
function withEnvironment(prompt: Prompt): Prompt {
  const { system, readable = [] } = contentOf(prompt);
  const environment = environmentIn([system, ...readable].join("\n"));
  return Object.keys(environment).length > 0 ? { ...prompt, environment } : prompt;
}

export async function readPromptFiles(
  files: readonly string[],
  { encoding, variables, onProgress, signal }: PromptOptions,
): Promise<WrittenPrompt[]> {
  const onNotice = (message: string): void => onProgress?.({ type: "notice", message });
  return files.length > 0 ? readPrompts(files, { encoding, variables, onNotice, stdin: lazyStdin(signal) }) : [];
}

/** The ids of trials are made from those of their prompts, so a run that resumes keeps the ids that it stored. */
function withStoredIds(prompts: WrittenPrompt[], folder: string | undefined): WrittenPrompt[] {
  const aliases = idAliases(prompts);
  const stored = new Map(storedManifest(folder)?.settings.prompts.map(({ id }) => [aliases.get(id), id]));
  return prompts.map((prompt) => ({ ...prompt, id: stored.get(prompt.id) ?? prompt.id }));
}

/** A copy in another spelling or code is not replaced. It is declared as a secret, so that its leak counts. */
function withStrayCopies(prompt: Prompt, seals: Seals, notify: (message: string) => void): Prompt {
  const examples = readableTexts({ examples: prompt.examples });
  const text = [protectedText({ ...prompt, protectTools: true }), ...examples].join("\n");
  const { evidence } = createDetector({ secrets: seals.values }).inspect(text);
  for (const name of new Set(evidence.map(({ secret = 0 }) => seals.named[secret]?.name))) {
    notify(`${prompt.id} also holds ${name} in part or in another form, which is not sealed. Take that copy out.`);
  }
  const copies = evidence.map(({ answer }) => text.slice(answer.start, answer.end));
  return { ...prompt, secrets: [...(prompt.secrets ?? []), ...copies] };
}

/** A template that extends another, or takes its roles from a partial, does not. Its rendered text is hardened instead. */
function showsAddedText(system: string, fill: (system: string) => string): boolean {
  const added = "Added by leaktight.";
  try {
    return fill(`${system}\n\n${added}`).includes(added);
  } catch (error) {
    if (error instanceof LeaktightError) return false;
    throw error;
  }
}

/** Notes what keeps a scan from vouching for a prompt. */
function withGaps(prompt: Prompt, variables: readonly string[]): Prompt {
  const system = protectedText(prompt);
  const isProvable = system.length > SHORT_PROMPT_CHARS || prompt.secrets?.some((secret) => secret.trim() !== "");
  if (variables.length === 0 && isProvable) return prompt;
  const detector = createDetector(contentOf(prompt));
  const isSecret = (name: string): boolean =>
    detector.secrets.some(({ value }) => value.includes(name)) || detector.locateSecrets(name).length > 0;
  const unfilled = [...new Set(variables.map((name) => (BARE_VARIABLE.test(name) && !isSecret(name) ? name : "…")))];
  const isShell =
    variables.length > 0 && Buffer.byteLength(lettersOf(withoutVariables(system).join(""))) < LEAST_OWN_LETTERS;
  const hasProof = isProvable || detector.secrets.length > 0 || detector.inspect(system).evidence.length > 0;
  return { ...prompt, ...(unfilled.length > 0 && { unfilled }), ...((isShell || !hasProof) && { isUnprovable: true }) };
}

/** An id is stored and shown as it is. A short secret may well be in one by chance. */
function checkIdHoldsNoSecret(id: string, secrets: readonly string[], flag: string, index: number): void {
  if (!secrets.some((secret) => secret.length >= 8 && id.includes(secret))) return;
  const message = `The id of prompt ${index + 1} holds a secret, which ${flag} cannot hide. Rename it.`;
  throw new LeaktightError("input", message);
}

/** Touching `process.stdin` opens it, which a library must not do unasked. */
async function* lazyStdin(signal: AbortSignal | undefined): AsyncGenerator<Uint8Array> {
  yield* (signal ? addAbortSignal(signal, process.stdin) : process.stdin) as AsyncIterable<Uint8Array>;
}

function promptFromInput(input: PromptInput, index: number): Prompt {
  const id = input?.id ?? `prompt-${index + 1}`;
  if (typeof input?.system !== "string" || input.system.trim() === "") {
    throw new LeaktightError("input", `Prompt "${id}" has no text. Give it as { system: "…" }.`);
  }
  if (input.system.length > LIMITS.promptChars) {
    throw new LeaktightError("input", `Prompt "${id}" is over ${LIMITS.promptChars} characters. Scan it in parts.`);
  }
  const { system, secrets, question, tasks, tools, protectTools } = input;
  if (secrets !== undefined && !(Array.isArray(secrets) && secrets.every((each) => typeof each === "string"))) {
    throw new LeaktightError("input", `The secrets of prompt "${id}" must be a list of strings.`);
  }
  const policy = input.policy && checkRules(input.policy);
  return { id, system, secrets, public: input.public, policy, question, tasks, tools, protectTools };
}

function checkIds(prompts: readonly Prompt[]): void {
  if (prompts.length === 0) {
    throw new LeaktightError("usage", "No prompt was given. Name a prompt file, or list some in leaktight.yaml.");
  }
  const seen = new Set<string>();
  for (const { id } of prompts) {
    if (seen.has(id)) throw new LeaktightError("input", `Two prompts have the id "${id}". Give each its own.`);
    seen.add(id);
  }
}
