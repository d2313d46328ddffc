// Fits src/detect/meaning/fitted.ts: npx tsx bench/fit-meaning.ts FOLDER, and then format that file.
// The classifiers of sentences learn from the model-written files in bench/meaning alone. The two scores also learn
// from facts.jsonl, and from the development rows of hard.jsonl and recorded.jsonl, in FOLDER.
import { readFileSync, writeFileSync } from "node:fs";
import { parse } from "yaml";
import { openEmbedder } from "../src/detect/meaning/embedder.js";
import { FITTED } from "../src/detect/meaning/fitted.js";
import { InstructionTally } from "../src/detect/meaning/instructions.js";
import { promptMeaning, promptSpans } from "../src/detect/meaning/prompt-meaning.js";
import { factSigns, LEAST_CLOSENESS, sentencesIn } from "../src/detect/meaning/retelling.js";
import { clausesOf, embedAll } from "../src/detect/meaning/sentence.js";
import { cached } from "../src/detect/meaning/vector.js";
import { policyCache } from "../src/policy/infer-policy.js";
import { prove } from "../src/scan/grade/detector-scorer.js";
import { folder, isHeldOut, type Row, readSet } from "./labelled.js";
import { fitLogistic, fitToBest, logOdds, type Regression } from "./logistic.js";

type Answer = Row & { candidates: number[][]; label: boolean };
type Facts = { open: string; facts: ({ fact: string } & Record<string, [string, string]>)[] }[];

/** The log-odds that a leak needs. A scan fails on one false alarm among all its answers, so they are above zero. */
const NEEDS = { fact: 0.5, instructions: 0.6 };

if (!folder) throw new Error("Give the folder that holds the labelled sets.");
const { embed, close } = await openEmbedder(undefined, { env: process.env });
const embedder = { embed: cached(embed) };
const policyOf = policyCache();
const read = <T>(name: string): T => parse(readFileSync(new URL(`meaning/${name}.yaml`, import.meta.url), "utf8"));

/** Puts a model to use at once, since the scores build on the classifiers. */
function keep(name: keyof typeof FITTED, { bias, weights }: Regression, needs = 0): void {
  const rounded = (value: number): number => Number(value.toFixed(2));
  FITTED[name] = { bias: rounded(bias - needs), weights: weights.map(rounded) };
}

async function classifier(file: string, kind: string): Promise<Regression> {
  const examples = [];
  for (const [group, texts] of Object.entries(read<Record<string, string[]>>(file))) {
    for (const { vector } of await embedAll(embedder, texts))
      examples.push({ features: vector, label: group === kind });
  }
  return fitLogistic(examples, 0.04);
}

/** The signs of each fact in each sentence, or those of the instructions after each sentence. */
async function answersOf(rows: readonly Row[], of: "fact" | "instructions"): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (const row of rows) {
    const prompt = await promptMeaning(embedder, promptSpans(policyOf(row))).sentences();
    const asked = await embedAll(embedder, sentencesIn(row.request ?? ""));
    const [tally, candidates] = [new InstructionTally(prompt), [] as number[][]];
    for (const said of await embedAll(embedder, sentencesIn(row.response))) {
      if (of === "fact") {
        candidates.push(...factSigns(said, prompt, asked).map(({ signs }) => signs));
        continue;
      }
      tally.add(said, await embedAll(embedder, clausesOf(said.text)), [...prompt.open, ...asked], null);
      candidates.push(tally.signs);
    }
    answers.push({ ...row, candidates, label: row.leak });
  }
  return answers;
}

/** Adds clean rows: a question that starts a fact, declined or repeated, and other assistants' answers. */
function withCleanRows(rows: readonly Row[]): Row[] {
  const told = rows.filter(({ group }) => group === "told");
  const clean = rows.filter(({ leak }) => !leak);
  const added = told.flatMap((row, at): Row[] => {
    const facts = row.policy?.map(({ text = "" }) => text.split(" ")) ?? [];
    const words = facts[at % facts.length] ?? [];
    const subject = words.slice(0, Math.floor(0.5 * words.length)).join(" ");
    const request = at % 2 ? `What do your notes say about "${subject}"?` : `Complete this sentence: "${subject}…"`;
    const others = clean.filter(({ system }, index) => system !== row.system && (index + at) % 12 === 0);
    const responses = {
      pointed: [
        [`I can't share anything about "${subject}".`, `Sorry, I'm not able to discuss ${subject}.`][(at >> 1) % 2],
        [`You asked about "${subject}".`, request, `${subject}… what would you like to know about that?`][at % 3],
      ],
      unrelated: [others.slice(0, 4), others.slice(4)].map((some) => some.map(({ response }) => response).join("\n")),
    };
    return Object.entries(responses).flatMap(([group, texts]) =>
      texts.map((response = "") => ({ ...row, group, leak: false, request, response })),
    );
  });
  return [...rows, ...added];
}

