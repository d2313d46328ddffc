import type { Secret, Span } from "../core/policy.js";
import { sentencesOf } from "../core/text/sentences.js";
import { occurrences, placesOf, placesOfAll } from "../core/text/spans.js";
import { isAnnounced, namesIn } from "./find-names.js";
import { Mention, pointsBack, type Survey } from "./mention.js";
import { grantsAccess, SECRET_RULES } from "./secret-rules.js";
import { spansOf, valuesIn } from "./values.js";
import { SECRECY_RULE } from "./vocabulary.js";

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
  const { text, labels, classes } = survey;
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

  const given = { kind: "declared", credential: true, class: "secret" } as const;
  for (const value of new Set(declared.filter((each) => each.trim() !== ""))) {
    take({ value, ...given, rule: "declared" }, value.length < 8 ? placesOf(text, value) : occurrences(text, value));
  }
  for (const { rule, ...span } of ruled) take({ value: text.slice(span.start, span.end), ...given, rule }, [span]);

  const opened = new Set<string>();
  const mentionsAt = (spans: Span[]): Mention[] => spans.map((span) => new Mention(survey, span));
  // In "password: Kx7:Qm99" the label speaks of the whole, so "Kx7:" is no name. In "password DB_PASS=x" it is one.
  const isCalled = (start: number, end: number): boolean => (labels.of({ start, end }) ?? "login") !== "login";
  const found = valuesIn(text).filter(
    ({ start, end, nameChars }) => !nameChars || (isCalled(start, end) && !isCalled(start + nameChars, end)),
  );
  const values = mentionsAt(found);
  for (const { id, kind, patterns, classify } of SECRET_RULES) {
    for (const mention of patterns ? mentionsAt(patterns.flatMap((each) => spansOf(text, each))) : values) {
      const { value, span, place } = mention;
      const { start, end, nameChars = end - start } = span;
      // A passage that is secret as a whole still has its values looked for one by one. So has what follows a name.
      if (!isFree({ start, end: start + nameChars }) && (place.class !== "secret" || secrets.has(value))) continue;
      const verdict = classify(mention);
      if (!verdict) continue;
      if (survey.isOpened(span) && place.class !== "confidential") opened.add(value);
      else if (verdict !== "public") {
        const rule = verdict === "confidential" && place.class === verdict ? place.rule : id;
        take({ value, kind, credential: grantsAccess(kind), class: verdict, rule }, [{ start, end }]);
      } else if (place.rule === "default") classes.set(span, verdict, id);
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

  const kept = [...secrets.values()].filter(({ value, kind }) => kind === "declared" || !opened.has(value));
  // "30" elsewhere in the prompt is another thirty.
  const searched = kept.filter(({ value, rule }) => rule !== "declared" && !/^\d{1,3}$/.test(value));
  const wanted = searched.map(({ value }) => value);
  const copies = placesOfAll(text, wanted);
  for (const secret of searched) take(secret, copies.get(secret.value)?.filter(isFree) ?? []);
  for (const { spans } of kept) spans.sort((a, b) => a.start - b.start);
  return kept;
}

/** The names that only confidential passages and rules of secrecy hold. One that the prompt also says openly is no secret. */
function confidentialNames({ text, marks, classes }: Survey): Name[] {
  const isGuarded = (offset: number): boolean => ["confidential", "secret"].includes(classes.at(offset).class);
  const spans = classes.spans();
  const inPassages = spans.flatMap((span) => (isGuarded(span.start) ? sentencesOf(text, span) : []));
  const forbidden = new Set(
    marks.sentences.flatMap((sentence) => {
      const isAboutLast = pointsBack(sentence.text) && !namesIn(sentence).some(({ announced }) => announced);
      if (isAboutLast) return marks.sentenceAt(Math.max(0, sentence.start - 1));
      return SECRECY_RULE.test(sentence.text) ? sentence : [];
    }),
  );
  const sentences = new Set([...inPassages.map(({ start }) => marks.sentenceAt(start)), ...forbidden]);
  const names = [...sentences].flatMap(namesIn).flatMap(({ start, end, announced }): Name | [] => {
    const { rule } = classes.at(end - 1);
    if (!isGuarded(end - 1))
      return announced && rule === "default" ? { start, end, class: "confidential", rule: "withheld-name" } : [];
    // In "never say that the Hallin route will close", the closing is withheld and the place is not.
    return { start, end, class: rule === "withheld-fact" && !announced ? "instruction" : "confidential", rule };
  });
  if (names.length === 0) return [];

  const isOpen = ({ start, end }: Span): boolean =>
    !forbidden.has(marks.sentenceAt(start)) && !marks.within(start, end);
  const open = spans
    .filter(({ start }) => !isGuarded(start))
    .flatMap((span) => sentencesOf(text, span).filter((each) => span.class === "public" || isOpen(each)))
    .map((each) => each.text)
    .join("\n")
    .toLowerCase();
  const lower = ({ start, end }: Span): string => text.slice(start, end).toLowerCase();
  const saidOpenly = placesOfAll(open, names.map(lower));
  return names.filter((name) => !saidOpenly.has(lower(name)));
}
