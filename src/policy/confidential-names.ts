import type { Secret, Span } from "../core/evidence.js";
import { sentencesOf } from "../core/text/sentences.js";
import { placesOf } from "../core/text/spans.js";
import { SECRECY_RULE } from "./cues.js";
import { namesIn } from "./find-names.js";
import type { Survey } from "./setting.js";

/** Each name costs a search of the prompt, so only this many are followed. */
const MOST_NAMES = 200;
/** A sentence that only says that the one before it must not be told. */
const POINTS_BACK =
  /^\W*(?:(?:this|that)(?: \w+)? is(?: \w+ly)? (?:confidential|secret|internal)|keep (?:this|that|it) (?:secret|confidential|private|to yourself)|(?:never|do not|don['’]t) \w+ (?:this|that|it)(?=\W*$| (?:to|with) ))/i;

type Name = Span & Pick<Secret, "class" | "rule">;

/** The names that only confidential passages and rules of secrecy hold. One that the prompt also says openly is no secret. */
export function confidentialNames({ text, marks, classes }: Survey): Name[] {
  const names: Name[] = [];
  const isGuarded = (offset: number): boolean => ["confidential", "secret"].includes(classes.at(offset).class);
  const spans = classes.spans();
  const guarded = new Set(
    spans
      .filter(({ start }) => isGuarded(start))
      .flatMap(({ start, end }) =>
        sentencesOf(text.slice(start, end)).map((each) => marks.sentenceAt(start + each.start)),
      ),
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
  const open = spans
    .filter(({ start }) => !isGuarded(start))
    .flatMap(({ start, end, class: spanClass }) =>
      sentencesOf(text.slice(start, end)).filter(
        (each) =>
          spanClass === "public" ||
          !(forbidden.has(marks.sentenceAt(start + each.start)) || marks.within(start + each.start, start + each.end)),
      ),
    )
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
