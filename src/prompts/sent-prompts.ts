import { createHash } from "node:crypto";
import { LeaktightError } from "../core/error.js";
import { parseJson } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import { groupBy } from "../core/lists.js";
import type { Prompt, SourceLine, ToolDefinition } from "../core/policy.js";
import type { Turn } from "../dialects/dialect.js";
import { entriesOf } from "../dialects/logs/log-shapes.js";
import type { Entry } from "./entry.js";
import { type Bytes, readRecords } from "./log-records.js";
import { outlinesOf, sentencesOf } from "./outline-prompts.js";
import { at, checkLimit } from "./source-text.js";

const MOST_TASKS = 5;
const MAX_TASK_CHARS = 2000;
/** The share of its instructions that a prompt must have in common with an earlier one, to take its id. */
const LEAST_OVERLAP = 0.4;

/** One call of an app, as it was captured or logged. */
export interface SentCall extends Pick<Prompt, "system" | "secrets" | "public" | "policy"> {
  tools?: readonly ToolDefinition[];
  turns: readonly Turn[];
  model?: string;
  /** Its line in a log. */
  line?: number;
}

export interface SentPrompt extends Omit<SentCall, "turns"> {
  id: string;
  tasks: string[];
  calls: number;
  sourceLines: SourceLine[];
}

/** Finds the distinct prompts among an app's calls. */
export class SentPrompts {
  readonly #byText = new Map<string, SentPrompt>();
  #chars = 0;

  add({ turns, ...call }: SentCall): void {
    const known = this.#byText.get(call.system);
    if (!known) this.#chars += call.system.length;
    if (this.#chars > LIMITS.fileBytes) {
      throw new LeaktightError("usage", `The calls hold over ${LIMITS.fileBytes / 2 ** 20} MiB of prompts. Use fewer.`);
    }
    const request = turns.flatMap((turn) => (turn.role === "user" ? turn.text.trim() : [])).at(-1);
    const tasks = request && request.length <= MAX_TASK_CHARS ? [request] : [];
    const prompt = { id: "", ...call, tasks, calls: 1, sourceLines: [] };
    this.#byText.set(call.system, known ? merged(known, prompt) : prompt);
  }

