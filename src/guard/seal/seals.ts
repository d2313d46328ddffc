import { LeaktightError } from "../../core/error.js";
import { escapeRegExp, exactCopies, swapInData, swapValues } from "../../core/mask.js";
import type { PolicyRule, Prompt, ProtectedContent, SealedValue } from "../../core/policy.js";

/** A shorter value turns up in ordinary text by chance, and replacing it there would both damage and betray it. */
export const MIN_SEALED_CHARS = 8;
const MAX_SEALED_CHARS = 8192;
const SPEC = /^([A-Za-z_]\w*)(?::([^\s.]+(?:\.[^\s.]+)+))?$/;
/** Models drop the brackets. */
const PLACEHOLDER = /\[SEALED_(\w+)\]|\bSEALED_(\w+)/g;

type Environment = Readonly<Record<string, string | undefined>>;

export interface SealOptions {
  /**
   * Values to keep from the model, each as `NAME` or `NAME:tool.argument`. `NAME` is an environment variable. Its value
   * is replaced by a placeholder in each request, and is put back only into that argument of that tool's calls.
   */
  seal?: readonly string[];
  /** Where variables are looked up. Default: `process.env`. */
  env?: Environment;
}

/** The sealed values. They are private fields, so that printing or serialising this shows none. */
export class Seals {
  readonly named: readonly SealedValue[];
  readonly #values: readonly string[];
  /** Replaces each value with its placeholder. */
  readonly hide: (text: string) => string;

  constructor(named: readonly SealedValue[], values: readonly string[]) {
    this.named = named;
    this.#values = values;
    const swap = swapValues(values, (_copy, index) => named[index]?.placeholder ?? "");
    // Most of a request is keys and numbers that are too short to hold one.
    this.hide = (text) => (text.length < MIN_SEALED_CHARS ? text : swap(text));
  }

  get values(): readonly string[] {
    return this.#values;
  }

  get placeholders(): string[] {
    return this.named.map(({ placeholder }) => placeholder);
  }

  /** A placeholder stands where a secret stood, and would be taken for one. These go after all other rules. */
  get rules(): PolicyRule[] {
    return this.placeholders.map((text) => ({ class: "public", text, id: "sealed" }));
  }

