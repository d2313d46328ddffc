import { LeaktightError } from "../core/error.js";
import { LIMITS } from "../core/limits.js";
import { lineStarts } from "../core/source-lines.js";
import { countBelow } from "../core/text/tables.js";

export interface FileLine {
  file: string;
  line: number;
}

export const BLANK_OR_COMMENT = /^\s*(?:#|$)/;
const OVER_LIMIT = {
  promptChars: "The prompt is over the limit of # characters. Scan a shorter one.",
  codeChars: "The source file is over the limit of # characters. Move the prompt into a smaller one.",
  nestingDepth: "The nesting is over the limit of # levels. Flatten it.",
  values: "The values are over the limit of #. Split the file, or use JSON Lines.",
  yamlAliases: "The aliases are over the limit of #. Write the values out.",
};

/** A decoded file that can say on which line an offset lies. */
export class SourceText {
  readonly #starts: number[];

  /** `firstLine` is for text that is only a part of its file. */
  constructor(
    readonly file: string,
    readonly text: string,
    private readonly firstLine = 1,
  ) {
    this.#starts = lineStarts(text);
  }

  placeOf(offset: number): FileLine {
    return { file: this.file, line: this.firstLine + countBelow(this.#starts, this.#starts.length, offset + 1) - 1 };
  }

  lineStart(line: number): number {
    return this.#starts[line - this.firstLine] ?? this.text.length;
  }

  /** The offset of the line break after `offset`, or the end of the text. */
  lineEnd(offset: number): number {
    const end = this.text.indexOf("\n", offset);
    return end < 0 ? this.text.length : end;
  }

  /** The start of the first line from `offset` that `pattern` does not match. */
  skipLines(offset: number, pattern: RegExp): number {
    let at = offset;
    while (at < this.text.length && pattern.test(this.text.slice(at, this.lineEnd(at)))) at = this.lineEnd(at) + 1;
    return at;
  }

  /** Matches a sticky pattern at `offset`. */
  match(pattern: RegExp, offset: number): RegExpExecArray | null {
    pattern.lastIndex = offset;
    return pattern.exec(this.text);
  }
}

/** Prefixes a message with `file:line`, which editors and terminals turn into a link. */
export function at({ file, line }: FileLine, message: string): string {
  return `${file}:${line}: ${message}`;
}

/** `message` must not quote the file, which may hold secrets. */
export function inputError(place: FileLine, message: string): LeaktightError {
  return new LeaktightError("input", at(place, message));
}

export function checkLimit(name: keyof typeof OVER_LIMIT, count: number, place: FileLine): void {
  if (count > LIMITS[name])
    throw inputError(place, OVER_LIMIT[name].replace("#", LIMITS[name].toLocaleString("en-US")));
}
