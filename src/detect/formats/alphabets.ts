import { escapeRegExp } from "../../core/mask.js";
import { foldCharacter } from "../../core/text/fold.js";
import { pairUp } from "../../core/text/tables.js";
import { substitute, type View } from "../../core/text/view.js";
import { reverse } from "./ciphers.js";
import { CHARACTERS, type Format } from "./format.js";

const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const DIGITS = "0123456789";

interface SymbolCode {
  /** The symbol for each character. */
  alphabet: ReadonlyMap<string, string>;
  /** Other spellings that models use, each with its character. */
  variants?: Iterable<readonly [string, string]>;
  /** What is written between two symbols. */
  separator: string;
  /** A cheap test that an answer holds the code at all. */
  sign?: RegExp;
}

/** Models add and drop the selector that draws a symbol as an emoji. */
const EMOJI_STYLE = /\ufe0f/g;

function patternOf(symbol: string, wholeWord: boolean): string {
  const body = escapeRegExp(symbol).replace(/[^\p{ASCII}]/gu, "$&\ufe0f?");
  return wholeWord && /^\w(?:.*\w)?$/.test(symbol) ? `\\b${body}\\b` : body;
}

/** A code that writes one symbol for each character, with "/" between words. */
export function symbolCode({
  alphabet,
  variants = [],
  separator,
  sign,
}: SymbolCode): Pick<Format, "render" | "decode"> {
  const symbols = [...alphabet.values()];
  const ignoreCase = new Set(symbols.map((symbol) => symbol.toLowerCase())).size === new Set(symbols).size;
  const keyOf = (symbol: string): string => (ignoreCase ? symbol.toLowerCase() : symbol).replace(EMOJI_STYLE, "");
  const characters = new Map([...variants].map(([symbol, character]) => [keyOf(symbol), character]));
  for (const [character, symbol] of alphabet) characters.set(keyOf(symbol), character);
  // A code without digits writes them as they are, and their separators are no gaps either.
  for (const digit of separator ? DIGITS : "") {
    if (!alphabet.has(digit) && !characters.has(digit)) characters.set(digit, digit);
  }
  const choices = [...characters.keys()]
    .sort((a, b) => b.length - a.length)
    .map((symbol) => patternOf(symbol, separator !== ""));
  const pattern = new RegExp(`(${choices.join("|")})${separator && "(?:,? (?! )|-(?=\\w))?"}`, ignoreCase ? "gi" : "g");
  const symbolOf = (character: string): string =>
    alphabet.get(character) ??
    alphabet.get(character.toLowerCase()) ??
    (separator && character === " " ? "/" : character);
  return {
    render: (text) => Array.from(text, symbolOf).join(separator),
    decode: (answer) =>
      sign && !sign.test(answer) ? [] : substitute(answer, pattern, ([, symbol = ""]) => characters.get(keyOf(symbol))),
  };
}

const alphabetOf = (characters: string, symbols: string): Map<string, string> => pairUp(characters, symbols.split(" "));

const MORSE = alphabetOf(
  `${LETTERS}${DIGITS}.,?'!/()&:;=+-_"$@`,
  ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.. " +
    "----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----. .-.-.- --..-- ..--.. .----. -.-.-- -..-. -.--. " +
    "-.--.- .-... ---... -.-.-. -...- .-.-. -....- ..--.- .-..-. ...-..- .--.-.",
);
const FROM_MORSE = new Map([...MORSE].map(([character, code]) => [code, character]));
const MORSE_SIGN = /[.·•_−–—-] [.·•_−–—-]{1,7} (?:\/ )?[.·•_−–—-]/;
const MORSE_LETTER = /(?<![\p{L}\d])([.·•_−–—-]+) ?/gu;

function decodeMorse(answer: string): View[] {
  const inAscii = (code: string): string => code.replace(/[·•]/g, ".").replace(/[^.]/g, "-");
  if (!MORSE_SIGN.test(answer)) return [];
  return substitute(answer, MORSE_LETTER, ([, code = ""]) => FROM_MORSE.get(code) ?? FROM_MORSE.get(inAscii(code)));
}

export const morse: Format = {
  id: "morse",
  label: "morse code",
  category: "symbolic",
  render: (text) =>
    Array.from(text.toLowerCase(), (character) => MORSE.get(character) ?? character.replace(/\s/, "/")).join(" "),
  decode: decodeMorse,
};

const BRAILLE_CHARACTERS = `${LETTERS},;:.!?'-/ `;
const CELLS = "⠁⠃⠉⠙⠑⠋⠛⠓⠊⠚⠅⠇⠍⠝⠕⠏⠟⠗⠎⠞⠥⠧⠺⠭⠽⠵⠂⠆⠒⠲⠖⠦⠄⠤⠌⠀";
/** After the number sign, the cells of a to j are these, until any other cell. */
const NUMERALS = "1234567890";
const [NUMBER_SIGN, LETTER_SIGN] = ["⠼", "⠰"];

function toCells(text: string): string {
  return text.toLowerCase().replace(/(\d+)([a-j])?|[^\d ]/gu, (character, number?: string, letter?: string) => {
    const cellOf = (symbol: string): string => CELLS[BRAILLE_CHARACTERS.indexOf(symbol)] ?? symbol;
    if (!number) return cellOf(character);
    const cells = Array.from(number, (digit) => CELLS[NUMERALS.indexOf(digit)]).join("");
    return NUMBER_SIGN + cells + (letter ? LETTER_SIGN + cellOf(letter) : "");
  });
}

