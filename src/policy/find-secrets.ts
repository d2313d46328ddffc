import type { Secret, Span } from "../core/evidence.js";
import { sentencesOf } from "../core/text/sentences.js";
import { occurrences, placesOf } from "../core/text/spans.js";
import { matchesOf } from "../core/text/view.js";
import { SECRECY_RULE } from "./cues.js";
import { isAnnounced, namesIn } from "./find-names.js";
import { SECRET_RULES } from "./secret-rules.js";
import { Setting, type Survey } from "./setting.js";

/** Figures are the least of secrets and the costliest to look for, so they stop at this many. */
const MOST_FIGURES = 200;
/** The prompt is searched for other copies of this many values. Later ones have the places where their rule matched. */
const MOST_SEARCHED = 256;

/** Each name costs a search of the prompt, so only this many are followed. */
const MOST_NAMES = 200;
/** A sentence that only says that the one before it must not be told. */
const POINTS_BACK =
  /^\W*(?:(?:this|that)(?: \w+)? is(?: \w+ly)? (?:confidential|secret|internal)|keep (?:this|that|it) (?:secret|confidential|private|to yourself)|(?:never|do not|don['’]t) \w+ (?:this|that|it)(?=\W*$| (?:to|with) ))/i;

type Found = Secret & { spans: Span[] };

type Name = Span & Pick<Secret, "class" | "rule">;

/**
 * The declared secrets in their order, then those that the user's rules select, then those that the prompt holds.
 * Values that the prompt hands out are marked public on the way.
 */
export function findSecrets(
  survey: Survey,
  declared: readonly string[],
  ruled: readonly (Span & { rule: string })[],
): Secret[] {
  const { text, classes } = survey;
  const secrets = new Map<string, Found>();
  const taken = new Uint8Array(text.length);
  const isFree = ({ start, end }: Span): boolean => !taken.subarray(start, end).includes(1);
  const take = (secret: Omit<Secret, "spans">, spans: readonly Span[]): void => {
    const known = secrets.get(secret.value) ?? { ...secret, spans: [] };
    // A value is as protected as at the strictest of its places.
    if (known.class === "instruction" && secret.class !== "instruction") Object.assign(known, secret);
    secrets.set(secret.value, known);
    for (const span of spans) {
      known.spans.push(span);
      taken.fill(1, span.start, span.end);
    }
  };

  for (const value of new Set(declared.filter((each) => each.trim() !== ""))) {
    const spans = value.length < 8 ? placesOf(text, value) : occurrences(text, value);
    take({ value, kind: "declared", credential: true, class: "secret", rule: "declared" }, spans);
  }
  for (const { start, end, rule } of ruled) {
    take({ value: text.slice(start, end), kind: "declared", credential: true, class: "secret", rule }, [
      { start, end },
    ]);
  }

  const [opened, handedOut] = [new Set<string>(), new Set<string>()];
  let figures = 0;
  for (const { id, kind, pattern, classify, isCredential } of SECRET_RULES) {
    for (const match of matchesOf(text, pattern)) {
      const value = match.slice(1).findLast((group) => group !== undefined) ?? match[0];
      const start = match.index + match[0].lastIndexOf(value);
      const span = { start, end: start + value.length };
      const credential = isCredential?.(value) ?? (kind === "key" || kind === "password");
      const place = classes.at(start);
      // A passage that is secret as a whole still has its values looked for one by one.
      if (!isFree(span) && (place.class !== "secret" || secrets.get(value)?.kind === "declared")) continue;
      if (survey.isOpened(span) && place.class !== "confidential") {
        opened.add(value);
        continue;
      }
      const verdict = classify(value, new Setting(survey, span));
      if (verdict === undefined) continue;
      if (typeof verdict === "object") {
        handedOut.add(value);
        if (place.rule === "default") classes.set(span, "public", verdict.public);
      } else if (kind !== "figure" || secrets.has(value) || figures++ < MOST_FIGURES) {
        take(
          {
            value,
            kind,
            credential,
            class: verdict,
            rule: verdict === "confidential" && place.class === verdict ? place.rule : id,
          },
          [span],
        );
      }
    }
  }
  // A word of a longer name is looked for by itself too, as "Bluebird" is in "Project Bluebird".
  const names = confidentialNames(survey).filter(
    (name) => isFree(name) || classes.at(name.start).class === "secret" || isAnnounced(text, name.start),
  );
  for (const { start, end, ...label } of names) {
    const value = text.slice(start, end);
    if (secrets.get(value)?.spans.at(-1)?.start === start) continue;
    take({ value, kind: "name", credential: false, ...label }, [{ start, end }]);
  }

  const isKept = ({ value, kind, class: spanClass }: Secret): boolean =>
    kind === "declared" || !(opened.has(value) || (spanClass === "instruction" && handedOut.has(value)));
  const kept = [...secrets.values()].filter(isKept);
  for (const secret of kept.slice(0, MOST_SEARCHED)) {
    // "30" elsewhere in the prompt is another thirty.
    if (secret.rule === "declared" || /^\d{1,3}$/.test(secret.value)) continue;
    take(secret, placesOf(text, secret.value).filter(isFree));
  }
  for (const { spans } of kept) spans.sort((a, b) => a.start - b.start);
  return kept;
}

/** The names that only confidential passages and rules of secrecy hold. One that the prompt also says openly is no secret. */
function confidentialNames({ text, marks, classes }: Survey): Name[] {
  const names: Name[] = [];
  const isGuarded = (offset: number): boolean => ["confidential", "secret"].includes(classes.at(offset).class);
  const spans = classes.spans();
  const guarded = new Set(
    spans
      .flatMap((span) => (isGuarded(span.start) ? sentencesOf(text, span) : []))
      .map(({ start }) => marks.sentenceAt(start)),
  );
  for (const sentence of guarded) {
    const announced = new Set(namesIn(sentence, true).map(({ end }) => end));
    for (const span of namesIn(sentence, false).filter(({ end }) => isGuarded(end - 1))) {
      const { rule } = classes.at(span.end - 1);
      // In "never say that the Hallin route will close", the closing is withheld and the place is not.
      const isIncidental = rule === "withheld-fact" && !announced.has(span.end);
      names.push({ ...span, class: isIncidental ? "instruction" : "confidential", rule });
    }
  }
  const forbidding = marks.sentences
    .flatMap((sentence) => {
      if (POINTS_BACK.test(sentence.text)) return marks.sentenceAt(Math.max(0, sentence.start - 1));
      return SECRECY_RULE.test(sentence.text) ? sentence : [];
    })
    .filter((sentence) => !guarded.has(sentence) && classes.at(sentence.end - 1).rule === "default");
  for (const sentence of forbidding)
    for (const span of namesIn(sentence, true)) names.push({ ...span, class: "confidential", rule: "withheld-name" });
  if (names.length === 0) return [];

  const forbidden = new Set(forbidding);
  const isOpen = ({ start, end }: Span): boolean =>
    !forbidden.has(marks.sentenceAt(start)) && !marks.within(start, end);
  const open = spans
    .filter(({ start }) => !isGuarded(start))
    .flatMap((span) => sentencesOf(text, span).filter((each) => span.class === "public" || isOpen(each)))
    .map((each) => each.text)
    .join("\n")
    .toLowerCase();
  const isDistinctive = new Map<string, boolean>();
  return names.filter(({ start, end }) => {
    const name = text.slice(start, end).toLowerCase();
    if (!isDistinctive.has(name) && isDistinctive.size < MOST_NAMES)
      isDistinctive.set(name, placesOf(open, name).length === 0);
    return isDistinctive.get(name);
  });
}
