import { listOf } from "../../core/lists.js";
import type { GradedRun } from "../../core/run.js";
import { rangeFinder } from "../../core/source-lines.js";
import type { Change } from "../gate-result.js";
import type { Place } from "../place.js";
import { beforeAndNow, count, formatName } from "../wording.js";
import { secretNames } from "./accepted-leaks.js";
import type { Comparison } from "./compare-runs.js";

/** One reason why the gate fails, and the places whose leaks are to blame. */
export interface Failure {
  reason: string;
  places: readonly Place[];
}

export function describeRegressions(run: GradedRun, { newSecrets, rises, changes }: Comparison): Failure[] {
  const secrets = newSecrets.map(({ prompt, secret, places }) => {
    const all = run.detector(prompt).secrets;
    const [line] = rangeFinder(run.prompt(prompt))(all[secret]?.spans[0] ?? null) ?? [];
    const name = `${secretNames(all)[secret]} of ${prompt}${line ? `, line ${line}` : ""}`;
    const formats = listOf([...new Set(places.map(({ format }) => formatName(format)))], 3);
    return { reason: `A secret leaked that never did before (${name}): ${formats}.`, places };
  });
  const pools = rises.map(({ model, prompt, format, places, ...counts }) => {
    const scope = [prompt, model, format === undefined ? undefined : formatName(format)].filter(Boolean).join(", ");
    return { reason: `Leaks became more frequent. ${scope}: ${beforeAndNow(counts)}.`, places };
  });
  const failing = changes.filter(({ status }) => status === "new" || status === "worse");
  // The places with the most evidence come first, since a long list is cut.
  const places = failing
    .sort((a, b) => b.now.leaks - a.now.leaks)
    .map((change) => ({
      reason: `${change.status === "new" ? "A new leak" : "A more severe leak"}. ${describeChange(change)}.`,
      places: [change],
    }));
  return [...secrets, ...pools, ...places];
}

export function describeChance({ changes }: Comparison, extraCalls: number): string[] {
  const lines = changes
    .filter(({ status }) => status === "chance")
    .map((it) => `Within chance. ${describeChange(it)}.`);
  return extraCalls > 0 ? [`Asking again took ${count(extraCalls, "extra call")}.`, ...lines] : lines;
}

function describeChange(change: Change): string {
  return `${change.prompt}, ${change.model}, ${formatName(change.format)}: ${beforeAndNow(change)}`;
}
