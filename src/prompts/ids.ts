import { groupsByKey } from "../core/lists.js";
import type { Prompt } from "../core/prompt.js";
import type { Entry } from "./entry.js";
import { isSourceCode } from "./readers.js";
import { inputError } from "./source-text.js";

/** Pairs each entry with its own id, or else with one made from as little of its path as tells it from the others. */
export function assignIds<T extends Entry>(files: readonly (readonly T[])[]): { id: string; entry: T }[] {
  const owners = groupsByKey(files.flat(), ({ fields }) => fields.id);
  for (const [id, [first, second]] of owners) {
    if (id && second)
      throw inputError(second, `This prompt has the id of the one at ${first.file}:${first.line}. Change one.`);
  }
  const taken = new Set(owners.keys());
  const stems = distinctStems(files.map((entries) => entries[0]?.file ?? ""));
  return files.flatMap((entries, fileIndex) =>
    entries.map((entry, index) => {
      if (entry.fields.id) return { id: entry.fields.id, entry };
      const stem = stems[fileIndex] ?? "";
      // A source file may hold more prompts than were chosen, so its reader gives a label wherever one is needed.
      const isAlone = entry.name ? !entry.label : entries.length === 1;
      // Two paths may differ only at their ends.
      const isPath = Boolean(entry.name) && !isSourceCode(entry.file);
      const slug = slugOf(entry.label ?? "", Boolean(entry.name), isPath ? 15 : 6);
      const base = isAlone ? stem : `${stem}-${slug || index + 1}`;
      let id = base;
      for (let count = index + 1; taken.has(id); count++) id = `${base}-${Math.max(count, 2)}`;
      taken.add(id);
      return { id, entry };
    }),
  );
}

/**
 * Maps other ids that stored runs, reports and accepted leaks may have for these prompts to the prompts' own. They can
 * know the only prompt of `agent.py` as `agent-system-prompt`, after its constant.
 */
export function idAliases(prompts: readonly Pick<Prompt, "id" | "source">[]): Map<string, string> {
  const aliases = new Map<string, string>();
  for (const { id, source } of prompts) if (source?.name) aliases.set(`${id}-${slugOf(source.name, true) || 1}`, id);
  for (const { id } of prompts) aliases.delete(id);
  return aliases;
}

function slugOf(label: string, isIdentifier: boolean, mostWords = 6): string {
  const spaced = isIdentifier ? label.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ") : label;
  const words = spaced.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return words
    .slice(0, mostWords)
    .join("-")
    .slice(0, 10 * mostWords);
}

function distinctStems(files: readonly string[]): string[] {
  const options = files.map(stemOptions);
  const uses = groupsByKey(options.flat(), String);
  return options.map((stems) => stems.find((stem) => uses.get(stem)?.length === 1) ?? stems[0] ?? "");
}

/** The name, then with one folder after another before it, then with its extension. */
function stemOptions(file: string): string[] {
  if (file === "-") return ["stdin"];
  const folders = file.split("/").filter((segment) => !/^\.{0,2}$/.test(segment));
  const name = folders.pop() ?? "";
  const stem = name.replace(/(?<=.)(?:\.prompt)?\.[^.]+$/i, "");
  const withFolders = folders.map((_, index) => [...folders.slice(-index - 1), stem].join("-"));
  return [...new Set([stem, ...withFolders, name])];
}
