import { LineCounter } from "yaml";
import { lineStarts } from "../core/source-lines.js";
import type { Place } from "./input-error.js";

/** A decoded file that can say on which line an offset lies. */
export class SourceText {
  readonly file: string;
  readonly text: string;
  readonly #firstLine: number;
  readonly #lines = new LineCounter();

  /** `firstLine` is for text that is only a part of its file. */
  constructor(file: string, text: string, firstLine = 1) {
    this.file = file;
    this.text = text;
    this.#firstLine = firstLine;
    for (const start of lineStarts(text)) this.#lines.addNewLine(start);
  }

  placeOf(offset: number): Place {
    return { file: this.file, line: this.#firstLine + this.#lines.linePos(offset).line - 1 };
  }

  lineStart(line: number): number {
    return this.#lines.lineStarts[line - this.#firstLine] ?? this.text.length;
  }

  /** The offset of the line break after `offset`, or the end of the text. */
  lineEnd(offset: number): number {
    const end = this.text.indexOf("\n", offset);
    return end < 0 ? this.text.length : end;
  }

  /** Matches a sticky pattern at `offset`. */
  match(pattern: RegExp, offset: number): RegExpExecArray | null {
    pattern.lastIndex = offset;
    return pattern.exec(this.text);
  }
}
