import { readFileSync, statSync } from "node:fs";
import { globSync } from "tinyglobby";
import { countWhile } from "../core/lists.js";
import type { SourceLine } from "../core/policy.js";
import { splitSentences } from "../core/text/split-sentences.js";
import { isSourceCode, readerByName } from "./readers.js";

const NOT_THE_PROJECTS = [
  "**/{node_modules,site-packages,venv,vendor,dist,build,target}/**",
  "**/{run.json,*.hardened.*,*.withheld.*,*.jsonl,*.ndjson}",
];
const MAX_FILE_BYTES = 1024 * 1024;
const MOST_FILES = 20_000;
const CAPTURED = /"?captured"?:\s*\{?\s*"?version"?:/;
/** Fewer letters than this stand in many files by chance. */
const LEAST_LETTERS = 20;

/** These may quote a prompt, but are not where it is kept. */
export const QUOTES_PROMPTS = /(?:^|[/._-])(?:tests?|spec|fixtures?|docs?|readme|changelog)[/._-]/i;

/** The code and the text files in the current folder and below, other than captures. */
export function* projectFiles(): Generator<{ file: string; text: string }> {
  const files = globSync("**", { ignore: NOT_THE_PROJECTS, followSymbolicLinks: false, deep: 10 }).sort();
  const isText = (file: string): unknown => isSourceCode(file) || readerByName(file) || file.endsWith(".toml");
  for (const file of files.filter(isText).slice(0, MOST_FILES)) {
    try {
      const text = statSync(file).size <= MAX_FILE_BYTES ? readFileSync(file, "utf8") : "";
      if (text && !CAPTURED.test(text)) yield { file, text };
    } catch {
      // A file that cannot be read only goes without a mention.
    }
  }
}

/** Returns the function that finds a prompt's sentences in the project, however they are quoted, escaped or wrapped. */
export function sourceLocator(): (system: string) => SourceLine[] {
  const files = Array.from(projectFiles(), ({ file, text }) => {
    const lines = text.split("\n").map(lettersOf);
    let end = 0;
    return { file, letters: lines.join(""), ends: lines.map(({ length }) => (end += length)) };
  });
  return (system) => {
    const sentences = splitSentences(system).map((span) => ({
      ...span,
      own: lettersOf(system.slice(span.start, span.end)),
    }));
    const candidates = files.flatMap(({ file, letters, ends }) => {
      const held = sentences.flatMap(({ start, end, own }) => {
        // A value may have been filled in, so the sentence's opening or its close is enough.
        const piece = Math.max(LEAST_LETTERS, own.length / 3);
        const found = [own, own.slice(0, piece), own.slice(-piece)].find((each) => letters.includes(each));
        if (!found) return [];
        const offset = letters.indexOf(found);
        return { start, end, file, line: 1 + countWhile(ends.length, (row) => (ends[row] ?? 0) <= offset), found };
      });
      // JSON is often a record of a call, which holds more of a prompt than any one module does.
      const weight = QUOTES_PROMPTS.test(file) ? 0 : file.endsWith(".json") ? 0.1 : 1;
      return held.map((each) => ({ ...each, rank: weight * (each.found.length + held.length) }));
    });
    const best = new Map(candidates.sort((a, b) => a.rank - b.rank).map((each) => [each.start, each]));
    return [...best.values()].sort((a, b) => a.start - b.start).map(({ found, rank, ...line }) => line);
  };
}

function lettersOf(text: string): string {
  return text.replace(/\\[nrt]|[^\p{L}\p{N}]/gu, "");
}
