import { LeaktightError } from "../core/error.js";
import { groupBy } from "../core/lists.js";
import {
  type PolicyRule,
  type Prompt,
  type ProtectedContent,
  protectedText,
  SELECTORS,
  type Span,
} from "../core/policy.js";
import { checkRules, compilePattern } from "../core/policy-rule.js";
import { fold, sourceSpan, stringOf } from "../core/text/fold.js";
import { lazy } from "../core/text/lazy.js";
import { mergeSpans, occurrences, placesOf } from "../core/text/spans.js";
import type { ClassMap } from "./class-map.js";
import { mayBeWord } from "./find-names.js";
import { bareTitle, outlineOf, type Region } from "./outline.js";
import { spansOf } from "./values.js";

/** One search costs at most the pattern's size times the text's length. */
const MOST_PATTERN_STEPS = 2e8;
/** Each match starts a new search, and some patterns, such as `a*b|a`, read the rest of the text every time. */
const MOST_PATTERN_MS = 2000;
/** A line with a letter or a digit, without its bullet. */
const LINE = /(?<=^[\s*•#-]{0,32})(?=[^\s*•#-])(?=.*[\p{L}\p{N}]).*\S/gmu;

/** One of the user's rules, and the places that it selects. A section or tag also has a `body`. */
interface Selection {
  rule: PolicyRule & { id: string };
  places: readonly (Span & { body?: Span })[];
}

export interface Ruling {
  /** The values that rules of class `secret` select, and those of credentials in the environment. */
  secretPlaces: (Span & { rule: string })[];
  /** Whether a `text` or `pattern` rule holds this span exactly, and gives it a class other than `secret`. */
  isOpened(span: Span): boolean;
}

/** Lays the user's rules over the inferred classes, in their order. */
export function applyRules(content: ProtectedContent, outline: readonly Region[], classes: ClassMap): Ruling {
  const text = content.system ?? "";
  const selections = selectionsOf(content, outline);
  // For each character, the number of the last rule that can open a secret there, or close one again.
  const exact = new Uint32Array(selections.length > 0 ? text.length : 0);
  for (const [index, { rule, places }] of selections.entries()) {
    for (const span of places) {
      classes.set(span, rule.class, rule.id);
      if (!span.body || rule.class === "secret") exact.fill(index + 1, span.start, span.end);
    }
  }
  const isOpened = ({ start, end }: Span): boolean => {
    const rule = exact[start] === exact[end - 1] ? selections[(exact[start] ?? 0) - 1]?.rule : undefined;
    return rule !== undefined && rule.class !== "secret" && (rule.text?.includes(text.slice(start, end)) ?? true);
  };
  const variables = Object.entries({ ...environmentIn(text), ...content.environment });
  const named = variables.map(([name, value]) => ({ id: `env-${name}`, spans: placesOf(text, value) }));
  const closed = selections.filter(({ rule }) => rule.class === "secret");
  const secretPlaces = [...closed.map(({ rule, places }) => ({ id: rule.id, spans: valuesIn(text, places) })), ...named]
    .flatMap(({ id, spans }) => spans.map((span) => ({ ...span, rule: id })))
    .filter((span) => !isOpened(span));
  return { secretPlaces, isOpened };
}

/**
 * A notice for each rule and `public` passage that selects nothing. One that several prompts share need only match one
 * of them. No notice quotes a text or a pattern, which may be a secret.
 */
export function unmatchedRuleNotices(prompts: readonly Prompt[]): string[] {
  const uses: { key: string; name: string; id: string; matches: boolean }[] = [];
  for (const prompt of prompts.filter(({ policy, public: passages }) => policy?.length || passages?.length)) {
    const system = protectedText(prompt);
    for (const [index, { rule, places }] of selectionsOf({ ...prompt, system }, outlineOf(system)).entries()) {
      // Sealing adds a rule for each of its placeholders to every prompt.
      if (rule.id === "sealed") continue;
      const selector = SELECTORS.find((name) => rule[name] !== undefined);
      const shown = [selector, JSON.stringify(rule.section ?? rule.tag)].filter(Boolean).join(" ");
      const isPassage = index < (prompt.public?.length ?? 0);
      const name = isPassage ? `Passage ${index + 1} of "public"` : `The policy rule ${rule.id} (${shown})`;
      uses.push({ key: JSON.stringify(rule), name, id: prompt.id, matches: places.length > 0 });
    }
  }
  return groupBy(uses, ({ key }) => key).flatMap((same) => {
    if (same.some(({ matches }) => matches)) return [];
    const where = same.length === 1 ? `the prompt "${same[0].id}"` : `any of ${same.length} prompts`;
    return `${same[0].name} matches nothing in ${where}. Check it with leaktight inspect.`;
  });
}

/** Each line of a section or tag is a value of its own. */
function valuesIn(text: string, places: Selection["places"]): Span[] {
  return places.flatMap((place) => (place.body ? spansOf(text, LINE, place.body) : [place]));
}

/** The `public` passages come first, so that a rule wins over them. */
function selectionsOf(content: ProtectedContent, outline: readonly Region[]): Selection[] {
  const text = content.system ?? "";
  const folded = lazy(() => fold(text));
  const letters = lazy(() => stringOf(folded().codes));
  const titles = lazy(() => outline.map(({ title }) => lettersOf(title)));

  function selectedBy(rule: Selection["rule"]): Selection["places"] {
    const { section, tag, pattern, text: passage = "" } = rule;
    if (pattern !== undefined) return matchesOfPattern(text, pattern, rule.id);
    const name = tag?.toLowerCase().replace(/[<>/[\]]/g, "");
    if (name !== undefined)
      return mergeSpans(outline.filter(({ kind, title }) => kind === "tag" && title.toLowerCase() === name.trim()));
    if (section !== undefined) {
      const opening = lettersOf(bareTitle(section));
      const opens = (index: number): boolean => opening !== "" && titles()[index]?.startsWith(opening) === true;
      return mergeSpans(outline.filter(({ kind }, index) => kind === "section" && opens(index)));
    }
    const exact = occurrences(text, passage);
    if (exact.length > 0) return exact;
    // It may have been copied with other spacing, punctuation or case.
    return occurrences(letters(), lettersOf(passage)).map(({ start, end }) => sourceSpan(folded(), start, end));
  }

  const passages = (content.public ?? []).map((passage): PolicyRule => ({ class: "public", text: passage }));
  return [...passages, ...checkRules(content.policy)].map(({ id = "declared-public", ...rest }) => {
    const rule = { id, ...rest };
    return { rule, places: selectedBy(rule) };
  });
}

function lettersOf(text: string): string {
  return stringOf(fold(text).codes);
}

function matchesOfPattern(text: string, pattern: string, id: string): Span[] {
  const tooSlow = (): LeaktightError =>
    new LeaktightError("config", `The pattern of rule ${id} takes too long on this prompt. Make it simpler.`);
  const compiled = compilePattern(pattern);
  if (compiled.programSize() * text.length > MOST_PATTERN_STEPS) throw tooSlow();
  const [matcher, deadline] = [compiled.matcher(text), Date.now() + MOST_PATTERN_MS];
  const spans: Span[] = [];
  while (matcher.find()) {
    if (matcher.end() > matcher.start()) spans.push({ start: matcher.start(), end: matcher.end() });
    if (Date.now() > deadline) throw tooSlow();
  }
  return spans;
}

const CREDENTIAL =
  /(?:KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE|CODE)?|_PWD?|(?:^|_)PIN|CREDENTIALS?|(?:^|_)AUTH)(?:_|\d*$)/i;
/** A name that speaks of a credential, for a value that is none. */
const DESCRIBES =
  /PUBLIC|PUBLISHABLE|BYPASS|_(?:FILE|PATH|DIR|SOCK|UR[LI]|ENDPOINT|HOST|DOMAIN|PORT|ID|NAME|USER(?:NAME)?|EMAIL|TYPE|MODE|METHOD|PROVIDER|HEADER|PREFIX|LIMIT|LENGTH|SIZE|TTL|EXPIR\w+)$/i;
/** Too short, a path, or a default that a prompt may hold as a word. */
const PLAIN = /^(?:.{0,3}|[~.]?(?:\/[a-z_.-]+)+|postgres|mysql|redis|admin|changeme|example|dummy|ollama|lm-studio)$/i;

/** The variables with a credential's name whose values a text holds. No other value is kept. A browser has none. */
export function environmentIn(text: string): Record<string, string> {
  const variables = globalThis.process?.env ?? {};
  const names = Object.keys(variables).filter((name) => CREDENTIAL.test(name) && !DESCRIBES.test(name));
  const pairs = names.map((name) => [name, variables[name]?.trim() ?? ""] as const);
  return Object.fromEntries(pairs.filter(([, it]) => !PLAIN.test(it) && text.includes(it) && !mayBeWord(it, "", 0)));
}
