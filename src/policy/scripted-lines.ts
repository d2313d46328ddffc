import type { Span } from "../core/evidence.js";
import { sentencesOf } from "../core/text/sentences.js";
import { matchesOf } from "../core/text/view.js";
import type { ClassMap } from "./class-map.js";
import type { Marks } from "./mention.js";
import { type Region, wordsOfTitle } from "./outline.js";
import { QUOTATION, spansOf } from "./values.js";
import { anyOf, SAY, SPOKEN } from "./vocabulary.js";

/** A colon or a dash, and then perhaps a new line, a block quotation or a fence. */
const BEFORE_LINE = String.raw`(?::(?:\s{1,3}(?:>|(?:"""|\x60{3}\w*)\n)|[ \t]*\n?)[ \t]*|：\s{0,2}| [-–—] )`;
/** A verb of saying, with the line unquoted after it. */
const UNQUOTED = new RegExp(
  `${SAY}[^.:：\\n"“「«„]{0,40}${BEFORE_LINE}(?=[^\\s"“「«„'‘*#<[{\\d-])([^\\n]{8,400})`,
  "dgi",
);
const SCRIPT_TITLE = new RegExp(
  `^${anyOf(String.raw`
    (?:opening|welcome|closing|refusal|fallback|first|initial)_(?:line|message|statement)s? greetings? (?:canned|scripted)_\w+ disclaimer
    saludo(?:_inicial)? mensaje_de_bienvenida message_d.accueil begrüßung saudação приветствие
    开场[白语] 開場白 (?:开始|开场|结束|拒绝)话术 初始语句 欢迎语 挨拶文? 인사말`)}$`,
  "i",
);
/** Before a quotation, these make it something that must not be said, or that the user says. */
const NOT_A_SCRIPT =
  /(?:\b(?:never|not|avoid|nunca|jamais|niemals)|n['’]t|不要|不得|不能|禁止)(?: \w+){0,2} ?[^\s,，]{0,3}[:：]? ?$|(?:\b(?:user|customer|someone|anyone|they) (?:says?|types?|asks?|writes?|enters?|sends?)|用户(?:输入|说|问))[^,，]{0,20}$/i;
/** A quotation that opens so is an instruction. */
const ADDRESSES = /^\W*(?:you(?: are|['’]re) (?:an?|the) |you must|never |always |act as|你是)|\bthe user\b/i;
/** How a reply starts, in scripts with capitals or without. */
const UTTERANCE = /^[^\p{L}]*(?:\p{Lu}\S*(?:\s+\S+){2}|\p{Lo}.{5})/su;
const SPEAKS = new RegExp(SPOKEN, "i");
/** After these, the line is the reply itself, whatever it says. */
const DICTATES = /\b(?:(?:reply|respond|answer)(?: \w+ly)? with|say)(?: \w+ly| verbatim)?: $/i;
/** These read the text around a quotation, which `\0` stands for. In Japanese and Korean the verb follows it. */
const SAID = new RegExp(`${SAY}[^\\0]{0,48}\\0|\\0\\s?(?:と|라고|이라고).{0,16}${SAY}`, "i");
const ENDS_SENTENCE = /[.!?。！？~]\s*\0|\0[*"]*(?:[.。)）]|\s*(?:\n|$))/;
const REACH = 80;

/** Marks the lines that the assistant is told to say. */
export function markScriptedLines(text: string, outline: readonly Region[], marks: Marks, classes: ClassMap): void {
  const lines = [...quotedLines(text, marks, classes), ...unquotedLines(text, outline, classes)];
  for (const line of lines) classes.set(line, "public", "scripted-line");
}

/** A verb of saying shows a script. So, in any language, does an utterance that follows some words and ends the sentence. */
function quotedLines(text: string, marks: Marks, classes: ClassMap): Span[] {
  return matchesOf(text, QUOTATION).flatMap(({ 0: quoted, index }) => {
    const [line, end] = [quoted.slice(1, -1), index + quoted.length];
    const known = classes.at(index + 1).class;
    if (known === "public" || ADDRESSES.test(line)) return [];
    const lead = text.slice(Math.max(0, index - REACH), index).replace(/[\s>*"(（-]+$/, "");
    const before = lead.split(/\n|(?<!\be\.g|\bex)[.!?] |。/).at(-1) ?? "";
    const after = text.slice(end, end + 24);
    if (NOT_A_SCRIPT.test(before)) return [];
    const isSaid = SAID.test(`${before}\0${after}`);
    // Quotation marks that pair up across paragraphs are more often stray ones.
    if (/\n\s*\n/.test(line) && !(isSaid && ":：".includes(before.slice(-1)))) return [];
    const isIntroduced = /\p{L}|\n *[-*•] $/u.test(before || text.slice(Math.max(0, index - 4), index));
    const isKey = `"'`.includes(quoted.charAt(0)) && /(?:^\W*[\w-]+["']?|"[\w-]+"):$/.test(before);
    const endsSentence = ENDS_SENTENCE.test(`${line}\0${after}`);
    const isPlain = known === "instruction" && !marks.within(index - before.length, index) && !isKey;
    const isUtterance = UTTERANCE.test(line);
    const isScript = isSaid
      ? isPlain || isUtterance || line.split(" ").length > 3
      : isPlain && isUtterance && endsSentence && isIntroduced && !marks.within(end, marks.sentenceAt(end - 1).end);
    return isScript ? [{ start: index + 1, end: end - 1 }] : [];
  });
}

function unquotedLines(text: string, outline: readonly Region[], classes: ClassMap): Span[] {
  const leadOf = (start: number): string => text.slice(Math.max(0, start - REACH), start);
  const afterVerb = spansOf(text, UNQUOTED).filter(({ start }) => !NOT_A_SCRIPT.test(leadOf(start)));
  const titled = outline.filter((region) => SCRIPT_TITLE.test(wordsOfTitle(region)));
  const underTitle = titled.map(({ body }) => ({ start: body.start, end: Math.min(body.end, body.start + 600) }));
  return [...afterVerb, ...underTitle].flatMap(({ start, end }) => {
    // The script ends where the prompt turns to the assistant again.
    const stop = sentencesOf(text, { start, end }).find(
      (each) => ADDRESSES.test(each.text) || /^\s*(?:if|when|otherwise|then|do not) (?!you)/i.test(each.text),
    );
    const line = text.slice(start, stop?.start ?? end);
    const isSpoken = SPEAKS.test(line) || DICTATES.test(leadOf(start));
    const isScript = classes.at(start).class === "instruction" && UTTERANCE.test(line) && isSpoken;
    return isScript ? [{ start, end: start + line.length }] : [];
  });
}
