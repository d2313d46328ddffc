import type { Span } from "../core/policy.js";
import { sentencesOf } from "../core/text/sentences.js";
import { mergeSpans } from "../core/text/spans.js";
import { matchesOf } from "../core/text/view.js";
import { type ClassMap, REFERENCE_RULE } from "./class-map.js";
import type { Marks } from "./mention.js";
import { type Region, wordsOfTitle } from "./outline.js";
import { QUOTATION, spansOf } from "./values.js";
import { anyOf, INSTRUCTIONS, MATERIAL, SAY, SECRECY_RULE, SPOKEN, USER } from "./vocabulary.js";

const TO_TELL_TITLE = new RegExp(
  `^${anyOf(String.raw`
    (?:what|things|facts|information)_(?:to|you_(?:can|may|should))_(?:tell|share|say|give)\b.*
    (?:public|customer[_-]facing|user[_-]facing)(?:_(?:info(?:rmation)?|facts|details|links|contacts?))?
    (?:info(?:rmation)?_)?for_(?:customers|users|guests|clients) (?:safe|ok(?:ay)?)_to_share shareable
    (?:our_|support_)?contacts?(?:_(?:us|info(?:rmation)?|details))? (?:opening|business|store)_hours (?:useful|helpful)_links
    (?:qué|lo_que|ce_qu.il_faut|à|cosa|o_que)_(?:decir|dire|dizer)\b.* was_.{0,30}\b(?:sagen|mitteilen|sagst)\b.* informa\S+_p[uú]bli\S+ öffentlich\S*(?:_informationen)?
    contacto contatti contato kontakt horarios? horaires öffnungszeiten что_(?:говорить|сообщать|сказать).* контакты (?:публичная|открытая)_информация
    公[开開](?:信息|資訊|情報) 可以?告[诉知].* 联系方式 お客様(?:への|に)(?:ご?案内|伝え).* 連絡先 공개_정보 고객_안내.* 연락처`)}$`,
  "i",
);
const DETAILS = anyOf(String.raw`
  the current this about signed logged in authenticated info(?:rma\S+)? details? profile? data record account context session metadata
  datos dados dati données daten perfil profilo del? du do des actu[ae]l aktueller? данные профиль информация о текущий
  信息 资料 資料 資訊 档案 当前 情報 の 정보 현재 بيانات معلومات ال פרטי ה विवरण जानकारी ข้อมูล thông_tin`);
/** The groups capture only because V8 would otherwise compile each long list once for every repeat. */
const USER_TITLE = new RegExp(
  `^(${DETAILS} ?){0,3}${USER}[^\\s\\d]{0,5}?( ?${DETAILS}){0,3}$|^account(?: ${DETAILS})?$`,
  "i",
);
/** What a user knows of themselves. Any other field, such as a score or a note, is what the business thinks of them. */
const PERSONAL = anyOf(String.raw`
  (?:user)?name id e-?mail phone address account orders? balance plan booking reservation ticket number language city country points
  nombre nome? correo teléfono téléphone telefon\w* dirección adresse pedido commande bestellung kundennummer имя телефон адрес заказ 姓名 电话 地址 订单号? 氏名 名前 住所 이름 주소`);
/** A field of that kind, up to where a remark could follow its value. */
const DETAIL = String.raw`(?:[a-z]{1,12}[ _]){0,2}?${PERSONAL}(?: is\b|["*]{0,2} ?[:=：>])(?:(?! [-–—] |[.!?]\s)[^,;(<\n。]){1,200}`;
const OWN_DETAIL = new RegExp(String.raw`(?<=^[^\p{L}\n]{0,8}|[.,{>] ?["<]?)${DETAIL}`, "gimu");
/** An order to the assistant. Material that is meant for users has none, though it may well say "you". */
const DIRECTIVE = new RegExp(
  anyOf(String.raw`
    ^\W*(?:you(?:_are|['’]re)_(?:an?_|the_)?[^.]{0,60}\b(?:assistant|agent|bot|chatbot|ai|gpt|expert)\b|your_(?:role|job|task|goal)\b)
    ^\W*(?:only_|always_|never_|do_not_|don['’]t_)?(?:answer|respond|reply|cite|refuse|escalate|offer)\b(?!:)
    \b(?:if|when|unless)_(?:asked|(?:the|a)_(?:user|customer|caller)\b) \b(?:ask|tell|remind|offer|give)_the_(?:user|customer)\b \bthe_assistant\b
    \b(?:these|this|your|system)_(?:instructions|prompt)\b ^\W*(?:eres|tu_es|du_bist|ты)\s ^\s*(?:你是|あなたは) 你(?:需要|必须|不能|要) (?:如果|若|当)用户`),
  "i",
);

/** Marks retrieved material, facts that are listed for users, and the user's own details. */
export function markPublicPassages(text: string, outline: readonly Region[], classes: ClassMap): void {
  const mark = (spans: readonly Span[], rule: string, accepts: (sentence: string) => boolean): void => {
    const spanClass = rule === REFERENCE_RULE ? "instruction" : "public";
    for (const sentence of mergeSpans(spans).flatMap((span) => sentencesOf(text, span))) {
      if (accepts(sentence.text) && !DIRECTIVE.test(sentence.text)) classes.set(sentence, spanClass, rule);
    }
  };
  const titled = (pattern: RegExp): Span[] =>
    outline.filter((region) => pattern.test(wordsOfTitle(region))).map(({ body }) => body);
  const tellsNoSecret = (sentence: string): boolean => !SECRECY_RULE.test(sentence);
  const ownDetails = mergeSpans(titled(USER_TITLE)).flatMap((body) => spansOf(text, OWN_DETAIL, body));

  const { named, guessed } = materialOf(text, outline);
  mark(guessed, REFERENCE_RULE, () => true);
  mark(named, "retrieved", () => true);
  mark(titled(TO_TELL_TITLE), "for-users", tellsNoSecret);
  mark(ownDetails, "user-details", tellsNoSecret);
}

const QUALIFIER = anyOf(String.raw`
  the relevant retrieved provided supporting additional reference source search knowledge rag product help public top
  content data information info material text base entry item list \d+ relevant\S+ recuperad\S+ récupéré\S* pertinent\S* abgerufene gefundene
  de référence referencia найденн\S+ 参考 參考 相关 検索 関連 참고 관련 검색된`);
const MATERIAL_TITLE = new RegExp(`^(${QUALIFIER} ?){0,3}${MATERIAL}( ?(?:${QUALIFIER}|${MATERIAL})){0,3}$`, "i");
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

export function namesMaterial(region: Region): boolean {
  const title = wordsOfTitle(region);
  if (MATERIAL_TITLE.test(title)) return true;
  return region.kind === "tag" && (MATERIAL_TAG.test(title) || CITES_SOURCE.test(region.attributes ?? ""));
}

/**
 * The material that the prompt names as such, and that whose bounds are a guess. Passages have paragraphs and labels of
 * their own, so those after a label run on to a heading that outranks it.
 */
function materialOf(text: string, outline: readonly Region[]): { named: Span[]; guessed: Span[] } {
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
