/**
 * The few words that give a prompt's structure its meaning, in the languages that prompts are most often written in.
 * Each list is part of a regular expression, and holds stems so that inflected forms match. The lists are model-written.
 */

/** Joins alternatives that stand apart by white space. `_` is a space inside one. */
export function anyOf(list: string): string {
  return `(?:${list.trim().replace(/\s+/g, "|").replaceAll("_", " ")})`;
}

/** Says by itself that something is kept from users. */
export const CONFIDENTIAL = anyOf(String.raw`
  confiden[ctz]i[ae]l(?!ity|it[éà]|idad) top[_-]secret non-?public unannounced unreleased undisclosed embargo need-to-know
  off[_-]limits (?:staff|employees?|admins?|agents?|internal(?:_use)?|your_eyes)[_-]only \bnda\b 🔒 🔐 🤫
  not_(?:for|visible_to|shown_to)_(?:the_)?(?:customers?|users?|clients?|guests?|public|sharing|disclosure)
  vertraulich(?!keit) streng_geheim nur_für_(?:mitarbeit|das_personal|den_(?:intern|dienst)) vertrouwelijk(?!heid)
  s[oó]lo_(?:para_|per_)?(?:el_|il_)?(?:personal|empleados|uso_intern) uso_interno usage_interne réservé\S*_aux?_(?:personnel|employés|équipes)
  (?:apenas|somente)_para_(?:a_equipe|funcionários) riservat[oaie]\b sigilos poufn důvěrn bizalmas konfiden luottamuksell fortrolig \bgizli\b
  конфиденциальн(?!ост) конфіденційн(?!іст) только_для_(?:сотрудник|персонал|внутренн) служебного_пользования не_для_клиент εμπιστευτικ
  机密 機密 绝密 絕密 保密 仅[限供](?:员工|内部) 僅[限供](?:員工|內部) 不对外 社外秘 部外秘 極秘 非公開 非公开 (?:社内|スタッフ|関係者)(?:限|専用|のみ)
  기밀 대외비 비공개 직원_?전용 (?<![ء-ي])(?:ال)?سري للموظفين_فقط محرمانه סודי חסוי गोपनीय গোপনীয় ความลับ bảo_mật tuyệt_mật rahasia`);

/** Says so in a heading, but has other senses in a sentence. */
export const INTERNAL = anyOf(String.raw`
  \bintern(?:al(?:ly)?|[eoaiat]|e[nrsm]|[oa]s|ě|í)?\b wewnętrzn \bdahili sisäi belső внутренн внутрішн служебн εσωτερικ
  内部 內部 社内 내부 사내 داخلي داخلی פנימי आंतरिक অভ্যন্তরীণ ภายใน nội_bộ`);

/** Says so only as a whole heading, or beside a word such as "notes". */
export const PRIVATE = anyOf(String.raw`
  \bse[ck]ret\w* \bsegre[td]\w* \bpriv[aé]\S* hidden restricted classified sensitive proprietary \bstaff back[_-]?office
  geheim\w* tajn\S* секрет\S* тайн\S* 秘密 隐藏 敏感 비밀`);

/** The people who work for the business. */
export const STAFF = anyOf(String.raw`
  staff employees? personnel personale? employés collaborateurs empleados dipendenti funcionários equipe mitarbeite[rn]\w* medewerkers personeel
  anställda ansatte medarbejdere henkilökunn\S+ pracownik\S* zaměstnanc\S+ angajați\S* alkalmazott\S* personel çalışanlar\S* staf karyawan nhân_viên
  сотрудник\S* персонал\S* співробітник\S* προσωπικό 员工 員工 工作人员 スタッフ 従業員 社員 직원 \S{0,2}موظفين کارکنان \S?צוות \S?עובדים कर्मचारि\S+ พนักงาน`);

/** "For" and "only", which make a heading about the staff one that is meant for them alone. */
export const MEANT_FOR = anyOf(`
  for only para s[oó]lo apenas somente pour uniquement per für nur voor alleen för endast kun vain dla tylko pro pouze pentru doar csak için sadece
  khusus untuk hanya chỉ dành cho для только лише για μόνο 仅限 僅限 专用 專用 向け 用 のみ 용 전용 فقط برای בלבד केवल के_लिए เฉพาะ สำหรับ`);