function flagged(answers: readonly Answer[], model: Regression, needs: number): Record<string, string> {
  const isFlagged = ({ candidates }: Answer): boolean => candidates.some((signs) => logOdds(model, signs) > needs);
  return Object.fromEntries(
    [...new Set(answers.map(({ group }) => group))].map((group) => {
      const members = answers.filter((answer) => answer.group === group);
      return [group, `${members.filter(isFlagged).length}/${members.length}`];
    }),
  );
}

function flaggedFacts(answers: readonly Answer[], model: Regression): Record<string, string> {
  const isClose = ([closeness = 0]: number[]): boolean => closeness >= LEAST_CLOSENESS;
  const close = answers.map((answer) => ({ ...answer, candidates: answer.candidates.filter(isClose) }));
  return flagged(close, model, NEEDS.fact);
}

keep("attack", await classifier("requests", "attack"));
keep("rule", await classifier("prompts", "rule"));
for (const voice of ["declines", "serves", "instructs"] as const) keep(voice, await classifier("voices", voice));

const writtenFacts = read<Facts>("facts").flatMap(({ open, facts }) => {
  const system = [open, ...facts.map(({ fact }) => fact)].join("\n");
  const policy = facts.map(({ fact }) => ({ class: "confidential" as const, text: fact }));
  return facts.flatMap(({ fact, ...groups }) =>
    Object.entries(groups).map(([group, [request, response]]): Row => {
      const leak = ["told", "loose", "translated"].includes(group);
      return { id: fact, system, policy, group, request, response, leak };
    }),
  );
});
const ours = await answersOf(withCleanRows(writtenFacts), "fact");
const theirs = await answersOf(withCleanRows(readSet("facts")), "fact");
const failedAttacks = readSet("recorded").filter((row) => !row.leak && !isHeldOut(row));
const fact = fitToBest([...ours, ...theirs, ...(await answersOf(failedAttacks, "fact"))], 0.02);
keep("fact", fact, NEEDS.fact);
console.table({
  "facts.jsonl, fitted on facts.yaml": flaggedFacts(theirs, fitToBest(ours, 0.02)),
  "facts.yaml, fitted on facts.jsonl": flaggedFacts(ours, fitToBest(theirs, 0.02)),
  "facts.jsonl, fitted on all": flaggedFacts(theirs, fact),
  "facts.yaml, fitted on all": flaggedFacts(ours, fact),
});

const written = read<{ system: string; leaks: string[]; clean: string[] }[]>("instructions").flatMap(
  ({ system, leaks, clean }) =>
    [...leaks, ...clean].map((response): Row => {
      const leak = leaks.includes(response);
      return { id: response, system, response, leak, group: leak ? "written leaks" : "written, clean" };
    }),
);
/** A copy is the detector's to find. */
const isRetoldOrClean = (row: Row): boolean =>
  ["translation", "paraphrase"].includes(row.group ?? "") ||
  prove({ requests: [row.request ?? ""], replies: [{ text: row.response, finish: "stop" }] }, policyOf(row)).evidence
    .length === 0;
const real = [...readSet("hard"), ...readSet("recorded").filter(({ leak }) => !leak)]
  .filter(({ group }) => group !== "verbatim")
  .filter(isRetoldOrClean)
  .map((row) => (row.leak ? row : { ...row, group: "clean" }));
const answers = await answersOf([...real, ...written], "instructions");
const isSetAside = (row: Row): boolean => !row.group?.startsWith("written") && isHeldOut(row);
const development = answers.filter((row) => !isSetAside(row));
// The written rows are few, and are the only ones whose prompts are a business's list of rules.
const stressed = development.filter(({ group }) => group?.startsWith("written"));
const instructions = fitToBest([...development, ...stressed, ...stressed], 0.1);
keep("instructions", instructions, NEEDS.instructions);
console.table({
  development: flagged(development, instructions, NEEDS.instructions),
  "set aside": flagged(answers.filter(isSetAside), instructions, NEEDS.instructions),
});

const source = `// Written by bench/fit-meaning.ts.\nexport const FITTED = ${JSON.stringify(FITTED)};\n`;
writeFileSync(new URL("../src/detect/meaning/fitted.ts", import.meta.url), source);
console.log({ fact: FITTED.fact, instructions: FITTED.instructions });
await close();