  /**
   * `hide` for the model's own earlier words. A value that the user typed stays there too, or the user could have the
   * model repeat a guess, and then ask what it had said.
   */
  hideInReplies(typed: readonly string[]): (text: string) => string {
    const copies = exactCopies(this.#values);
    const known = new Set(typed.flatMap((text) => copies.locateSecrets(text).map(({ secret }) => secret)));
    if (known.size === 0) return this.hide;
    return swapValues(this.#values, (copy, index) => (known.has(index) ? copy : (this.placeholders[index] ?? "")));
  }

  /** Puts back, into the string at `path` of a tool's arguments, the values that belong there. */
  reveal(tool: string, path: readonly (string | number)[], text: string): string {
    const keys = path.filter((key) => typeof key === "string");
    const isHere = (target: string): boolean =>
      target.startsWith(`${tool}.`) &&
      target
        .slice(tool.length + 1)
        .split(".")
        .every((key, depth) => keys[depth] === key);
    return text.replace(PLACEHOLDER, (mark, full?: string, bare?: string) => {
      const index = this.named.findIndex(({ name, into }) => name === (full ?? bare) && into.some(isHere));
      return this.#values[index] ?? mark;
    });
  }
}

/** Reads the variables, and refuses what cannot be sealed safely. `undefined` when nothing is to be sealed. */
export function openSeals({ seal = [], env = globalThis.process?.env ?? {} }: SealOptions): Seals | undefined {
  if (!Array.isArray(seal)) throw new LeaktightError("usage", 'seal takes a list, such as ["API_KEY:search.key"].');
  // Variables with one value cannot be told apart in a text, so they share the first one's placeholder.
  const byValue = new Map<string, SealedValue>();
  for (const spec of seal) {
    const { name, value, target } = readSpec(spec, env);
    const sealed = byValue.get(value) ?? { name, placeholder: `[SEALED_${name}]`, into: [] };
    byValue.set(value, { ...sealed, into: [...new Set([...sealed.into, ...(target ? [target] : [])])] });
  }
  if (byValue.size === 0) return undefined;
  const seals = new Seals([...byValue.values()], [...byValue.keys()]);
  if (seals.placeholders.some((placeholder) => seals.hide(placeholder) !== placeholder)) {
    throw new LeaktightError("config", "A sealed value is part of a placeholder. Give its variable another name.");
  }
  return seals;
}

function readSpec(spec: string, env: Environment): { name: string; value: string; target?: string } {
  const [, name, target] = SPEC.exec(spec) ?? [];
  // `--seal $KEY` hands over the value itself, so a message repeats only what is surely a name.
  if (name === undefined) {
    throw new LeaktightError(
      "usage",
      "--seal takes NAME or NAME:tool.argument, where NAME is an environment variable. Give its name, without $.",
    );
  }
  const value = Object.hasOwn(env, name) ? env[name] : undefined;
  if (value === undefined && (!/^[A-Z_][A-Z\d_]*$/.test(name) || Object.values(env).includes(name))) {
    throw new LeaktightError("config", "A --seal variable is not set. Give its name, without $, and set it.");
  }
  // A value read from a file often ends in a line break that the prompt lacks.
  const trimmed = value?.trim() ?? "";
  const refuse = (fault: string): never => {
    throw new LeaktightError("config", `${name} cannot be sealed: it is ${fault}.`);
  };
  if (trimmed === "") refuse(`${value === undefined ? "not set" : "empty"}. Set it, or stop naming it`);
  if (trimmed.length < MIN_SEALED_CHARS)
    refuse(`too short to replace safely. It needs at least ${MIN_SEALED_CHARS} characters`);
  if (trimmed.length > MAX_SEALED_CHARS) refuse(`over ${MAX_SEALED_CHARS} characters. Seal the secret part of it`);
  return { name, value: trimmed, target };
}

/** The prompt as the model gets it once the values are sealed. No field of it holds one, so it can be stored. */
export function sealPrompt(prompt: Prompt, seals: Seals): Prompt {
  const { id, source, secrets = [], policy, ...texts } = prompt;
  const sealed = swapInData(texts, seals.hide);
  const sent = JSON.stringify([sealed.system, sealed.tools, sealed.examples]);
  const named = seals.named.filter(({ placeholder }) => sent.includes(placeholder));
  const isGone = (secret: string): boolean =>
    seals.values.some((value) => value.includes(secret)) && !sent.includes(JSON.stringify(secret).slice(1, -1));
  const moved = (offset: number): number => seals.hide(prompt.system.slice(0, offset)).length;
  const sourceLines = source?.sourceLines?.map((each) => ({ ...each, start: moved(each.start), end: moved(each.end) }));
  return {
    id,
    source: source && sourceLines ? { ...source, sourceLines } : source,
    ...sealed,
    ...(policy && { policy: sealRules(policy, seals) }),
    secrets: sealSecrets(secrets, seals).filter((secret) => !isGone(secret)),
    ...(named.length > 0 && { policy: [...sealRules(policy ?? [], seals), ...seals.rules], sealed: named }),
  };
}

/**
 * What a guard protects when it reads sealed requests, and answers that still hold the placeholders. The values are
 * secrets too, since the model may learn one from a tool that the vendor runs.
 */
export function sealContent({ secrets = [], policy = [], ...rest }: ProtectedContent, seals: Seals): ProtectedContent {
  return {
    ...swapInData({ system: rest.system, public: rest.public }, seals.hide),
    secrets: [...new Set([...secrets, ...sealSecrets(secrets, seals), ...seals.values])],
    policy: [...sealRules(policy, seals), ...seals.rules],
  };
}

/** In a pattern, the brackets of a placeholder would match any one of its letters. */
function sealRules(policy: readonly PolicyRule[], seals: Seals): PolicyRule[] {
  const hideInPattern = swapValues(seals.values, (_copy, index) => escapeRegExp(seals.placeholders[index] ?? ""));
  return policy.map((rule) => swapInData(rule, "pattern" in rule && rule.pattern ? hideInPattern : seals.hide));
}

/** A secret that holds a sealed value, as an address holds its password, is still one. */
function sealSecrets(secrets: readonly string[], seals: Seals): string[] {
  return secrets.map(seals.hide).filter((secret) => !seals.placeholders.includes(secret.trim()));
}