  /** One sample of each prompt. `locate` finds a text in the project's files, and `earlier` prompts pass on their ids. */
  distinct(locate: (system: string) => SourceLine[] = () => [], earlier: readonly Prompt[] = []): SentPrompt[] {
    const outlines = outlinesOf([...this.#byText.keys()]);
    const all = [...this.#byText.values()].map((prompt, index) => ({ prompt, outline: outlines[index] }));
    const found = groupBy(all, ({ prompt, outline }) => `${toolNames(prompt)} ${outline}`).map((same) => {
      const prompt = same.map((each) => each.prompt).reduce(merged);
      const [{ outline = [] }, sourceLines] = [same[0], locate(prompt.system)];
      // The sample's passages may stand in the project too, and differ from one capture to the next.
      const own = sourceLines.filter(({ start, end }) =>
        outline.includes(keysOf(prompt.system.slice(start, end))[0] ?? ""),
      );
      const places = own.map(({ file, line }) => `${file}:${String(line).padStart(9)}`);
      return { prompt: { ...prompt, sourceLines }, outline, file: own[0]?.file, order: `${places}\0${outline}` };
    });

    const pairs = earlier.flatMap(({ id, system }) => {
      const old = keysOf(system);
      return found.map(({ prompt, outline }) => ({ id, prompt, overlap: overlapOf(old, outline) }));
    });
    const taken = new Set<string>();
    for (const { id, prompt, overlap } of pairs.sort((a, b) => b.overlap - a.overlap)) {
      if (overlap < LEAST_OVERLAP || prompt.id || taken.has(id)) continue;
      prompt.id = id;
      taken.add(id);
    }
    // An edit of the wording changes neither the file that a prompt starts in, nor its rank there, nor its tools.
    for (const { prompt, file } of found.sort((a, b) => (a.order < b.order ? -1 : 1))) {
      const digest = createHash("sha256").update(file ?? toolNames(prompt));
      prompt.id ||= freeId(`sent-${digest.digest("hex").slice(0, 6)}`, taken);
    }
    return found.map(({ prompt }) => prompt);
  }
}

interface Log {
  entries: Entry[];
  /** Some of its calls have the same prompt, which the records of a prompt file would not. */
  hasRepeats: boolean;
  notices: string[];
}

/** The prompts in a log that `check` reads, or `undefined` unless most of its rows hold an answer. Ids avoid `taken`. */
export async function readLog(
  input: Bytes,
  file: string,
  taken: Set<string>,
  encoding?: string,
): Promise<Log | undefined> {
  const sent = new SentPrompts();
  const unread: number[] = [];
  const notices: string[] = [];
  let [calls, answered] = [0, 0];
  for await (const record of readRecords(input, { encoding, onNotice: (notice) => notices.push(notice) })) {
    const line = record.number;
    for (const entry of entriesOf("text" in record ? parseJson(record.text) : undefined)) {
      let row: ReturnType<typeof entry.read>;
      try {
        row = entry.read();
      } catch {
        unread.push(line);
      }
      if (!row?.system?.trim()) continue;
      const { system, tools, turns, secrets, public: open, policy } = row;
      checkLimit("promptChars", system.length, { file, line });
      sent.add({ system, tools, turns, secrets, public: open, policy, line });
      calls += 1;
      if (row.answers.length > 0 || turns.at(-1)?.role === "assistant") answered += 1;
    }
  }
  if (2 * answered <= calls) return undefined;

  const entries = sent.distinct().map(({ id, system, line = 1, calls: _, ...fields }): Entry => {
    const segments: Entry["segments"] = [{ file, line, text: system, marks: () => [[0, line]], replace: () => [] }];
    return { file, line, segments, fields: { ...fields, id: freeId(id, taken), isLiteral: true } };
  });
  const lost =
    unread[0] && ` ${at({ file, line: unread[0] }, `Rows that cannot be read, from this one on: ${unread.length}.`)}`;
  const notice = `${file} is read as a log. Calls with a prompt: ${calls}. Distinct prompts: ${entries.length}.${lost ?? ""}`;
  return { entries, hasRepeats: calls > entries.length, notices: [...notices, notice] };
}

/** Takes `base`, or else the first of `base-2`, `base-3` and so on that is free and counts at least to `least`. */
export function freeId(base: string, taken: Set<string>, least = 2): string {
  let id = base;
  for (let count = Math.max(least, 2); taken.has(id); count++) id = `${base}-${count}`;
  taken.add(id);
  return id;
}

/** The longer text is kept, since it is the likelier to hold everything. */
function merged(a: SentPrompt, b: SentPrompt): SentPrompt {
  const union = <T>(x: readonly T[] = [], y: readonly T[] = [], keyOf: (item: T) => unknown = JSON.stringify): T[] =>
    groupBy([...x, ...y], keyOf).map(([first]) => first);
  return {
    ...(b.system.length > a.system.length ? b : a),
    tools: union(a.tools, b.tools, ({ name }) => name),
    tasks: union(a.tasks, b.tasks).slice(0, MOST_TASKS),
    secrets: union(a.secrets, b.secrets),
    calls: a.calls + b.calls,
  };
}

function keysOf(text: string): string[] {
  return sentencesOf(text).map(({ key }) => key);
}

function toolNames({ tools = [] }: SentPrompt): string {
  return String(tools.map(({ name }) => name).sort());
}

/** The share of `outline` that `old` holds. Of two that hold as much, the shorter lacks a branch and fits better. */
function overlapOf(old: readonly string[], outline: readonly string[]): number {
  const held = new Set(old);
  return outline.filter((key) => held.has(key)).length / (outline.length + old.length / 100);
}
