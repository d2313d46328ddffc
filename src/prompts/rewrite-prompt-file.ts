import { isDeepStrictEqual } from "node:util";
import iconv from "iconv-lite";
import { LeaktightError } from "../core/error.js";
import { type Entry, editsOf, systemOf, tidy } from "./entry.js";
import { decodeFile, readBytes } from "./read-text-file.js";
import { readerOf } from "./readers.js";
import { SourceText } from "./source-text.js";
import { applyEdits, type Edit } from "./tree.js";

/**
 * The bytes of `file` with some system prompts replaced and all else as it was. `systems` maps a prompt as
 * `readPrompts` gave it to its new text, which is trimmed as any prompt is. `label` is the encoding that it was given.
 * `names` says which prompts were chosen with a `#`. Nothing is written.
 */
export async function rewritePromptFile(
  file: string,
  systems: ReadonlyMap<string, string>,
  label?: string,
  names?: readonly string[],
): Promise<Uint8Array> {
  const refusal = (reason: string): LeaktightError => new LeaktightError("input", `${file} ${reason}`);
  const { text, stored, encoding } = decodeFile(await readBytes(file, file), file, { encoding: label });
  const entriesIn = async (source: SourceText): Promise<Entry[]> =>
    readerOf(source).read(source, () => undefined, names?.length ? names : "one");
  const entries = await entriesIn(new SourceText(file, text));
  const present = new Set(entries.map(systemOf));
  if (![...systems.keys()].every((system) => present.has(system))) {
    throw refusal("no longer holds the prompt that was read from it. Run the command again.");
  }

  const newSystemOf = (entry: Entry): string => tidy(systems.get(systemOf(entry)) ?? systemOf(entry));
  const edits = entries.flatMap((entry) => editsOf(entry, newSystemOf(entry)));
  const rewritten = applyEdits(stored, inStoredText(stored, edits));
  const bytes = iconv.encode(rewritten, encoding, { addBOM: false });
  const written = decodeFile(bytes, file, { encoding });
  if (written.stored !== rewritten) {
    throw refusal(`is in ${encoding}, which lacks a character of the new prompt. Save the file as UTF-8.`);
  }

  const reread = await entriesIn(new SourceText(file, written.text)).catch(() => []);
  const expected = entries.map((entry) => [newSystemOf(entry), entry.fields, entry.holes]);
  const found = reread.map((entry) => [systemOf(entry), entry.fields, entry.holes]);
  if (!isDeepStrictEqual(found, expected)) {
    throw refusal("cannot hold the new prompt, which its format would read differently. Keep the prompt as YAML.");
  }
  return bytes;
}

/** Edits count in the decoded text, which lacks the stored text's byte-order mark and the CR of each CRLF. */
function inStoredText(stored: string, edits: Edit[]): Edit[] {
  const lineEnd = /\r\n?|\n/.exec(stored)?.[0] ?? "\n";
  let [offset, storedOffset] = [0, stored.search(/[^\ufeff]|$/)];
  const seek = (target: number): number => {
    for (; offset < target; offset++) storedOffset += stored.startsWith("\r\n", storedOffset) ? 2 : 1;
    return storedOffset;
  };
  // Prompts that share a YAML anchor ask for the same edit.
  return edits
    .toSorted((a, b) => a.start - b.start)
    .flatMap(({ start, end, text }) =>
      start < offset ? [] : { start: seek(start), end: seek(end), text: text.replaceAll("\n", lineEnd) },
    );
}
