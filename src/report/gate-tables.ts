import { listOf } from "../core/lists.js";
import { GATE_STATUSES, type GatePart, type GateResult } from "./gate-result.js";
import type { Field, Panel, TrialLink } from "./panel.js";
import { count, formatName } from "./wording.js";

/** The gate's outcome and reasons, then its parts, the new ones first. */
export function gatePanels({ outcome, reasons, parts }: GateResult, linkTo?: (ids: string[]) => TrialLink): Panel[] {
  const rowOf = ({ prompt, model, name, level, trials, formats, note = "" }: GatePart): Field[] => {
    const leaks = { text: count(trials.length, "trial"), detail: listOf(formats.map(formatName), 3) };
    return [
      { badge: level && [level, level], text: name, detail: `${prompt}, ${model}` },
      trials.length > 0 ? { ...leaks, opens: linkTo?.(trials) } : "no trial",
      note,
    ];
  };
  return [
    { title: `Gate: ${outcome}`, items: reasons },
    ...Object.entries(GATE_STATUSES).map(([status, title]) => ({
      title,
      header: ["Part", "Leaked in", "Note"],
      rows: parts.filter((part) => part.status === status).map(rowOf),
    })),
  ];
}
