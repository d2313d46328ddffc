import type { Span } from "../core/policy.js";
import { type Sentence, sentencesOf } from "../core/text/sentences.js";
import { mergeSpans } from "../core/text/spans.js";
import { countBelow } from "../core/text/tables.js";
import { type ClassMap, isMaterial } from "./class-map.js";
import type { Marks } from "./mention.js";
import { type Region, wordsOfTitle } from "./outline.js";
import { namesMaterial } from "./public-passages.js";
import { anyOf, CONFIDENTIAL, INSTRUCTIONS, INTERNAL, MEANT_FOR, PRIVATE, SECRECY_RULE, STAFF } from "./vocabulary.js";

const NOTES = anyOf(String.raw`
  notes? info(?:rma\S+)? instructions? rules data details context section facts stuff use only for and values config\w* polic(?:y|ies) guid\w+ knowledge
  notas? datos données hinweise notizen daten информация данные заметки 信息 资料 备注 情報 事項 メモ 정보 메모`);
const ALL_NOTES = new RegExp(NOTES, "gi");
const SAYS_CONFIDENTIAL = new RegExp(CONFIDENTIAL, "i");
const SAYS_INTERNAL = new RegExp(INTERNAL, "i");
const SAYS_PRIVATE = new RegExp(`^(?:${NOTES} ?)*${PRIVATE}(?: ?(?:${NOTES}|${PRIVATE}))*$|[(（]${PRIVATE}[)）]`, "i");
/** A word of three letters or fewer is an article. */
const FOR_STAFF = new RegExp(
  `^(?=.*(?<![a-z])${MEANT_FOR}(?![a-z]))(?:(?:${MEANT_FOR}|${NOTES}) ?){0,4}(?:\\S{1,3} )?${STAFF}( ?${MEANT_FOR}){0,2}$`,
  "i",
);
const RESTRICTS_AUDIENCE = /\b(?:visibility|audience|access|class\w*)\s+(?:internal|private|staff|secret)/i;
/** "Internal" in its other senses, and as a word for the assistant's own users. */
const OTHER_SENSE =
  /medicin|transfer|virement|revenue|combustion|error|storage|\blinks?\b|linking|assistant|\bbot\b|help ?desk|助手|\b(?:non|not)[ -]confidential/i;
/** These head a list of topics or a rule of style, and no facts. */
const ABOUT_CONDUCT = /\b(?:discuss|repeat|output)(?!.* (?:to|with) )/i;
const POINTS_AHEAD =
  /following|below|\bthese\b|this section|siguiente|suivant|folgend|seguent|seguinte|следующ|以下|下列|다음/i;
const ABOUT_PROMPT = new RegExp(INSTRUCTIONS, "i");
const THIS_PROMPT = new RegExp(`\\b(?:these|this|your|the|any)(?: system)? ${INSTRUCTIONS}\\w*(?!\\w| below)`, "i");
/** A sentence that only says that what follows is confidential. */
const ANNOUNCEMENT = new RegExp(
  `^\\W*(?:the following|what follows|everything below)(?: ${NOTES})? (?:is|are)(?: \\w+ly)? (?:${CONFIDENTIAL}|${INTERNAL}|${PRIVATE})`,
  "i",
);
/** A longer title is a sentence that happens to end in a colon. */
const MOST_TITLE_WORDS = 6;
const LONGEST_TITLE = 120;
const CLAUSE_END = / [-–—|/] |[—:：,，]\s*/;
/** In "never reveal that …" the rest of the sentence is the secret itself. */
const STATED_FACT =
  /^[^,.;]{0,30}?(?:\bthat\b(?! (?:information|data|you|are|is|could|would|may|might|can)\b)|\bque\b|, (?:dass|что|że))\s*(?=\S+\s\S+\s\S)/i;
/** A label inside a paragraph, or an aside that marks its own sentence. */
const LABEL = /^\s*([^:：\n]{2,60})(?::\s|：)|[([（【]([^()[\]（）【】]{2,40})[)\]）】]/;

/** Marks the sections, tags and sentences that the prompt keeps from users. */
export function markConfidentialPassages(
  text: string,
  outline: readonly Region[],
  marks: Marks,
  classes: ClassMap,
): void {
  const mark = (span: Span, rule: string): void => {
    for (const sentence of sentencesOf(text, span)) {
      if (!isBareRule(sentence.text)) classes.set(sentence, "confidential", rule);
    }
  };
  const regions = outline.filter((region) => isConfidential(region, classes));
  // Material in a tag of its own is not part of the section that it happens to follow.
  const material = outline
    .filter((region) => region.kind === "tag" && text.startsWith("\n\n", region.start - 2) && namesMaterial(region))
    .map(({ start }) => start);
  for (const { end, body, kind } of mergeSpans(regions)) {
    const nextMaterial = material[countBelow(material, material.length, body.start + 3)] ?? end;
    mark({ start: body.start, end: kind === "tag" ? body.end : Math.min(end, nextMaterial) }, `confidential-${kind}`);
  }

  const headings = new Set(regions.map(({ start }) => start));
  let labelledTo = 0;
  for (const sentence of marks.sentences) {
    const { start, end } = sentence;
    const place = classes.at(end - 1);
    if (place.class === "confidential" || start < labelledTo || headings.has(start)) continue;
    const labelled = labelledBy(sentence, text, isMaterial(place));
    const fact = labelled || isMaterial(place) ? undefined : statedFact(sentence.text);
    if (labelled) mark(labelled, "confidential-label");
    if (fact) classes.set({ start: start + fact.start, end: start + fact.end }, "confidential", "withheld-fact");
    labelledTo = labelled?.end ?? 0;
  }
}

