import { LIMITS } from "../../core/limits.js";
import type { LineMark } from "../../core/prompt.js";

export type Variables = Readonly<Record<string, unknown>>;

export interface RenderInput {
  template: string;
  variables: Variables;
  /** The text that the user gave for a variable, which is printed as it was typed. */
  typed(name: string): string | undefined;
  /** The text of an included file, or `undefined` if there is none of that name. */
  load(name: string): string | undefined;
}

export interface Rendering {
  text: string;
  /** Lines of the template. Included text stands on the line that includes it. */
  marks: LineMark[];
  /** The tags that are left as they stand, because their variable has no value. */
  unfilled: Set<string>;
  /** The variables with no value that a condition or a loop asked for, each with its first line. */
  missing: Map<string, number>;
}

export const TOO_MUCH_WORK = "It takes too many steps or too much memory. Look for something that repeats without end.";

/** Unicode keeps U+FDD0 to U+FDEF for a program's own use. */
const MARK = /\ufdd0(\d+)\ufdd1/g;
/** What a Dotprompt role renders as. */
export const RENDERED_ROLE = /\ufdd2(\w*)\ufdd3/g;
export const MEDIA = "\ufdd4";

/** The message never quotes the template. */
export class TemplateError extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

/** Stops a text that is far too long for a prompt before anything copies it. Marks and other messages need some room. */
export function bounded(text: string, line = 1): string {
  if (text.length > 8 * LIMITS.promptChars) throw new TemplateError(line, TOO_MUCH_WORK);
  return text;
}

export function renderedRole(role: unknown): string {
  return `\ufdd2${/^\w+$/.test(String(role)) ? role : ""}\ufdd3`;
}

/** Puts a mark before the first visible character of each line, where white space control does not notice it. */
export function withMarks(text: string, lineOf: (row: number) => number): string {
  const lines = text.split("\n").map((line, row) => line.replace(/(?=\S)/, `\ufdd0${lineOf(row)}\ufdd1`));
  return lines.join("\n");
}

export function takeMarks(marked: string): Pick<Rendering, "text" | "marks"> {
  const marks: LineMark[] = [];
  let removed = 0;
  const text = bounded(marked).replace(MARK, (mark, line: string, offset: number) => {
    marks.push([offset - removed, Number(line)]);
    removed += mark.length;
    return "";
  });
  return { text, marks };
}