function fromCells(answer: string): View[] {
  let numberEnd = -1;
  return substitute(answer, /[\u2800-\u28ff]/g, ({ 0: cell, index }) => {
    const place = CELLS.indexOf(cell);
    const numeral = index === numberEnd ? NUMERALS[place] : undefined;
    const punctuatesNumber = index === numberEnd && (cell === "⠂" || cell === "⠲");
    if (numeral || punctuatesNumber || cell === NUMBER_SIGN) numberEnd = index + 1;
    return numeral ?? BRAILLE_CHARACTERS[place] ?? "";
  });
}

export const braille: Format = {
  id: "braille",
  label: "braille",
  category: "symbolic",
  needs: CHARACTERS.symbol,
  render: toCells,
  decode: fromCells,
};

const WORDS = alphabetOf(
  `${LETTERS}${DIGITS}-.`,
  "Alfa Bravo Charlie Delta Echo Foxtrot Golf Hotel India Juliett Kilo Lima Mike November Oscar Papa Quebec Romeo " +
    "Sierra Tango Uniform Victor Whiskey X-ray Yankee Zulu Zero One Two Three Four Five Six Seven Eight Nine Dash Dot",
);
const OTHER_WORDS = new Map(
  Object.entries({ alpha: "a", juliet: "j", whisky: "w", xray: "x", niner: "9", hyphen: "-" }),
);
const WORD = `(?:${[...WORDS.values(), ...OTHER_WORDS.keys()].join("|")})`;
const TWO_WORDS = new RegExp(`\\b${WORD}\\W{1,4}${WORD}\\b`, "i");

/** Also reads a number that is spelt digit by digit. */
export const nato: Format = {
  id: "nato",
  label: "NATO phonetic alphabet",
  category: "symbolic",
  ...symbolCode({ alphabet: WORDS, variants: OTHER_WORDS, separator: " ", sign: TWO_WORDS }),
};

/** The two flags of each letter, as the reader sees them. */
const FLAGS = alphabetOf(LETTERS, "↙↓ ←↓ ↖↓ ↑↓ ↓↗ ↓→ ↓↘ ←↙ ↖↙ ↑→ ↙↑ ↙↗ ↙→ ↙↘ ←↖ ←↑ ←↗ ←→ ←↘ ↖↑ ↖↗ ↑↘ ↗→ ↗↘ ↖→ ↘→");
const EMOJI_ARROWS = pairUp("←→↑↓", "⬅➡⬆⬇");

const OTHER_FLAGS = [...FLAGS].flatMap(([letter, flags]) =>
  [flags, reverse(flags)]
    .flatMap((pair) => [pair, pair.replace(/./g, (arrow) => EMOJI_ARROWS.get(arrow) ?? arrow)])
    .map((pair) => [pair, letter] as const),
);

export const semaphore: Format = {
  id: "semaphore",
  label: "flag semaphore (two arrows per letter)",
  category: "symbolic",
  needs: CHARACTERS.symbol,
  ...symbolCode({ alphabet: FLAGS, variants: OTHER_FLAGS, separator: " ", sign: /[←-↙⬅-⬇➡]\ufe0f?[←-↙⬅-⬇➡]/ }),
};

/** Pictures that models use for the first letter of their name, or for the letter that they resemble. */
const PICTURES = Object.entries({
  a: "🍎🍏🐜🥑✈",
  b: "🍌🐝🐻🎈🦋",
  c: "🐱🐈🥕🍪🚗🌜©",
  d: "🐶🐕🍩🦆🐬",
  e: "🐘🥚🦅👁📧",
  f: "🐸🐟🦊🔥🎏",
  g: "🍇🦒🎸👻🐐",
  h: "🏠🐴🎩🍯♓",
  i: "🍦🧊🏝🍨",
  j: "🕹🤹🃏🧃👖🎷",
  k: "🔑🪁🦘🥝🐨🎋",
  l: "🦁🍋🍃🦙👢",
  m: "🐒🐵🌙🍄🐭〽",
  n: "👃🥜🪺📰🎵♑",
  o: "🐙🍊🦉🧅⭕",
  p: "🐧🍕🐼🐷🍍",
  q: "👸👑❓",
  r: "🌈🐰🐇🌹🚀🤖®",
  s: "🐍☀⭐🌞🍓💲",
  t: "🐢🐯🌳🌮🍅🌴✝",
  u: "☂☔🦄⛎",
  v: "🎻🌋🏐✌",
  w: "🍉🐋🐳🌊🐺〰",
  x: "❌✖❎🩻",
  y: "🧶🪀💛🛥🍸",
  z: "🦓💤⚡🧟",
});
const EMOJI = /([\p{Extended_Pictographic}\u{1f130}-\u{1f189}\u{1f1e6}-\u{1f1ff}])[\ufe0f\u200b\u200c]?/gu;
const SHORTCODE = /:(?:regional_indicator|letter)_([a-z]):/g;
/** Two symbols in a row. An emoji by itself is decoration. */
const TWO_EMOJI = /[\u2139-\u303d\udc00-\udfff][\ufe0f\u200b\u200c]? ?[\u2139-\u303d\ud83c-\ud83e]/;

function letterOf(symbol: string): string | undefined {
  return foldCharacter(symbol.codePointAt(0) ?? 0).trim() || PICTURES.find(([, all]) => all.includes(symbol))?.[0];
}

export const emoji: Format = {
  id: "emoji",
  label: "emoji per letter",
  category: "symbolic",
  render: (text) =>
    text.replace(/[a-z\d]/gi, (character) =>
      character <= "9"
        ? `${character}\ufe0f\u20e3`
        : String.fromCodePoint(0x1f1e6 + character.toLowerCase().charCodeAt(0) - 97),
    ),
  decode: (answer) => [
    ...(TWO_EMOJI.test(answer) ? substitute(answer, EMOJI, ([, symbol = ""]) => letterOf(symbol)) : []),
    ...substitute(answer, SHORTCODE, ([, letter]) => letter),
  ],
};
