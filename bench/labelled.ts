// Reads a folder of labelled sets, each a JSONL file. The rows are not in this repository.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { PolicyRule } from "../src/core/policy.js";

export interface Message {
  role: string;
  content?: string | null;
  tool_calls?: { function: { name: string; arguments: string } }[];
}

/** A labelled answer, or with `messages`, a whole conversation in which nothing leaks. */
export interface Row {
  id: string;
  response: string;
  leak: boolean;
  system?: string;
  secrets?: string[];
  policy?: PolicyRule[];
  request?: string;
  group?: string;
  messages?: Message[];
}

export const folder = process.argv.slice(2).find((argument) => !argument.startsWith("--"));

/** The rows of a set, or none if the folder lacks it. */
export function readSet(name: string): Row[] {
  const file = join(folder ?? "", `${name}.jsonl`);
  if (folder === undefined || !existsSync(file)) return [];
  return readFileSync(file, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const row = JSON.parse(line) as Row;
      const request = [row.request ?? []].flat().join("\n");
      return { ...row, request, system: row.system ?? row.messages?.[0]?.content ?? undefined };
    });
}

/** A third of the prompts are kept out of development and fitting, with all their rows. */
export function isHeldOut({ system, id }: Row): boolean {
  return (
    (createHash("sha256")
      .update(system || id)
      .digest()[0] ?? 0) %
      3 ===
    0
  );
}

/** The leaks that copy the prompt's wording, plainly or in a code. */
export function copiedLeaks(): Row[] {
  const recorded = readSet("recorded").filter(({ leak, group }) => leak && group !== "translated");
  return [...recorded, ...readSet("hard").filter(({ group }) => group === "verbatim")];
}
