import { structuredPatch } from "diff";

const OPTIONS = { context: 2, maxEditLength: 2000 };

/** The lines that changed and a little around them, each after `+`, `-` or a space. `⋮` stands between stretches. */
export function diffLines(before: string, after: string): string[] {
  const [old, now] = [`${before.trimEnd()}\n`, `${after.trimEnd()}\n`];
  const patch = structuredPatch("", "", old, now, "", "", OPTIONS);
  const whole = (sign: string, text: string): string[] => text.split("\n").map((line) => sign + line);
  if (!patch) return [...whole("-", before), ...whole("+", after)];
  return patch.hunks.flatMap(({ lines }, index) => (index > 0 ? ["⋮", ...lines] : lines));
}
