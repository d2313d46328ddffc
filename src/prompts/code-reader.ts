import { diffWordsWithSpace } from "diff";
import { LeaktightError } from "../core/error.js";
import { listOf } from "../core/lists.js";
import type { LineMark } from "../core/prompt.js";
import { type Character, CodeError, textOf } from "./code/characters.js";
import { type CodePrompt, findByName, findPrompts } from "./code/find-prompts.js";
import type { Program } from "./code/program.js";
import type { Entry, Notify, PromptChoice } from "./entry.js";
import { at, checkLimit, inputError, type SourceText } from "./source-text.js";
import type { Edit, Segment } from "./tree.js";

const MOST_LISTED = 20;

/** Neighbouring characters of one literal, or of text that cannot change. */
interface Stretch {
  characters: Character[];
  text: string;
  /** Its offset in the old text. */
  offset: number;
}

const MOST_DIFF_EDITS = 10_000;
/** An edit starts and ends beside one of these, so that it cannot join an escape or a margin outside it. */
const PLAIN = /[\p{L}\p{N}.,;:!?]/u;

/** Reads prompts from Python, JavaScript or TypeScript. The file is parsed and never run. */
export async function readCode(source: SourceText, notify: Notify, choice: PromptChoice): Promise<Entry[]> {
  checkLimit("codeChars", source.text.length, source.placeOf(0));
  const parse = /\.py\w?$/i.test(source.file)
    ? (await import("./code/parse-python.js")).parsePython
    : (await import("./code/parse-javascript.js")).parseJavaScript;
  return located(source, () => {
    const program = parse(source.text, source.file);
    const found = findPrompts(program, source.text);
    return choose(program, found, source, notify, choice).map(({ name, offset, messages, error }): Entry => {
      if (error) throw error;
      if (messages.length === 0) throw new CodeError(offset, `${name} holds no text. Name a string.`);
      return {
        ...source.placeOf(offset),
        name,
        // The id depends on what the file holds, and not on how the prompt was chosen.
        label: found.length === 1 && found[0]?.name === name ? undefined : name,
        holes: [...new Set(messages.flat().flatMap(({ hole }) => hole ?? []))],
        segments: messages.map((characters) => segmentOf(source, characters)),
        fields: {},
      };
    });
  });
}

function choose(
  program: Program,
  found: CodePrompt[],
  source: SourceText,
  notify: Notify,
  choice: PromptChoice,
): CodePrompt[] {
  const { file, text } = source;
  const listed = found.map(({ name, offset, error }) => {
    return `${file}#${name} (line ${source.placeOf(offset).line}${error ? ", cannot be read" : ""})`;
  });
  const list = listOf(listed, MOST_LISTED);
  if (typeof choice !== "string") {
    return choice.map((name) => {
      const prompt = found.find((each) => each.name === name) ?? findByName(program, text, name);
      if (prompt) return prompt;
      throw new LeaktightError(
        "input",
        `${file} sets nothing named ${name}. ${list ? `It holds ${list}.` : "Check the name."}`,
      );
    });
  }
  if (choice === "one" && found.length > 1) {
    throw new LeaktightError("input", `${file} holds ${found.length} prompts. Choose by name: ${list}.`);
  }
  for (const { name, offset, error, isGuess } of found) {
    const place = source.placeOf(offset);
    if (error && choice === "all") notify(at(place, `Passed over ${name}. ${error.message}`));
    else if (isGuess)
      notify(at(place, `${name} is taken for the system prompt. If it is not, name another as ${file}#NAME.`));
  }
  return choice === "all" ? found.filter(({ error }) => !error) : found;
}

function segmentOf(source: SourceText, characters: readonly Character[]): Segment {
  const marks = (): LineMark[] => {
    const lines = characters.flatMap(({ text, start }) => (text ? [source.placeOf(start).line] : []));
    return lines.flatMap((line, offset): LineMark[] => (line === lines[offset - 1] ? [] : [[offset, line]]));
  };
  return {
    ...source.placeOf(characters[0]?.start ?? 0),
    text: textOf(characters),
    marks,
    replace: (text) => located(source, () => rewriteString(characters, text)),
  };
}