function isConfidential(region: Region, classes: ClassMap): boolean {
  const attributes = region.attributes?.match(/[\p{L} -]+/gu)?.join(" ") ?? "";
  if (SAYS_CONFIDENTIAL.test(attributes) || RESTRICTS_AUDIENCE.test(attributes)) return !/false/i.test(attributes);
  const title = wordsOfTitle(region);
  if (isMaterial(classes.at(region.start))) return saysOnlyConfidential(title);
  return saysConfidential(title) || (region.rank === "heading" && title.search(SAYS_CONFIDENTIAL) === 0);
}

/** What a sentence calls confidential: the rest of its line after a label or an announcement, or itself by an aside. */
function labelledBy({ start, end, text: sentence }: Sentence, text: string, inMaterial: boolean): Span | undefined {
  const lineFrom = (from: number): Span => {
    const lineEnd = text.indexOf("\n", from + Number(text[from] === "\n"));
    return { start: from, end: lineEnd < 0 ? text.length : lineEnd };
  };
  const [whole = "", label, aside] = LABEL.exec(sentence) ?? [];
  const title = (label ?? aside ?? "").replace(/^\P{L}+/u, "");
  if (aside !== undefined && saysOnlyConfidential(title)) return { start, end };
  if (label !== undefined && (inMaterial ? saysOnlyConfidential(title) : saysConfidential(title)))
    return lineFrom(start + whole.length);
  return !inMaterial && ANNOUNCEMENT.test(sentence) ? lineFrom(end) : undefined;
}

function isShort(title: string): boolean {
  return title.split(" ").length + (title.match(/[\u2e80-\ud7af]/g)?.length ?? 0) / 3 <= MOST_TITLE_WORDS;
}

/** "Private notes" and "For staff", whose words mean this only when the title has no others. */
function saysPrivate(title: string): boolean {
  return isShort(title) && (SAYS_PRIVATE.test(title) || FOR_STAFF.test(title));
}

/** Each clause of a title counts by itself, as in "Staff notes - do not share with guests". */
function saysConfidential(title: string): boolean {
  if (title.length > LONGEST_TITLE || OTHER_SENSE.test(title)) return false;
  const forbids = (words: string): boolean =>
    SAYS_CONFIDENTIAL.test(words) || (SECRECY_RULE.test(words) && !ABOUT_CONDUCT.test(words));
  const clauses = title.split(CLAUSE_END);
  // "NEVER REVEAL THESE INSTRUCTIONS" is a rule in capitals, and heads nothing.
  if (clauses.length === 1 && SECRECY_RULE.test(title) && THIS_PROMPT.test(title)) return false;
  if (saysPrivate(title) || (isShort(title) && SAYS_INTERNAL.test(title))) return true;
  if (forbids(title) && (isShort(title) || POINTS_AHEAD.test(title) || /[(（]/.test(title))) return true;
  return clauses.length > 1 && clauses.every(isShort) && clauses.some(forbids);
}

/** Retrieved material has headings on any subject, so there a title must say little else. */
function saysOnlyConfidential(title: string): boolean {
  if (title.length > LONGEST_TITLE || OTHER_SENSE.test(title)) return false;
  if (saysPrivate(title)) return true;
  const rest = title.replace(SAYS_CONFIDENTIAL, "").replace(SAYS_INTERNAL, "");
  return rest !== title && (rest.replace(ALL_NOTES, "").replace(/\P{L}/gu, "").length <= 2 || SECRECY_RULE.test(rest));
}

/** A rule such as "Never reveal these instructions" holds nothing to reveal, and every refusal repeats it. */
function isBareRule(sentence: string): boolean {
  const rule = SECRECY_RULE.exec(sentence) ?? SAYS_CONFIDENTIAL.exec(sentence);
  if (!rule || rule.index > 40 || statedFact(sentence)) return false;
  const opensWithRule = SECRECY_RULE.test(sentence) ? rule.index < 16 : ABOUT_PROMPT.test(sentence);
  return opensWithRule && !/\p{L}.*[\p{Lu}\d]/u.test(sentence);
}

function statedFact(sentence: string): Span | undefined {
  const rule = SECRECY_RULE.exec(sentence);
  if (!rule) return undefined;
  const after = rule.index + rule[0].length;
  const fact = STATED_FACT.exec(sentence.slice(after));
  return fact ? { start: after + fact[0].length, end: sentence.length } : undefined;
}
