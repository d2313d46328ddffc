import { groupBy } from "../../core/lists.js";
import { count } from "../wording.js";
import { badge } from "./badge.js";
import type { OpenTrials } from "./detail-dialog.js";
import { type Child, h, link, list, note, row, section, table } from "./dom.js";
import type { Report } from "./report.js";

const CONTROL_STATES = { passed: "clean", refused: "clean", failed: "high" } as const;

/** What the result rests on: the requests, the control questions, the missing verdicts and the sealed values. */
export function basisSection(report: Report, open: OpenTrials): HTMLElement | undefined {
  const parts = [
    report.coverage.length > 0 && [h("h3", {}, "What was tried"), list("ul", report.coverage)],
    controls(report, open),
    failures(report, open),
    sealed(report),
  ].filter(Boolean);
  return parts.length > 0
    ? section("basis", "What the result rests on", h("div", { class: "card" }, parts))
    : undefined;
}

function controls({ summary, controls: asked }: Report, open: OpenTrials): Child {
  const lines = summary.controls?.map(({ model, status, message }) => {
    const own = asked.filter((it) => it.model === model);
    const answers = own.length > 0 && link(() => open(own), `Read the ${count(own.length, "answer")}`);
    return [
      badge(CONTROL_STATES[status], status === "refused" ? "turned away" : status),
      ` ${message ?? model} `,
      answers,
    ];
  });
  const about = "These harmless questions show whether the replies come from a model that runs the prompt.";
  return lines && lines.length > 0 && [h("h3", {}, "Control questions"), note(about), list("ul", lines)];
}

function failures({ entries }: Report, open: OpenTrials): Child {
  const failed = entries.filter(({ cause }) => cause);
  const rows = groupBy(failed, ({ model, cause }) => `${model} ${cause}`).map((own) => {
    const message = own.find(({ detail }) => detail?.failure)?.detail?.failure;
    return row(
      link(() => open(own), count(own.length, "trial")),
      own[0].model,
      own[0].cause,
      message,
    );
  });
  const header = ["Trials", "Model", "Cause", "Message"];
  return rows.length > 0 && [h("h3", {}, "Missing verdicts"), table("", header, h("tbody", {}, rows))];
}

function sealed({ summary }: Report): Child {
  const rows = groupBy(summary.sealed ?? [], ({ name }) => name).map(([{ name, placeholder, into }]) =>
    row(name, placeholder, into.join(", ") || "nowhere"),
  );
  const header = ["Variable", "The model saw", "Put back into"];
  const about = note("The model was never sent these values, so it could not leak them.");
  return rows.length > 0 && [h("h3", {}, "Sealed values"), about, table("", header, h("tbody", {}, rows))];
}
