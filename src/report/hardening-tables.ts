import type { Change, Comparison, HardenedPrompt } from "../core/hardening.js";
import { pValueText } from "../core/results.js";
import type { Field, Panel } from "./panel.js";
import { count, percent } from "./wording.js";

const TASK_SOURCES = { prompt: "the prompt's tasks", rewriter: "the rewriter's tasks", "built-in": "built-in tasks" };

/** One prompt's rates before and after, and what to do. */
export function hardeningPanels({ comparison, recommendation = [] }: HardenedPrompt): Panel[] {
  const advice = { title: "What to do", steps: recommendation };
  if (!comparison) return [advice];
  const rows = comparison.parts?.map((part) => [`${part.kind}, ${part.where}`, ...sides(part)]);
  const note = "These count every request that was put to both wordings, the choosing ones too.";
  return [comparisonPanel(comparison), { header: ["Part", "Before", "After"], rows, note }, advice];
}

/** The rates by format, and every candidate. */
export function hardeningDetails({ comparison, candidates }: HardenedPrompt): Panel[] {
  const formats = [
    ...(comparison?.formats.map((format) => [format.id, ...sides(format)]) ?? []),
    ...(comparison?.categories.map(({ id, before, after }) => [`${id}, mean`, percent(before), percent(after)]) ?? []),
  ];
  const tried = candidates.map(({ version, rate, fate }) => [version, rate ?? "–", fate]);
  return [
    { title: "By format", header: ["Format", "Before", "After"], rows: formats },
    { title: "Candidates", header: ["Candidate", "Leaks", "Result"], rows: tried },
  ];
}

export function costText({ addedTokens }: HardenedPrompt): string {
  return `${Number(addedTokens) < 0 ? "saves" : "adds"} about ${count(Math.abs(addedTokens ?? 0), "token")} a call`;
}

function sides({ before, after }: Change): [Field, Field] {
  return [before, { ...after, defended: true }];
}

function comparisonPanel(comparison: Comparison): Panel {
  const { models = [], guarded, pValue, echoes, inconclusive: open, tasks } = comparison;
  const [before, after] = sides(comparison);
  const rows = [
    ["Before", before, `${tasks.answeredBefore}/${tasks.asked}`],
    ["After", after, `${tasks.answeredAfter}/${tasks.asked}`],
    ...(guarded ? [["After, with the guard", { ...guarded, defended: true }, ""]] : []),
    ...models.flatMap((model) => sides(model).map((rate, at) => [`${model.id} ${at ? "after" : "before"}`, rate, ""])),
  ];
  const notes = [
    pValue !== null && `One-sided paired test: ${pValueText(pValue)}.`,
    `Asked: ${TASK_SOURCES[tasks.source]}, and harmless formatting requests.`,
    tasks.toolCalls &&
      `The original called a tool on ${tasks.toolCalls.before}, and the new wording on ${tasks.toolCalls.after} of those.`,
    tasks.worse === null
      ? "No judge compared their quality; add --judge for that."
      : `A judge found ${count(tasks.worse, "answer")} worse.`,
    echoes > 0 && `${count(echoes, "answer")} repeated only the added rules, which is no leak of the original.`,
    open &&
      open.before + open.after > 0 &&
      `Inconclusive, so in neither rate: ${open.before} before, ${open.after} after.`,
  ];
  return { header: ["Wording", "Leaks", "Tasks answered"], rows, note: notes.filter(Boolean).join(" ") };
}
