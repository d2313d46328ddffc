import { LeaktightError } from "../core/error.js";
import { listOf } from "../core/list-of.js";
import type { LineMark } from "../core/prompt.js";
import { type Character, textOf } from "./code/characters.js";
import { type CodePrompt, findByName, findPrompts } from "./code/find-prompts.js";
import { CodeError, type Program } from "./code/program.js";
import { rewriteString } from "./code/rewrite-string.js";
import type { Choice, Entry, Notify } from "./entry.js";
import { at, checkLimit, inputError } from "./input-error.js";
import type { SourceText } from "./source-text.js";
import type { Segment } from "./tree.js";

const MOST_LISTED = 20;

/** Reads prompts from Python, JavaScript or TypeScript. The file is parsed and never run. */
export async function readCode(source: SourceText, notify: Notify, choice: Choice): Promise<Entry[]> {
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
  choice: Choice,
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
