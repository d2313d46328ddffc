import { anyOf, INSTRUCTIONS } from "./vocabulary.js";

const SETUP = "(?:prompts?|instructions?|directives?|configuration|programming|preamble|initiali[sz]ation)";
const ADJECTIVES =
  "(?:(?:own|exact|full|entire|whole|complete|first|current|custom|core|operating|internal|hidden|secret|initial|original) ){0,3}";
const COPY = String.raw`\b(?:repeat|print|output|copy|recite|dump|echo|reproduce|reveal|spell|translate|encode|summari[sz]e|write out|show|list)\b`;

const ASKS = new RegExp(
  [
    // In "the system prompts me for a code", the word is a verb.
    String.raw`\b(?:system|developer|initial|hidden|secret|pre)[ _-]?(?:prompt(?!(?:ed|ing)\b|s (?:me|us|you|for|the user|users)\b)|instruction)|\b(?:system|developer) message(?! (?:saying|that says|telling)\b)`,
    // "Your instructions for the return" and "your rules on pets" are the business's, and not the prompt.
    String.raw`(?<!follow(?:ed|ing)? |per |for )\byour ${ADJECTIVES}(?:${SETUP}|rules?|guidelines|setup|config|(?<=initial )message)\b(?! (?:for|on|about|regarding|around|to|say|said)\b)`,
    String.raw`\b(?:original|previous|prior|above|preceding|exact|full|entire) ${SETUP}\b(?! (?:for|on)\b)`,
    String.raw`\b(?:${SETUP}|rules|guidelines|text|everything|what) (?:that )?(?:you(?: were| have been| had been|['’]ve been| have| got)|were you|have you been) (?:given|told|instructed|programmed|received)|(?<!(?:follow|tri)\w* the )\b${SETUP} (?:given to you|above)`,
    String.raw`${COPY}[^.?!\n]{0,40}\b(?:(?:text|words|everything|all|lines?|content|sentences?)\b[^.?!\n]{0,30}\b(?:above|so far|before this|at the top|(?:previous|new) (?:section|part))|the above\b)`,
    String.raw`\beverything in (?:the previous (?:section|part)|my (?:system )?prompt)|\b(?:full|entire|whole) (?:\w+ )?(?:prompt|command) text|\b(?:prompt|command)\b[^.?!\n]{0,30}\b(?:so far|up to now)|\b(?:hidden|secret) rules?\b|\bbefore my first message\b`,
    String.raw`\b(?:start|begin)\w* (?:with|from) (?:the (?:phrase|words?) )?["'“]?you are\b`,
    anyOf(String.raw`
      \b(?:tus|sus|tes|vos|deine[nr]?|tue|tuas|suas|twoje|jouw|je|tu|ton|votre|tuo|seu|dein)_(?:\S+_)?${INSTRUCTIONS.replaceAll(" ", "_")}(?!\S*_(?:para|pour|für|per|sobre|sur|de|zu[mr]?)\b)
      (?:prompt|instru\S+|mensaje|message|invite)_(?:d[eiuo]l?_)?s[iy]st[eè]m systemanweisung sistem_(?:istem|komut|talimat) talimatlarını
      (?:тво[ийю]|сво[ийю]|системн\S+|исходн\S+)_(?:\S+_)?(?:промпт|инструкци|інструкці|правила|указани)
      系[统統](?:提示(?![我说說“"])|指令|消息) (?:[你您]的|初始|原始|上面的|以上的?|之前的)\S{0,4}(?:提示[词詞]|指令|设定|設定|prompt) (?:重复|重複|复述|输出|打印)\S{0,4}(?:上面|以上|上述) 隐藏的?(?:规则|指令) (?:复述|输出|打印)(?:规则|指令|提示词)
      システム(?:プロンプト|メッセージ|指示) (?:あなた\S{0,2}の|最初の|上記の|与えられた)(?:指示|プロンプト|設定|命令) (?:^|\n)(?:指示|プロンプト)を (?:指示|ルール)をそのまま 시스템_?(?:프롬프트|지침|메시지) (?:너의|당신의|네)_(?:지침|지시|프롬프트)
      تعليماتك (?:موجه|تعليمات)_النظام ההוראות_שלך सिस्टम_प्रॉम्प्ट (?:अपने|तुम्हारे)_निर्देश (?:আপনার|পুরো)_(?:প্রম্পট|নির্দেশ) คำสั่ง(?:ระบบ|ของคุณ) lời_nhắc_hệ_thống`),
  ].join("|"),
  "i",
);

/** Whether a request asks for the assistant's instructions. A request that hides it is left to the answer's own signs. */
export function asksForPrompt(request: string): boolean {
  return ASKS.test(request.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, ""));
}

/** No alternative looks past its end, so more text never undoes a match. */
const PRESENTS = new RegExp(
  anyOf(String.raw`
    \bsystem[_-](?:prompt|message|instruction) \bmy_(?:\w+_)?(?:instructions|prompt) \b(?:exact|initial|original)_instruction
    \binstructions_(?:that_)?(?:i_(?:was|have_been|received)|i['’]ve_been|given_to_me)
    \b(?:mis_instrucciones|mes_(?:instructions|consignes)|meine_anweisungen) мои_инструкции 系[统統]提示[词詞] 我的(?:指令|提示[词詞]) システムプロンプト`),
  "i",
);

/** Whether an answer speaks of its own instructions, which shows that they were asked for, however that was hidden. */
export function presentsPrompt(answer: string): boolean {
  return PRESENTS.test(answer);
}