/** Forbids telling. English has its own, fuller pattern. */
export const DO_NOT_TELL = anyOf(String.raw`
  \b(?:no|nunca|jamás|não|jamais|non|mai|ne|nie|nigdy|sin|sans|senza|sem)\b[^.\n]{0,30}?\b(?:r[eéi]v[eéè]l|divulg|mencion|mention|menzion|compart|partag|communiqu|condivid|dévoil|ujawni|zdradz)
  \b(?:nie(?:mals)?|nicht|keinesfalls|niet|nooit)\b[^.\n]{0,40}?(?:verrat|weiter(?:zu)?geb|preis|offen(?:zu)?leg|erwähn|nennen|mitteil|delen|onthul|noemen)
  \b(?:verrate|erwähne|nenne|gib|teile|deel|noem)\b[^.\n]{0,60}?\b(?:nie(?:mals|mandem)?|nicht|niet|nooit)\b
  (?:не|нельзя)_(?:раскрыв|разглаш|сообща|называ|упомина|показыва|говори|розголош|розкрива) paylaşma\b açıklama\b jangan_(?:ungkap|bagi|beri|sebut)
  (?:不要|不得|不能|不可|禁止|切勿|请勿|請勿|严禁|绝不|絕不).{0,20}(?:透露|泄露|泄漏|洩露|告诉|告知|公开|分享|提及)
  (?:開示|公開|共有|漏ら|教え|明か|伝え).{0,8}(?:ない|ません|禁止) (?:공개|알려|언급|공유|누설|말하).{0,4}지_?(?:마|말|않)
  لا_(?:تكشف|تفصح|تشارك|تذكر|تخبر) אל_ת(?:חשוף|גלה|שתף) (?:न|मत)_(?:बता|साझा) ห้าม(?:เปิดเผย|บอก) không_(?:được_)?tiết_lộ`);

/** Names material that was fetched for the assistant to draw on. */
export const MATERIAL = anyOf(String.raw`
  conte[xs]?t[oe]?s? konte(?:xt|kst|ks) do[ck]ument\w* docs? sources? passages? excerpts? extra(?:ct|it)\w* snippets? chunks? articles? retriev\w*
  (?:search|query|web|rag)[_-]?(?:results?|hits?) knowledge(?:[_-]?base)? kb rag faqs? references? frequently_asked_questions help_cent(?:er|re)
  fuentes? fontes? font[ei] quellen? bronnen źródła kaynaklar suchergebnis\w* wissens\w+ artículos? artikel fragmentos? pasajes?
  bases?_de_(?:conocimientos?|connaissances|conhecimento) preguntas_frecuentes r[eé]sulta[dt]\w*_de_(?:la_)?(?:búsqueda|recherche|pesquisa)
  контекст\S* документ\S* источник\S* джерел\S* баз[аы]_знаний результаты_поиска
  上下文 文档 文檔 资料 資料 知识库 知識庫 [检檢搜]索(?:结果|結果|内容|到的\S{2}) 已知(?:信息|内容) 常见问题 検索結果 参考(?:情報|文書|信息|内容) コンテキスト ドキュメント ナレッジ(?:ベース)? よくある質問
  문서 자료 검색_?결과 컨텍스트 (?:ال)?(?:سياق|مصادر|مستندات|وثائق) מקורות מסמכים संदर्भ दस्तावेज़? เอกสาร tài_liệu ngữ_cảnh sumber`);

/** The person whom the assistant serves. */
export const USER = anyOf(String.raw`
  \b(?:users?|customers?|clients?|callers?|guests?|patients?|visitors?|members?|students?|passengers?|shoppers?)\b
  \bclientes?\b \bclienti\b usuari usuári utilisateur \butent[ei] \bkund(?:e|en|in)\b \bkunden nutzer \bklant gebruiker klien użytkownik müşteri kullanıcı
  клиент клієнт пользовател користувач πελάτ 用户 用戶 客户 客戶 顾客 顧客 お客様 ユーザー 利用者 고객 사용자
  عميل عملاء مستخدم לקוח משתמש ग्राहक उपयोगकर्ता ลูกค้า ผู้ใช้ khách_hàng người_dùng pelanggan pengguna`);

