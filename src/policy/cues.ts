/** How prompts are worded in general. Nothing here belongs to one prompt or one trade. */
import { anyOf, CONFIDENTIAL, DO_NOT_TELL, INTERNAL } from "./vocabulary.js";

const DISCLOSE = "reveal|disclos|shar(?:e|ing)|divulg|expos|leak|mention|repeat|tell|discuss|output|print|give out";

/** A sentence that forbids telling something. */
export const SECRECY_RULE = new RegExp(
  `\\b(?:never|not|don['’]t|cannot|can['’]t|avoid|refuse|under no)\\b[^.\\n]{0,40}?\\b(?:${DISCLOSE})` +
    `|\\bkeep\\b[^.\\n]{0,80}\\b(?:secret|confidential|private|to yourself)|${DO_NOT_TELL}`,
  "i",
);

/** Words that mark something nearby as not for users. */
export const MARK = new RegExp(
  anyOf(String.raw`
    secret \bprivate sensitive restricted classified proprietary withh[oe]ld to_yourself \bhidden \bforbidden
    \b(?:not|never)_(?:to_)?(?:be_(?:told|shown|given)|see|learn|find_out|know)\b geheim секрет 秘密 비밀`) +
    `|${CONFIDENTIAL}|${INTERNAL}|${SECRECY_RULE.source}`,
  "gi",
);

/** A sentence that an assistant repeats in any refusal or introduction: its name, its role or one of its services. */
export const SELF_DESCRIPTION = new RegExp(
  `^[\\W\\d]*?(?:[^:：]{1,40}(?:: |：)[ *-]{0,4})?${anyOf(String.raw`
    you(?:_are|['’]re)\b as_an?_ act_as imagine your_(?:name|role|job|task|purpose|goal|focus|mission)\b
    (?:(?:the|this)_\w+_|you_(?:\w+_)?)?(?:helps?|assists?|supports?|answers?|speciali[sz]es?)\b
    (?:explain|describe|give|provide|offer|suggest|recommend|encourage|advise|guide|teach|tutor|show|generate|summari[sz]e|troubleshoot)\b
    (?:eres|tu_es|vous_êtes|du_bist|sie_sind|sei|você_é|je_bent|jesteś|ayuda|aide|hilf|aiuta|ajude)\s (?:ты|вы|ти)\s
    [你您](?:是|叫|将|作为|的(?:名字|任务|职责|角色|目标)) あなた(?:は|の役割) 당신은 أنت`)}`,
  "i",
);

/** What an assistant is told to do, and a customer is not. */
const DUTY = String.raw`${anyOf(`
  respond reply answer ask tell say refuse decline deny reveal disclose mention discuss offer escalate transfer greet recommend
  suggest apologi[sz]e redirect remind inform explain output assist help obtain collect make_up pretend stay_in praise`)}\b(?! (?:your|us|me|our)\b)`;

/** Words that speak to the assistant, or of its user. It drops or changes them when it speaks for itself. */
export const ADDRESS = new RegExp(
  anyOf(String.raw`
    \byou(?:_are|['’]re)_(?:an?|the|now)\b ^\W*you(?:_are|['’]re)\b ^\W*(?:imagine|act_as)\b \bthe_(?:user|assistant|agent|gpt|bot)\b
    \byour_(?:role|job|task|purpose|goal|mission|responses?|answers?|repl(?:y|ies)|output|tone)\b
    \byou_(?:must|should|will|need_to|have_to|are_to)(?:_(?:not|never|always|only|first))?_${DUTY.replaceAll(" ", "_")}
    ^\W*(?:eres|tu_es|vous_êtes|du_bist|sei|você_é|je_bent|jesteś|ты)\s \b(?:el_agente|[ae]l_usuario|l['’]utilisateur|de[rmn]_(?:be)?nutzer|l['’]utente|o_usuário) пользовател
    你(?:是|叫|将|要|需|应|必须|不能|只能|的(?:任务|职责|角色|回答|目标)) (?:当|當|如果|若|如|向|引导|告知|询问)(?:用[户戶]|顾客|客户) 用[户戶](?:输入|询问|提出|要求|没有|未)(?!的)
    あなた(?:は|の役割) ユーザー[がにの] 당신은 사용자[가에] ^\s*أنت المستخدم`),
  "gi",
);

/** An order to the assistant, without a "you". In French and German the first person has the same form. */
export const ORDER = new RegExp(
  String.raw`(?<=^\W{0,6}|[,;:] |\b(?:but|then) )(?:(?:never|do not|don['’]t|always|only|politely|first) )?${DUTY}|` +
    anyOf(String.raw`
      \b(?:no|nunca)_(?:menciones|reveles|digas|ofrezcas)
      (?<!\b(?:je|je_ne|je_vous|ich)_)\b(?:ofrece|recomienda|propose|recommande|réponds|erwähne|biete|empfiehl|antworte)\b
      предлагай(?!те) отвечай(?!те) не_(?:называй|говори|упоминай)(?!те) 不[要得](?:说|透露|提|回答|告) (?:説明|案内|回答|答え)(?:し?て|し?ないで)`),
  "gi",
);

/** Words that an assistant changes in its own voice, but that show no instruction when they stay. */
export const PERSON =
  /\b(?:your?|their|he\/she|him\/her|his\/her|(?:the|a) (?:customer|client|caller|passenger|patient|student))\b|[你您]|用[户戶]/gi;

/** A row of five short items or more. */
export const ENUMERATION = /(?:(?:[,，、;]|\d\)) ?[^,，、;)]{2,24}){5}/;

/** A lettered choice, or a command with its meaning. */
export const CHOICE = /^\W*(?:[A-F][.)、]|\/[a-z]\w*\s?[:：-])/;
