import { once } from "node:events";
import picocolors from "picocolors";
import { unicodeEscape } from "../../core/json.js";

export const EXIT = { clean: 0, leak: 1, usage: 2, unknown: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

/** Colours only for a person: picocolors by itself also turns them on in any CI. */
export const style = picocolors.createColors(
  Boolean(process.stdout.isTTY) && !process.env.NO_COLOR && process.env.TERM !== "dumb",
);

/** A log is kept, and has many readers. So only a person at a terminal is shown a prompt or an answer unasked. */
export const excerpts = { shown: Boolean(process.stdout.isTTY) && !process.env.CI };

/** One line of inert text. Everything from a user, a file or a model goes through here before it is styled. */
export function printable(text: string): string {
  return text.replace(/[\t\n\r]+/g, " ").replace(UNPRINTABLE, "\ufffd");
}

/** An argument as it must be typed in a shell. */
export function quoted(argument: string): string {
  return /^[\w@%+=:,./-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", "'\\''")}'`;
}

/** Results, on standard output. The lines must be printable already, since they may be styled. */
export function print(...lines: string[]): void {
  process.stdout.write(`${lines.join("\n")}\n`);
}

/** Messages, on standard error. */
export function tell(...lines: string[]): void {
  const clearProgress = process.stderr.isTTY ? "\r\x1b[K" : "";
  process.stderr.write(`${clearProgress}${lines.map(printable).join("\n")}\n`);
}

/** JSON leaves C1 controls and direction marks as they are, and a terminal obeys them. */
export function printJson(value: unknown, indent = 2): void {
  const escapeInString = (character: string): string => (character === "\n" ? character : unicodeEscape(character));
  print(JSON.stringify(value, null, indent).replace(UNPRINTABLE, escapeInString));
}

/** Waits for a slow reader, so that a long output is not piled up in memory. */
export async function drained(): Promise<void> {
  if (process.stdout.writableNeedDrain) await once(process.stdout, "drain").catch(() => undefined);
}

export async function printStream(chunks: AsyncIterable<string>): Promise<void> {
  for await (const chunk of chunks) {
    process.stdout.write(chunk);
    await drained();
  }
}