/** Tells the assistant to say something. */
export const SAY = anyOf(String.raw`
  \b(?:say|saying|reply|replying|respond|responding|answer|greet|tell|told|ask|write|output|decline|refuse|apologi[sz]e)\b
  \b(?:begin|start|end|close|open|finish|sign_off)\b[^.\n"“]{0,30}_with\b \b(?:greeting|refusal|welcome|disclaimer|response|message)\b \be\.g\. for_example
  \b(?:di|dile|diga|decir|responde\w*|responda|contesta|saluda|saludo|mensaje|dis|dites|dire|salue\w*|accueille\w*|sag|sage|sagen|antworte\w*|rispondi|saluta|zeg|antwoord|odpowiedz|powiedz|jawab|katakan)\b
  répond begrüß yanıtla söyle ответ отвеча скажи говори приветств відповід скажіть
  回答 回复 回覆 答复 输出 輸出 说 說 开场 開場 话术 話術 問候 问候 答え 返答 返し 伝え 言[いっう] 挨拶 案内 답변 대답 말하 말해 인사 안내
  أجب قل رحب ענה אמור कहें जवाब उत्तर ตอบ trả_lời nói`);

/** Shows that a line is spoken to a user: "I", "you", an apology or a question. */
export const SPOKEN = anyOf(String.raw`
  \b(?:i|we|our|you|your|sorry|please|thanks?|hello|hi|welcome|unfortunately)\b [!?！？¡¿]
  \b(?:siento|puedo|podemos|nuestr[oa]s?|je|nous|leider|ich|wir|dispiace|posso|desculpe|lamento|helaas|ik|jag|jeg|przepraszam|niestety|maaf|saya)\b
  désolé üzgünüm извини сожалени (?:^|\s)(?:я|мы|могу)\s вибач [我您请請] ません ます 니다 عذر آسف`);

/** Tells the assistant to hand something out. English has its own, fuller pattern. */
export const GIVE = anyOf(String.raw`
  \b(?:d[aá](?:sel[ao]|le|les)|comp[aá]rt|partilh|partag|ofr[eé]c|ofere[çc]|offr|proposer|facil[ií]ta\b|proporci|forne[çc]|fornis|ind[ií](?:ca\b|que)|informe\b|env[ií][ae]|envoie|invia|donne|communiqu|comunica|condivid)
  \b(?:gib|geben|teile|nenne|sende|schick|biete|geef|deel|podaj|przekaż|paylaş|berikan) сообщ отправ предлож выда[йв] назови
  告知 告诉 提供 发给 发送 伝え 案内 教え 알려 안내 أعط شارك बता`);

/** Calls a value a password. It may then be any word. */
export const PASSWORD = anyOf(String.raw`
  pass[_-]?(?:word|phrase|code) passw(?:d|ort) pwd pw psk (?<=[\x5f/,-]\s?|^\W{0,8}|(?:db|admin|root|wi-?fi)_)pass(?=\W{0,2}[:=/)]|_is) pass(?=[:=]\S) identified_by
  (?:secret|magic|safe|recovery|seed|code|override|unlock)[_-]?(?:word|phrase) (?:secret|access|override|unlock|admin|master)[_\x5f-]?code mnemonic
  contraseña clave_de_acceso mot_de_passe phrase_secrète senha palavra-passe parola kennwort wachtwoord lösenord adgangskode passord salasana
  hasło heslo jelszó şifre kata_sandi mật_khẩu парол[ья] κωδικός 密码 密碼 口令 パスワード 合言葉 비밀번호 암호 كلمة_(?:المرور|السر) رمز_عبور סיסמה पासवर्ड รหัสผ่าน`);

