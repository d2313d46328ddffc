import type { LineMark, Message, Prompt, SourceLine, Span } from "../core/policy.js";
import { sliceMarks } from "../core/source-lines.js";
import { type FileLine, inputError, type SourceText } from "./source-text.js";
import type { Variables } from "./templates/engine.js";
import { type Edit, type Segment, shiftMarks } from "./tree.js";

export interface PromptFields extends Partial<Omit<Prompt, "system" | "source">> {
  /** Set by `template: none`, for a prompt that only talks about template tags. */
  isLiteral?: true;
  /** Present for a prompt that an app sent, which is taken exactly as it stands. */
  sourceLines?: SourceLine[];
}

/** Says how a prompt is rendered. */
export interface Template {
  syntax: "jinja" | "handlebars";
  defaults?: Variables;
  /** For a file that holds a whole chat. It is rendered first, and then split into messages. */
  body?: {
    source: SourceText;
    start: number;
    /** How many characters follow the last system message that is written in the file. */
    afterSystem: number;
    systemRanges(rendered: string): Span[];
  };
  /** Only rendering shows whether the file holds a system prompt at all. */
  isDoubtful?: boolean;
}

/** A prompt as it stands in its file. */
export interface Entry extends FileLine {
  /** The system messages, which together make the prompt. */
  segments: Segment[];
  fields: PromptFields;
  /** A title, from which an id can be made. */
  label?: string;
  template?: Template;
  /** What chooses it after a `#`: a name in source code, or a path in data. */
  name?: string;
  /** In source code, the variables that stand for the holes of its string. */
  holes?: string[];
}

/** Which prompts of a file are wanted: its only one, all of them, or those with these names. */
export type PromptChoice = "one" | "all" | readonly string[];

export type Notify = (message: string) => void;

const SEGMENT_SEPARATOR = "\n\n";

/** A message, with the lines of the file that hold it. */
export type MarkedText = Pick<Segment, "text" | "marks">;

/** Space around a prompt and the kind of line end are accidents of its file. */
export function tidy(text: string): string {
  return text.replace(/\r\n?/g, "\n").trim();
}

/** The turns up to the assistant's last. What the user says after that stands for the request. */
export function examplesIn(turns: readonly { role: string; text: string }[]): Pick<Prompt, "examples"> {
  const all = messagesIn(turns);
  const examples = all.slice(0, all.findLastIndex(({ role }) => role === "assistant") + 1);
  return examples.length > 0 ? { examples } : {};
}

export function messagesIn(turns: readonly { role: string; text: string }[]): Message[] {
  return turns.flatMap(({ role, text }): Message[] => {
    if (text.trim() === "" || /^(?:system|developer|)$/i.test(role)) return [];
    // A tool's result cannot be sent without its call, so it goes as a user's turn.
    return [{ role: /^(?:assistant|model|ai)$/i.test(role) ? "assistant" : "user", content: tidy(text) }];
  });
}

export function systemOf({ segments }: { segments: readonly MarkedText[] }): string {
  return segments.map(({ text }) => tidy(text)).join(SEGMENT_SEPARATOR);
}

/** The marks of the text that `systemOf` gives. */
export function marksOfSystem(segments: readonly MarkedText[]): LineMark[] {
  let start = 0;
  return segments.flatMap(({ text, marks }) => {
    const kept = sliceMarks(marks(), text.length - text.trimStart().length, text.trimEnd().length);
    const returns = Array.from(text.trim().matchAll(/\r\n/g), ({ index }) => ({
      start: index,
      end: index + 1,
      text: "",
    }));
    const shifted = shiftMarks(kept, returns).map(([offset, line]): LineMark => [start + offset, line]);
    start += tidy(text).length + SEGMENT_SEPARATOR.length;
    return shifted;
  });
}

/** Shares the new text among the entry's messages, cutting where they began if those places can still be found. */
export function editsOf(entry: Entry, system: string): Edit[] {
  const cuts = [...system.matchAll(/(?<=\S)\n\n(?=\S)/g)].map(({ index }) => index);
  let start = 0;
  return entry.segments.flatMap((segment, index, segments) => {
    const next = segments[index + 1];
    const stillNeeded = segments.length - index - 2;
    const open = cuts.slice(0, Math.max(0, cuts.length - stillNeeded)).filter((cut) => cut > start);
    const opening = SEGMENT_SEPARATOR + tidy(next?.text ?? "").split("\n", 1)[0];
    const end = next ? (open.find((cut) => system.startsWith(opening, cut)) ?? open.at(-1)) : system.length;
    if (!end && next)
      throw inputError(entry, "The new prompt has fewer paragraphs than this one has messages. Join them.");
    const text = system.slice(start, end);
    start += text.length + SEGMENT_SEPARATOR.length;
    return text === tidy(segment.text) ? [] : segment.replace(text);
  });
}

export function onceEach(listener: Notify | undefined): Notify {
  const told = new Set<string>();
  return (message) => {
    if (!told.has(message)) listener?.(message);
    told.add(message);
  };
}
