import { LIMITS } from "../../core/limits.js";
import type { LineMark } from "../../core/policy.js";

export type Variables = Readonly<Record<string, unknown>>;

/** One rendering. The engine fills `unfilled` and `missing`. */
export interface RenderJob {
  variables: Variables;
  /** The texts that the user gave for variables, which are printed as they were typed. */
  typed: ReadonlyMap<string, string>;
  /** The text of an included file, if there is one. `spellings` are the file names that `name` may stand for. */
  load(name: string, spellings?: string[]): string | undefined;
  /** The error for a line of the template. `reason` never quotes the template. */
  fault(line: number, reason: string): Error;
  /** The tags that are left as they stand, because their variable has no value. */
  unfilled: Set<string>;
  /** The variables with no value that a condition or a loop asked for, each with its first line. */
  missing: Map<string, number>;
}

export interface Rendering {
  text: string;
  /** Lines of the template. Included text stands on the line that includes it. */
  marks: LineMark[];
}

export const TOO_MUCH_WORK = "It takes too many steps or too much memory. Look for something that repeats without end.";

/** Unicode keeps U+FDD0 to U+FDEF for a program's own use. */
const MARK = /\ufdd0(\d+)\ufdd1/g;
/** What a Dotprompt role renders as. */
export const RENDERED_ROLE = /\ufdd2(\w*)\ufdd3/g;
export const MEDIA = "\ufdd4";

/** Puts a mark before the first visible character of each line, where white space control does not notice it. */
export function withMarks(text: string, lineOf: (row: number) => number): string {
  const lines = text.split("\n").map((line, row) => line.replace(/(?=\S)/, `\ufdd0${lineOf(row)}\ufdd1`));
  return lines.join("\n");
}

export function takeMarks(marked: string, { fault }: RenderJob): Rendering {
  // A text that is far too long for a prompt is stopped before anything copies it. Marks and other messages need some room.
  if (marked.length > 8 * LIMITS.promptChars) throw fault(1, TOO_MUCH_WORK);
  const marks: LineMark[] = [];
  let removed = 0;
  const text = marked.replace(MARK, (mark, line: string, offset: number) => {
    marks.push([offset - removed, Number(line)]);
    removed += mark.length;
    return "";
  });
  return { text, marks };
}
