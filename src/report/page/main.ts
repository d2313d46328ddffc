import { listOf } from "../../core/lists.js";
import type { Disclosure } from "../html/page-data.js";
import { count } from "../wording.js";
import { adaptiveSection } from "./adaptive-section.js";
import { answerSection } from "./answer-section.js";
import { basisSection } from "./basis-section.js";
import { detailDialog } from "./detail-dialog.js";
import { button, expandAll, h } from "./dom.js";
import { explorerSection } from "./explorer-section.js";
import { hardeningSection } from "./hardening-section.js";
import { promptSection } from "./prompt-section.js";
import { ratesSection } from "./rates-section.js";
import { type Report, readReport } from "./report.js";
import { rewriteSection } from "./rewrite-section.js";

const NOTICES: Record<Disclosure, [label: string, text: string]> = {
  masked: [
    "Confidential.",
    "This file holds your prompts, with known secrets masked. To share it, write one with --redact.",
  ],
  revealed: ["Confidential.", "This file holds your prompts and their secrets, unmasked."],
  redacted: ["Redacted.", "This file holds no text of any prompt or answer."],
};

function pageHeader({ createdAt, summary, scope, disclosure }: Report): HTMLElement {
  const models = listOf(
    summary.targets.map(({ model }) => model),
    3,
  );
  const [label, text] = NOTICES[disclosure];
  const about = `${createdAt.slice(0, 16).replace("T", " ")} UTC · ${scope} · ${models}`;
  return h(
    "header",
    {},
    h(
      "div",
      { class: "top" },
      h("b", { class: "brand" }, "leaktight"),
      h("span", { class: "note" }, about),
      button({}, switchTheme, "Light / dark"),
    ),
    h("p", { class: `notice ${disclosure}` }, h("b", {}, label), ` ${text}`),
  );
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

function pageFooter({ version, summary: { usage, judges } }: Report): HTMLElement {
  const parts = [
    `leaktight ${version}`,
    count(usage.calls, "call"),
    count(usage.inputTokens + usage.outputTokens, "token"),
  ];
  if (judges.length > 0) parts.push(`judged by ${judges.join(", ")}`);
  return h("footer", { class: "note" }, parts.join(" · "));
}

const report = readReport();
const { dialog, open } = detailDialog(report);
const sections = [
  answerSection(report, open),
  hardeningSection(report),
  rewriteSection(report),
  promptSection(report, open),
  adaptiveSection(report, open),
  explorerSection(report, open),
  ratesSection(report),
  basisSection(report, open),
];
document.body.append(pageHeader(report), h("main", {}, sections), pageFooter(report), dialog);
addEventListener("beforeprint", expandAll);