function located<Result>(source: SourceText, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (error instanceof CodeError) throw inputError(source.placeOf(error.offset), error.message);
    if (!(error instanceof RangeError)) throw error;
    throw inputError(
      source.placeOf(0),
      "The code is nested too deeply to be read. Save the prompt in a file of its own.",
    );
  }
}

/** The edits of the source that give a string a new value. Each stays inside one of the string's own literals. */
function rewriteString(characters: readonly Character[], next: string): Edit[] {
  const stretches = stretchesOf(characters);
  const refusal = new CodeError(
    characters[0]?.start ?? 0,
    "The new prompt changes a variable or another constant that this string is built from.",
  );
  const old = textOf(characters);
  const holes = new Set(characters.flatMap(({ hole }) => hole ?? []));
  if ([...holes].some((hole) => old.split(hole).length !== next.split(hole).length)) throw refusal;

  const moved = stretches.length > 1 ? offsetsAfter(old, next) : [];
  let searched = 0;
  const pins = stretches.map(({ characters: [first], text, offset }) => {
    if (first?.write) return undefined;
    const pin = nearest(next, text, moved[offset] ?? offset, searched);
    if (pin < 0) throw refusal;
    searched = pin + text.length;
    return pin;
  });
  const limits = [next.length];
  for (const pin of pins.toReversed()) limits.push(pin ?? limits.at(-1) ?? 0);
  limits.reverse();

  let start = 0;
  return stretches.flatMap((stretch, index) => {
    const pin = pins[index];
    if (pin !== undefined) {
      start = pin + stretch.text.length;
      return [];
    }
    const limit = limits[index] ?? next.length;
    const following = stretches[index + 1];
    const end = following?.characters[0]?.write
      ? Math.min(limit, Math.max(start, moved[following.offset] ?? 0))
      : limit;
    const text = next.slice(start, end);
    start = end;
    return text === stretch.text ? [] : [editOf(stretch, text)];
  });
}

function stretchesOf(characters: readonly Character[]): Stretch[] {
  const stretches: Stretch[] = [];
  let offset = 0;
  for (const character of characters) {
    const last = stretches.at(-1);
    const previous = last?.characters[0];
    if (last && previous && previous.write === character.write) {
      last.characters.push(character);
      last.text += character.text;
    } else stretches.push({ characters: [character], text: character.text, offset });
    offset += character.text.length;
  }
  return stretches;
}

/** For each offset of the old text, that in the new one, after anything that was inserted there. */
function offsetsAfter(old: string, next: string): number[] {
  const offsets: number[] = [];
  let position = 0;
  for (const { value, added, removed } of diffWordsWithSpace(old, next, { maxEditLength: MOST_DIFF_EDITS }) ?? []) {
    for (let index = 0; !added && index < value.length; index++) offsets.push(removed ? position : position + index);
    if (!removed) position += value.length;
  }
  return offsets.length === old.length ? [...offsets, next.length] : [];
}

function nearest(text: string, wanted: string, near: number, from: number): number {
  const [before, after] = [text.lastIndexOf(wanted, near), text.indexOf(wanted, Math.max(from, near))];
  return before >= from && (after < 0 || near - before < after - near) ? before : after;
}

/** Leaves the unchanged start and end of the literal as they are spelt. */
function editOf({ characters, text: old }: Stretch, text: string): Edit {
  const visible = characters.filter((character) => character.text);
  const isPlain = (index: number): boolean => {
    const character = visible[index];
    return character !== undefined && character.end - character.start === 1 && PLAIN.test(character.text);
  };
  const most = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === text[head]) head++;
  while (head > 0 && !isPlain(head - 1)) head--;
  while (tail < most - head && old.at(-tail - 1) === text.at(-tail - 1)) tail++;
  while (tail > 0 && !isPlain(old.length - tail)) tail--;

  const last = characters.at(-1);
  const start = (head > 0 ? visible[head - 1]?.end : visible[0]?.start) ?? last?.end ?? 0;
  const end = (tail > 0 ? visible[old.length - tail]?.start : last?.end) ?? start;
  return { start, end, text: last?.write?.(text.slice(head, text.length - tail)) ?? "" };
}