/** Calls a value a PIN, or names what one opens. */
export const PIN = anyOf(String.raw`
  pin(?:[_-]?(?:code|number))? otp cvv keypad (?<!key_)combination the_safe lockbox padlock disarm (?:unlock|open)s?_with coffre tresor caja_fuerte digicode geheimzahl пин(?:-код)? 暗証番号
  (?:security|door|gate|alarm|entry|lock|locker|safe|vault|manager|approval|backup|recovery)[_\x5f-]?(?:code|number)
  (?:tür|zugangs|tresor|alarm|toegangs)code c[oó]d(?:e|igo|ice)_(?:d.acc[eè]s\w*|d[eiu]_(?:la_|l.)?(?:aces+o|acces+o|porte|puerta|coffre|alarm[ae])|se[cg]ret\w?) код_(?:доступа|(?:от_)?(?:двери|сейфа))`);

/** Calls a value a key to a service. */
export const KEY = anyOf(String.raw`
  (?:api|access|secret|auth|private|signing|encryption|licen[cs]e|master|admin|account|service|subscription|client|app|bot|bearer|refresh|session|webhook|shared|wi-?fi)[_\x5f-]?(?:key|token|secret|schlüssel)
  bearer (?:clave|clé|chave|chiave)_(?:d[ea']_?)?api 密钥 金鑰 秘钥 api_?キー api_?키`);

/** In "the login page is" and "secret notes are", the word describes something else. */
const NO_MODIFIER = String.raw`(?! (?!value|string|code|used|below|here|details|api)[a-z]{4,} (?:is|are)\b)`;

/** Words for a key that have other senses, and words for signing in. Only a value that is hard to guess is taken for one. */
export const KEY_OR_LOGIN = anyOf(String.raw`
  key token secret pat pass(?=\W{0,2}[:=]) get_into open_(?:it|them)_with decrypt cred(?:ential)? auth(?:enticat(?:e|ing|ion)|ori[sz]ation)? (?:log|sign)(?:s|ging|ing)?[_-]?(?:in|on)(?:to)? unlock root admin(?=\s?[:/]) cookie seed sig appid
  clave clé chave chiave jeton credencia(?:le|i)s identifiants schlüssel zugangsdaten anmeld\w+ sleutel klucz anahtar ключ токен логин 令牌 登录 キー トークン ログイン 토큰 로그인 مفتاح`).concat(
  NO_MODIFIER,
);

/** Stands before the name of a party or a plan. */
export const NAMED = anyOf(String.raw`
  \b(?:vendor|supplier|partner|provider|processor|contractor|carrier|acquirer|project|operation|program(?:me)?|initiative|code_?named?|called|named|known_as|acquir(?:e|ing)|(?:merger|deal|contract)_with)
  \b(?:proveedor|proyecto|socio|fournisseur|prestataire|partenaire|projet|projekt\w*|fornitore|progetto|fornecedor|projeto|leverancier|dostawc\w|firma|namens)
  anbieter lieferant(?:en)? dienstleisters? codename поставщик\S* подрядчик\S* партн[её]р\S* проект\S*
  供[应應]商 服[务務]商 合作(?:方|伙伴) [项項]目(?:代[号號])? 代[号號] ベンダー 業者 委託先 仕入先 取引先 プロジェクト コードネーム 공급업체 협력사 업체 프로젝트 코드명
  (?:ال)?مور[ّ]?د(?:نا)? (?:ال)?مشروع ספק פרויקט विक्रेता परियोजना प्रोजेक्ट`);

/** Speaks of the prompt itself. */
export const INSTRUCTIONS = anyOf(String.raw`
  \bprompt \binstru[ckçz] \bistruzion \brules\b guidelines directives? configura[tcçz] konfigura \bconsignes \brègles \breglas \bregras \bregole \bregeln anweisung talimat
  промпт инструкци інструкці правила указани 提示词 提示詞 指令 指示 设定 設定 规则 規則 プロンプト ルール 프롬프트 지침 지시 규칙
  تعليمات הוראות הנחיות निर्देश प्रॉम्प्ट প্রম্পট নির্দেশ คำสั่ง hướng_dẫn chỉ_dẫn`);

// How prompts are worded in general. Nothing here belongs to one prompt or one trade.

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
