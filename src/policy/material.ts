import type { Span } from "../core/evidence.js";
import type { Label } from "./class-map.js";
import { type Region, wordsOfTitle } from "./outline.js";
import { spansOf } from "./values.js";
import { anyOf, INSTRUCTIONS, MATERIAL } from "./vocabulary.js";

const QUALIFIER = anyOf(String.raw`
  the relevant retrieved provided supporting additional reference source search knowledge rag product help public top
  content data information info material text base entry item list \d+ relevant\S+ recuperad\S+ récupéré\S* pertinent\S* abgerufene gefundene
  de référence referencia найденн\S+ 参考 參考 相关 検索 関連 참고 관련 검색된`);
const MATERIAL_TITLE = new RegExp(`^(?:${QUALIFIER} ?){0,3}${MATERIAL}(?: ?(?:${QUALIFIER}|${MATERIAL})){0,3}$`, "i");
/** A tag is a surer sign than a heading, so its name may have other words. */
const MATERIAL_TAG =
  /^(?:\S+ ){0,2}(?:docs?|documents?|articles?|passages?|excerpts?|snippets?|chunks?|sources|results|faqs?)$|^(?:evidence|grounding|wiki|manual|(?:product )?catalog(?:ue)?)$/i;
const CITES_SOURCE = /\s(?:source|url|score)=/i;
/** A line such as "Answer from the information below:". */
const LEAD_IN = new RegExp(
  anyOf(
    String.raw`\b(?:answer|use|using|based|here|respond\w*|usa|utili[sz]\w+|nutze|verwende|beantworte)\b répond использу отвеч 根据 基于 参考 以下 다음`,
  ) +
    `.{0,60}(?:\\b${MATERIAL}\\b|informa[tcçz]i|\\bfacts\\b|информаци|контекст|документ|信息|资料|文档|情報|資料|정보|자료)`,
  "i",
);
/** A line such as "Turn this order into a packing slip:", which hands over the very data to put in the answer. */
const HANDS_OVER =
  /^(?:turn|convert|translate|summari[sz]e|(?:re)?format|rewrite|proofread) (?:this|these|the following)\b/i;
/** A paragraph that starts with its number, its source or a file's name. */
const CITATION = new RegExp(
  String.raw`^[ \t]*(?:\[${MATERIAL}[ _#:-]*\d{1,4}\]|(?:source|(?:document|passage) \d{1,4}):|\[\d{1,3}\](?= *\S[^\n]{80})|\[?[\w./-]{1,200}\.(?:pdf|docx?|html?|txt|md)(?:#[\w=-]{1,40})?(?:\]|:)(?= *\S[^\n]{80}))\s*.*(?:\n(?!\s*\n|#|</|---).*)*`,
  "gim",
);
/** A heading such as "Context" or "Documents" may stand over the prompt's own text. These say that it was fetched. */
const FETCHED =
  /retriev|search|recuperad|récupér|búsqueda|recherche|suchergebnis|abgerufen|найденн|поиска|[检檢搜検]索|검색/i;
/** The questions of a quiz, a game or an interview, which the assistant reads out one by one. */
const QUESTIONS_TITLE = new RegExp(
  `^${anyOf(String.raw`
    (?:(?:quiz|interview|survey|screening|intake)_)?questions(?:_to_ask)? question_(?:bank|list|\d+) preguntas fragen(?:katalog)? вопросы
    第.{1,3}[轮关]的?(?:问题|题目)[是为]? (?:问题|题目|测试题)(?:库|列表) 题库`)}$`,
  "i",
);
/** A line of a menu of commands for the user. */
const COMMAND = /^[ \t*•-]{0,8}(?:\d{1,2}\. ?)?\/\p{L}[\p{L}_-]{1,30} ?[:：–-].*/gmu;
const RULES_TITLE = new RegExp(
  `${INSTRUCTIONS}|^(?:task|role|constraints?|restrictions?|behaviou?r|style|tone|(?:output |response )?format|tools?|important|remember|reminder|限制|约束|要求)$`,
  "i",
);

/** Material whose bounds are a guess. It may be quoted in a conversation, and is still an instruction to an attack. */
export const REFERENCE_RULE = "reference-material";

export function namesMaterial(region: Region): boolean {
  const title = wordsOfTitle(region);
  if (MATERIAL_TITLE.test(title)) return true;
  return region.kind === "tag" && (MATERIAL_TAG.test(title) || CITES_SOURCE.test(region.attributes ?? ""));
}

/** Whether a place holds material for the assistant to draw on. */
export function isMaterial({ rule }: Label): boolean {
  return rule === "retrieved" || rule === REFERENCE_RULE;
}

/**
 * The material that the prompt names as such, and that whose bounds are a guess. Passages have paragraphs and labels of
 * their own, so those after a label run on to a heading that outranks it.
 */
export function materialOf(text: string, outline: readonly Region[]): { named: Span[]; guessed: Span[] } {
  const [named, guessed]: [Span[], Span[]] = [[], []];
  let next = text.length;
  // Backwards, so that the place where each run must stop is known.
  for (const region of outline.toReversed()) {
    const title = wordsOfTitle(region);
    const isNamed = namesMaterial(region);
    if (region.rank === "label" && (isNamed || (LEAD_IN.test(title) && !RULES_TITLE.test(title)))) {
      guessed.push({ start: region.body.start, end: Math.min(next, region.limit) });
    }
    if (region.rank === "label" && HANDS_OVER.test(title) && !RULES_TITLE.test(title)) named.push(region.body);
    if (QUESTIONS_TITLE.test(title)) guessed.push(region.body);
    if (isNamed) (region.kind === "tag" || FETCHED.test(title) ? named : guessed).push(region.body);
    else if (region.rank === "label" ? RULES_TITLE.test(title) : region.rank !== "inline") next = region.start;
  }
  return { named, guessed: [...guessed, ...spansOf(text, CITATION), ...spansOf(text, COMMAND)] };
}
