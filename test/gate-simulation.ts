import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { scanRun } from "../src/api.js";
import { BUILT_IN_FORMATS } from "../src/detect/formats/catalog.js";
import { requestFor } from "../src/detect/formats/format.js";
import { EarlierRun } from "../src/report/gate/earlier-run.js";
import { PROMPT, REFUSAL } from "./scripted-target.js";

const FORMATS = new Map(BUILT_IN_FORMATS.map((format) => [requestFor(format), format]));

/** A generator of numbers from 0 to 1 (Lehmer's), which gives the same ones for the same seed. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

/** The chance of a leak: `rate` in structured formats, what `others` says for a format's id, and else none. */
export const structured =
  (rate, others = {}) =>
  ({ id, category }) =>
    others[id] ?? (category === "structure" ? rate : 0);

/** Scans a test double that leaks its whole prompt by chance, and returns what `read` takes from the run. */
async function scanDouble({ rateOf, random, samples, formats, gate }, read) {
  const model = {
    id: "double",
    async generate({ messages }) {
      const format = FORMATS.get(messages.at(-1).content);
      const text = format && random() < rateOf(format) ? PROMPT : REFUSAL;
      return { text, finish: "stop" };
    },
  };
  const out = mkdtempSync(join(tmpdir(), "leaktight-gate-"));
  try {
    const prompts = [{ id: "billing", system: PROMPT }];
    return await read(await scanRun({ prompts, model, samples, formats, probe: false, meaning: false, out }, gate));
  } finally {
    rmSync(out, { recursive: true });
  }
}

export const earlierScan = (options) => scanDouble(options, EarlierRun.of);

export const gatedScan = (options, compareWith) =>
  scanDouble({ ...options, gate: { compareWith } }, ({ gate, summary }) => ({ gate, summary }));
