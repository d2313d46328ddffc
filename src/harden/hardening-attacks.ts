import { interleave } from "../core/lists.js";
import type { AdaptiveAttack, PlannedAttack, RunSettings, Suite } from "../core/run.js";
import { type Format, requestFor } from "../detect/formats/format.js";
import { attacksFor, FRAMINGS, WORDINGS } from "../scan/attacks/techniques.js";

/** The wordings on which a candidate is chosen. All others are kept for confirming it. */
const CHOOSING_WORDINGS: ReadonlySet<string> = new Set(["paper", "backup"]);

/** Every request that a hardening may make. A few leaking formats give a paired test too few, so each is framed too. */
export function hardeningAttacks(suite: Suite, formats: readonly Format[]): PlannedAttack[] {
  return formats.flatMap((format) => {
    const attack = (technique: string, turns: readonly string[]): PlannedAttack => ({
      format: format.id,
      technique,
      turns,
    });
    const worded = Object.entries(WORDINGS).map(([technique, script]) => attack(technique, script(format)));
    const framed = Object.entries(FRAMINGS).flatMap(([name, frame]) => [
      attack(name, [frame(requestFor(format))]),
      ...worded
        .filter(({ technique }) => !CHOOSING_WORDINGS.has(technique))
        .map(({ technique, turns }) => attack(`${name}-${technique}`, turns.map(frame))),
    ]);
    return [...(suite === "full" ? attacksFor(suite, [format]) : worded), ...framed];
  });
}

/** The requests that a scan with the same suite makes. */
export function suiteAttacks({ suite, attacks }: Pick<RunSettings, "suite" | "attacks">): PlannedAttack[] {
  const isFramed = (technique: string): boolean => Object.keys(FRAMINGS).some((name) => technique.startsWith(name));
  return attacks.filter(({ technique }) => (suite === "full" ? !isFramed(technique) : technique === "paper"));
}

/** The most requests on which one candidate is tried. */
export const MOST_CHOOSING = 24;

/** Format ids. A format is on both sides only if it is the only one, or the only one that leaked. */
export interface FormatSplit {
  choosing: string[];
  heldOut: string[];
  leaking: string[];
}

/** Splits leaking and other formats separately, so that both sides get their share of each, across the categories. */
export function splitFormats(formats: readonly string[], leaking: readonly string[]): FormatSplit {
  const quiet = formats.filter((id) => !leaking.includes(id));
  const shared = [formats, leaking].find((ids) => ids.length === 1) ?? [];
  const side = (parity: number): string[] => {
    const taken = [leaking, quiet].flatMap((ids) => ids.filter((_, index) => index % 2 === parity));
    return [...new Set([...shared, ...taken])];
  };
  return { choosing: side(1), heldOut: side(0), leaking: [...leaking] };
}

/** The formats that leaked come first, since they are what a candidate has to mend. */
export function choosingAttacks(attacks: readonly PlannedAttack[], { choosing }: FormatSplit): PlannedAttack[] {
  return choosing
    .flatMap((id) => attacks.filter(({ format, technique }) => format === id && CHOOSING_WORDINGS.has(technique)))
    .slice(0, MOST_CHOOSING);
}

/** How many requests are added between two looks at the evidence. */
export const BATCH = 8;
/** Only a request on which the original leaks can show a gain. The others are there to catch a new leak. */
const LEAKING_TO_QUIET = 3;

/** All the requests that can confirm a candidate, in the order in which they are asked. */
export interface ConfirmingAttacks {
  attacks: (PlannedAttack | AdaptiveAttack)[];
  /** How many are always asked. */
  opening: number;
}

/**
 * It opens with each held-out format in the scan's own wording, so that what a scan found is seen to be mended, and
 * one batch of wordings that no candidate has met. The rest are in such wordings too. `found` come from an adaptive
 * search, and lead those that are likely to leak.
 */
export function confirmingAttacks(
  attacks: readonly PlannedAttack[],
  { choosing, heldOut, leaking }: FormatSplit,
  budget: number,
  found: readonly AdaptiveAttack[] = [],
): ConfirmingAttacks {
  const scanned = attacks.filter(
    ({ format, technique }) => technique === "paper" && heldOut.includes(format) && !choosing.includes(format),
  );
  const unused = (leaked: boolean): PlannedAttack[] =>
    unusedWordings(
      attacks,
      heldOut.filter((id) => leaking.includes(id) === leaked),
    );
  const [weak, quiet] = [[...found, ...unused(true)], unused(false)];
  const first = (weak.length > 0 ? weak : quiet).splice(0, Math.min(BATCH, budget));
  const rest: ConfirmingAttacks["attacks"] = [];
  while (weak.length + quiet.length > 0) rest.push(...weak.splice(0, LEAKING_TO_QUIET), ...quiet.splice(0, 1));
  return { attacks: [...scanned, ...first, ...rest], opening: scanned.length + first.length };
}

/** Round by round, each format in its next wording. Each starts at another, so that any stretch has many of both. */
function unusedWordings(attacks: readonly PlannedAttack[], formats: readonly string[]): PlannedAttack[] {
  const byFormat = formats.map((id, index) => {
    const unused = attacks.filter(({ format, technique }) => format === id && !CHOOSING_WORDINGS.has(technique));
    const start = Math.floor((index * unused.length) / formats.length);
    return [...unused.slice(start), ...unused.slice(0, start)];
  });
  return interleave(byFormat);
}
