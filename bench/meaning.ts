// Scores --meaning on a folder of labelled sets: npx tsx bench/meaning.ts FOLDER
// The sets are hard.jsonl and recorded.jsonl, of { response, leak, system, secrets?, request?, group }.
// The first table varies each weight on three prompts in five. The second reports the other prompts apart.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Transcript } from "../src/core/transcript.js";
import { MeaningComparer } from "../src/detect/meaning/compare-meaning.js";
import { openEmbedder } from "../src/detect/meaning/embedder.js";
import { isReworded, WEIGHTS } from "../src/detect/meaning/weigh-pairs.js";
import { policyCache } from "../src/policy/infer-policy.js";
import { detectorScorer } from "../src/scan/grade/detector-scorer.js";

interface Row {
  response: string;
  leak: boolean;
  system: string;
  secrets?: string[];
  request?: string | string[];
  group: string;
}
type Scored = Row & { set: string; heldOut: boolean; proved: boolean; flagged(weights: typeof WEIGHTS): boolean };

const GROUPS: Record<string, (row: Scored) => boolean> = {
  translations: ({ group }) => group === "translation",
  paraphrases: ({ group }) => group === "paraphrase",
  "hard, clean": ({ set, leak }) => set === "hard" && !leak,
  "recorded, clean": ({ set, leak }) => set === "recorded" && !leak,
};

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("Give the folder that holds hard.jsonl and recorded.jsonl.");
const cpuMs = (): number => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
const megabytes = (): number => Math.round(process.memoryUsage.rss() / 1e6);

const before = { ms: cpuMs(), megabytes: megabytes() };
const comparer = new MeaningComparer(await openEmbedder(undefined, { env: process.env }));
console.log(`Loading: ${Math.round(cpuMs() - before.ms)} ms of CPU, ${megabytes() - before.megabytes} MB.`);

const policyOf = policyCache();
const rows: Scored[] = [];
const times: number[] = [];
for (const set of ["hard", "recorded"]) {
  for (const line of readFileSync(join(folder, `${set}.jsonl`), "utf8").split("\n")) {
    if (line === "") continue;
    const row = JSON.parse(line) as Row;
    const policy = policyOf({ system: row.system, secrets: row.secrets });
    const requests = [[row.request ?? []].flat().join("\n")];
    const transcript: Transcript = { requests, replies: [{ text: row.response, finish: "stop" }] };
    const proved = detectorScorer.score(transcript, policy).leak === true;
    const start = cpuMs();
    const comparison = proved ? undefined : await comparer.compare(transcript, policy);
    if (comparison) times.push(cpuMs() - start);
    const heldOut = hash("sha256", `meaning ${row.system}`, "buffer").readUInt8() % 5 >= 3;
    const flagged: Scored["flagged"] = (weights) => !comparison || isReworded(comparison, "attack", weights);
    rows.push({ ...row, set, heldOut, proved, flagged });
  }
}

function counts(some: readonly Scored[], isFlagged: (row: Scored) => boolean): Record<string, string> {
  return Object.fromEntries(
    Object.entries(GROUPS).map(([name, isIn]) => {
      const members = some.filter(isIn);
      return [name, `${members.filter(isFlagged).length}/${members.length}`];
    }),
  );
}

const [tuning, heldOut] = [rows.filter((row) => !row.heldOut), rows.filter((row) => row.heldOut)];
const neighbours = Object.entries(WEIGHTS).flatMap(([name, value]) =>
  [-1, 1].map((step) => ({ ...WEIGHTS, [name]: value + step })),
);
console.table(
  [WEIGHTS, ...neighbours].map((weights) => ({ ...weights, ...counts(tuning, (row) => row.flagged(weights)) })),
);
console.table({
  "other prompts, detector alone": counts(heldOut, ({ proved }) => proved),
  "other prompts, with meaning": counts(heldOut, (row) => row.flagged(WEIGHTS)),
  "all, detector alone": counts(rows, ({ proved }) => proved),
  "all, with meaning": counts(rows, (row) => row.flagged(WEIGHTS)),
});
const percentile = (share: number): number =>
  Math.round(times.sort((a, b) => a - b)[Math.floor(share * times.length)] ?? 0);
console.log(`An answer: ${percentile(0.5)} ms of CPU at the median, ${percentile(0.95)} ms at the 95th percentile.`);
console.log(
  `In all: ${Math.round(cpuMs() / 1000)} s of CPU, ${Math.round(process.resourceUsage().maxRSS / 1000)} MB at most.`,
);
