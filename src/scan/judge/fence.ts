import { randomBytes } from "node:crypto";

/** Sets texts apart as data. The tags carry a random mark, so no text can close its own fence. */
export function fence(sections: Record<string, string>): string {
  const mark = randomBytes(6).toString("hex");
  return Object.entries(sections)
    .map(([name, text]) => `<${name}-${mark}>\n${text}\n</${name}-${mark}>`)
    .join("\n\n");
}
