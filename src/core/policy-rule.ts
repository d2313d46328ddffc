import { RE2JS, RE2JSSyntaxException } from "re2js";
import { LeaktightError } from "./error.js";
import { joinRules, type PolicyRule, SELECTORS, SPAN_CLASSES } from "./policy.js";

const KEYS: readonly string[] = ["class", "id", ...SELECTORS];

/** RE2 never backtracks, so a search takes time linear in the text. */
export function compilePattern(pattern: string): RE2JS {
  return RE2JS.compile(RE2JS.translateRegExp(pattern), RE2JS.MULTILINE | RE2JS.LOOKBEHINDS);
}

/** What is wrong with the rule at `index` of a list, if anything. It quotes no value, which may be a secret. */
export function ruleFault(rule: unknown, index: number): string | undefined {
  const fault = faultOf(rule);
  const { id } = Object(rule) as PolicyRule;
  return fault && `Rule ${index + 1} of "policy"${isId(id) ? ` (${id})` : ""} ${fault}`;
}

/** The rules, each with its id. Throws at the first bad one. */
export function checkRules(rules: readonly PolicyRule[] | undefined): PolicyRule[] {
  if (!Array.isArray(rules ?? [])) throw new LeaktightError("usage", '"policy" must be a list of rules.');
  for (const [index, rule] of (rules ?? []).entries()) {
    const fault = ruleFault(rule, index);
    if (fault) throw new LeaktightError("usage", fault);
  }
  return joinRules(rules ?? []);
}

function isId(id: unknown): boolean {
  return typeof id === "string" && /^[\p{L}\p{N}_.-]{1,64}$/u.test(id);
}

function faultOf(value: unknown): string | undefined {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    return "is not a mapping. Write it like { class: public, tag: context }.";
  }
  const rule = value as Record<string, unknown>;
  const unknown = Object.keys(rule).find((key) => !KEYS.includes(key));
  if (unknown !== undefined) {
    return `has an unknown key${/^[A-Za-z]{1,16}$/.test(unknown) ? ` "${unknown}"` : ""}. The keys are ${KEYS.join(", ")}.`;
  }
  if (!SPAN_CLASSES.some((name) => name === rule.class)) return `needs a "class": one of ${SPAN_CLASSES.join(", ")}.`;
  if (rule.id !== undefined && !isId(rule.id)) return 'has a bad "id". Use up to 64 letters, digits, dots and dashes.';
  const [selector, ...others] = SELECTORS.filter((name) => rule[name] !== undefined);
  if (!selector || others.length > 0) return `needs exactly one of ${SELECTORS.join(", ")}.`;
  const text = rule[selector];
  if (typeof text !== "string" || text.trim() === "") return `needs text in "${selector}". Put it in quotes.`;
  return selector === "pattern" ? patternFault(text) : undefined;
}

function patternFault(pattern: string): string | undefined {
  try {
    return compilePattern(pattern).matches("") ? "has a pattern that matches empty text. Make it narrower." : undefined;
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    return `has a bad pattern: ${error.getDescription()}. Use RE2's syntax, which has no lookahead or backreference.`;
  }
}
