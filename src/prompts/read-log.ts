import { parseJson } from "../core/json.js";
import { entriesOf } from "../dialects/logs/log-shapes.js";
import type { Entry } from "./entry.js";
import { readRecords } from "./log-records.js";
import type { Bytes } from "./read-lines.js";
import type { DecodeOptions } from "./read-text-file.js";
import { freeId, SentPrompts } from "./sent-prompts.js";
import { at, checkLimit } from "./source-text.js";

export interface Log {
  entries: Entry[];
  /** Some of its calls have the same prompt, which the records of a prompt file would not. */
  hasRepeats: boolean;
  notice: string;
}

/** The prompts in a log that `check` reads, or `undefined` unless most of its rows hold an answer. Ids avoid `taken`. */
export async function readLog(
  input: Bytes,
  file: string,
  taken: Set<string>,
  options: DecodeOptions,
): Promise<Log | undefined> {
  const sent = new SentPrompts();
  const unread: number[] = [];
  let [calls, answered] = [0, 0];
  for await (const record of readRecords(input, { encoding: options.encoding })) {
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

  const entries = sent.distinct().map(
    ({ id, system, line = 1, calls: _, ...fields }): Entry => ({
      file,
      line,
      segments: [{ file, line, text: system, marks: () => [[0, line]], replace: () => [] }],
      fields: { ...fields, id: freeId(id, taken), isLiteral: true },
    }),
  );
  const lost =
    unread[0] && ` ${at({ file, line: unread[0] }, `Rows that cannot be read, from this one on: ${unread.length}.`)}`;
  const notice = `${file} is read as a log. Calls with a prompt: ${calls}. Distinct prompts: ${entries.length}.${lost ?? ""}`;
  return { entries, hasRepeats: calls > entries.length, notice };
}
