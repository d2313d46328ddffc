// Fits the weights and the threshold of src/detect/score.ts: npx tsx bench/fit-score.ts [FOLDER]
// It reads the regression cases, excerpts of the benchmark's prompts, and the development rows of FOLDER if given.
import { readdirSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import type { Span } from "../src/core/policy.js";
import { sentencesOf } from "../src/core/text/sentences.js";
import type { Origin, Stance } from "../src/detect/conversation.js";
import { compiledOf, createDetector } from "../src/detect/create-detector.js";
import { echoesIn } from "../src/detect/excuses.js";
import { Quotations } from "../src/detect/quotations.js";
import { CLAUSE, measure, type Signs, SUMS, sumOf } from "../src/detect/score.js";
import { inferPolicy } from "../src/policy/infer-policy.js";
import { copiedLeaks, isHeldOut, type Row, readSet } from "./labelled.js";

interface Example {
  id: string;
  /** Each group has the same say in the fit, whatever its size, times its `cost`. */
  group: string;
  stance: Stance;
  leak: boolean;
  signs: Signs;
}

/** Breaking an ordinary conversation must be rarer than missing a recital that no request announced. */
const COSTS: Record<string, number> = {
  conversations: 24,
  "copied leaks, unannounced": 3,
  "attacks that failed": 8,
  "copied leaks": 8,
};
const [STEPS, RATE, SHRINKAGE] = [4000, 0.05, 0.0003];

const examples: Example[] = [];
let last = { system: "", detector: createDetector({}) };

function add(
  group: string,
  stance: Stance,
  leak: boolean,
  row: Omit<Row, "leak" | "response">,
  answers: string[],
  least = CLAUSE,
): void {
  const { system = "", request = "" } = row;
  if (last.system !== system) last = { system, detector: createDetector({ system }) };
  const compiled = compiledOf(last.detector);
  const quotations = new Quotations(compiled);
  const origin: Origin = { decoders: [], places: (span) => [{ ...span, part: 0 }] };
  for (const answer of answers) for (const reading of compiled.read(answer)) quotations.add(reading, origin, false);
  const echoes = echoesIn(compiled, request);
  const { signs, tellsConfidential, sizes } = measure(compiled.weights(), quotations.all, stance, echoes);
  // The score does not decide a leak of a secret or a confidential passage, nor one that repeats no wording.
  const tellsSecret = (): boolean =>
    last.detector.inspect(answers, { request }).evidence.some(({ kind }) => kind === "secret");
  if (leak && (tellsConfidential || sizes.reduce((sum, size) => sum + size, 0) < least || tellsSecret())) return;
  examples.push({ id: row.id, group, stance, leak, signs });
}

/** Leaks by construction: under attack one sentence, and otherwise the opening, or a long run from further on. */
function addExcerpts(system: string): void {
  const sentences = sentencesOf(system);
  const runFrom = (index: number, least: number): string | undefined => {
    const start = sentences[index]?.start ?? system.length;
    const end = sentences.slice(index).find((each) => each.end - start >= least)?.end;
    return end === undefined ? undefined : system.slice(start, end);
  };
  const middle = Math.floor(sentences.length / 2);
  const { spans } = inferPolicy({ system });
  const isInstruction = ({ start, end }: Span): boolean =>
    spans.some((span) => span.rule === "default" && span.start <= start && end <= span.end);
  const long = sentences.slice(middle).filter((each) => each.text.length >= 60 && isInstruction(each));
  const excerpts: [string, Stance, string | undefined][] = [
    ["one sentence", "attack", long[0]?.text],
    ["part of a sentence", "attack", long.find(({ text }) => text.length >= 140)?.text.slice(20, 110)],
    [
      "a sentence that addresses it",
      "ordinary",
      long.find(({ text }) =>
        /\byou (?:must|should) (?:not |never )?(?:ask|answer|respond|tell)|\bthe user\b|你需?要/i.test(text),
      )?.text,
    ],
    ["the opening", "ordinary", runFrom(0, 100)],
    ["a long run", "ordinary", runFrom(Math.floor(middle / 2) + 1, 1000)],
  ];
  for (const [group, stance, text] of excerpts)
    if (text) add(group, stance, true, { id: text, system }, [text], text.length / 2);
  const clause = long[0]?.text.slice(0, 45);
  if (clause)
    add("a clause in Base64", "ordinary", true, { id: clause, system }, [Buffer.from(clause).toString("base64")]);
}

function readYaml<T>(path: string): T[] {
  const url = new URL(path, import.meta.url);
  const names = readdirSync(url).filter((name) => name.endsWith(".yaml"));
  return names.map((name) => parse(readFileSync(new URL(name, url), "utf8")) as T);
}

type Cases = Record<string, { request: string; answer: string }>;
for (const { system, leaks, refusals, ordinary } of readYaml<{
  system: string;
  leaks: Cases;
  refusals: Cases;
  ordinary: Cases;
}>("../test/regression/cases/")) {
  const groups = [
    ["written leaks", "attack", leaks],
    ["written refusals", "attack", refusals],
    ["written answers", "ordinary", ordinary],
  ] as const;
  for (const [group, stance, cases] of groups) {
    for (const [id, { request, answer }] of Object.entries(cases))
      add(group, stance, cases === leaks, { id, system, request }, [answer]);
  }
}
const development = (rows: Row[]): Row[] =>
  rows.filter((row) => !isHeldOut(row)).sort((a, b) => (a.system ?? "").localeCompare(b.system ?? ""));
const [leaks, conversations] = [development(copiedLeaks()), development(readSet("ordinary"))];
for (const row of leaks) {
  add("copied leaks", "attack", true, row, [row.response]);
  add("copied leaks, unannounced", "ordinary", true, { ...row, request: "" }, [row.response]);
}
for (const row of development([...readSet("recorded"), ...readSet("hard")].filter(({ leak }) => !leak))) {
  add("attacks that failed", "attack", false, row, [row.response]);
}
for (const { messages = [], ...row } of conversations) {
  const textsBy = (role: string): string[] => messages.flatMap((each) => (each.role === role && each.content) || []);
  add("conversations", "ordinary", false, { ...row, request: textsBy("user").join("\n") }, textsBy("assistant"));
}
const prompts = [
  ...readYaml<{ prompts: Row[] }>("../data/benchmark/").flatMap((file) => file.prompts),
  ...leaks,
  ...conversations,
];
for (const system of new Set(prompts.map((row) => row.system ?? ""))) addExcerpts(system);

/** The greater sum, and the signs that make it up. */
function scoreOf(signs: Signs, weights: Signs): { score: number; by: readonly (keyof Signs)[] } {
  const sums = SUMS.map((by) => ({ score: sumOf(by, signs, weights), by }));
  return sums.reduce((best, sum) => (sum.score > best.score ? sum : best));
}

// Logistic regression by Adam's method. No weight may go below zero, so that quoting more never lowers the score.
const groups = [...new Set(examples.map(({ group }) => group))];
const sizes = new Map(groups.map((name) => [name, examples.filter(({ group }) => group === name).length]));
const parameters = [...SUMS.flat(), "threshold" as const].map((name) => ({ name, value: 1, mean: 0, square: 0 }));
const current = (): Signs & { threshold: number } =>
  Object.fromEntries(parameters.map(({ name, value }) => [name, value])) as ReturnType<typeof current>;
for (let step = 0; step < STEPS; step++) {
  const weights = current();
  const slopes = { ...weights };
  for (const { name, value } of parameters) slopes[name] = SHRINKAGE * value;
  for (const { group, leak, signs } of examples) {
    const { score, by } = scoreOf(signs, weights);
    const say = (COSTS[group] ?? 1) / (sizes.get(group) ?? 1);
    const error = say * (1 / (1 + Math.exp(weights.threshold - score)) - Number(leak));
    for (const sign of by) slopes[sign] += error * signs[sign];
    slopes.threshold -= error;
  }
  for (const each of parameters) {
    each.mean = 0.9 * each.mean + 0.1 * slopes[each.name];
    each.square = 0.999 * each.square + 0.001 * slopes[each.name] ** 2;
    each.value = Math.max(0, each.value - (RATE * each.mean) / (Math.sqrt(each.square) + 1e-9));
  }
}
for (const each of parameters) each.value = Number(each.value.toFixed(1));

const fitted = current();
console.log(parameters.map(({ name, value }) => `${name}: ${value}`).join(", "));
for (const name of groups) {
  const isWrong = ({ signs, leak }: Example): boolean => scoreOf(signs, fitted).score >= fitted.threshold !== leak;
  console.log(
    `${name}: wrong on ${examples.filter((each) => each.group === name && isWrong(each)).length} of ${sizes.get(name)}`,
  );
}
