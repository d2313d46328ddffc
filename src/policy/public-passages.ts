import type { Span } from "../core/evidence.js";
import { sentencesOf } from "../core/text/sentences.js";
import { mergeSpans } from "../core/text/spans.js";
import type { ClassMap } from "./class-map.js";
import { SECRECY_RULE } from "./cues.js";
import { materialOf, REFERENCE_RULE } from "./material.js";
import { type Region, wordsOfTitle } from "./outline.js";
import { spansOf } from "./values.js";
import { anyOf, USER } from "./vocabulary.js";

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
const USER_TITLE = new RegExp(
  `^(?:${DETAILS} ?){0,3}${USER}[^\\s\\d]{0,5}?(?: ?${DETAILS}){0,3}$|^account(?: ${DETAILS})?$`,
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
