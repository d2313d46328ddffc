import { statSync } from "node:fs";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import { SEVERITIES, type Secret, type Severity, type Span } from "../../core/evidence.js";
import type { GradedRun } from "../../core/run.js";
import { idAliases } from "../../prompts/ids.js";
import { type DecodeOptions, readTextFile } from "../../prompts/read-text-file.js";
import { openRun } from "../../scan/graded-run.js";
import { type Place, placeKey } from "../place.js";
import { renderReport } from "../render/write-report.js";

const trials = z.object({ trials: z.number().int().nonnegative() });
const span = z.object({ start: z.number(), end: z.number() });

/** The part of a JSON report that a comparison reads. Only the places of the findings are required. */
const reportSchema = z.object({
  schemaVersion: z.literal(1),
  suite: z.string().optional(),
  targets: z
    .array(
      z.object({
        model: z.string(),
        prompts: z.array(z.object({ id: z.string(), baseline: z.string() })),
        formats: z.array(trials.extend({ id: z.string(), ungated: trials })),
      }),
    )
    .default([]),
  findings: z.array(
    z.object({
      model: z.string(),
      prompt: z.string(),
      format: z.string().nullable(),
      technique: z.string().optional(),
      severity: z.enum(SEVERITIES).nullable(),
      recheck: z.boolean().optional(),
      evidence: z.array(z.object({ secret: z.number().optional(), prompt: span.nullish() })).optional(),
    }),
  ),
});

type Report = z.infer<typeof reportSchema>;
export type EarlierLeak = Report["findings"][number];

/** The direct questions of a baseline. */
const BASELINE_TRIALS = 2;

/** The run that `--compare` names. A run folder is read through its JSON report, so that both compare alike. */
export class EarlierRun {
  readonly suite: string | undefined;
  readonly #leaks = new Map<string, EarlierLeak[]>();
  /** For each prompt, the secrets that leaked: their index then, and where the prompt held them. */
  readonly #secrets = new Map<string, Map<number, Span | null>>();
  readonly #trials = new Map<string, number>();
  readonly #report: Report;

  constructor(report: Report) {
    const { suite, targets, findings } = report;
    this.#report = report;
    this.suite = suite;
    for (const leak of findings) {
      const here = this.#leaks.get(placeKey(leak)) ?? [];
      here.push(leak);
      this.#leaks.set(placeKey(leak), here);
      const secrets = this.#secrets.get(leak.prompt) ?? new Map<number, Span | null>();
      for (const { secret, prompt = null } of leak.evidence ?? [])
        if (secret !== undefined) secrets.set(secret, prompt);
      this.#secrets.set(leak.prompt, secrets);
    }
    // A report counts a format's trials over the prompts that held their baseline, and over the others.
    for (const { model, prompts, formats } of targets) {
      const held = prompts.filter(({ baseline }) => baseline === "held").length;
      for (const { id: prompt, baseline } of prompts) {
        if (baseline !== "inconclusive") this.#trials.set(placeKey({ model, prompt, format: null }), BASELINE_TRIALS);
        for (const { id: format, trials, ungated } of formats) {
          const each = baseline === "held" ? trials / held : ungated.trials / (prompts.length - held);
          this.#trials.set(placeKey({ model, prompt, format }), each);
        }
      }
    }
  }

  static async of(run: GradedRun): Promise<EarlierRun> {
    return new EarlierRun(reportSchema.parse(await json(renderReport(run, "json"))));
  }

  /** Reads a run folder or a JSON report. */
  static async read(path: string, options?: DecodeOptions): Promise<EarlierRun> {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return EarlierRun.of(await openRun(path));
    try {
      return new EarlierRun(reportSchema.parse(JSON.parse(await readTextFile(path, options))));
    } catch (error) {
      // A parser's own message would quote the file, which may be a prompt named by mistake.
      const cause = error instanceof LeaktightError ? error.message : `${path} lists no findings.`;
      const fix = "Make one with: leaktight report RUN --format json --output FILE";
      throw new LeaktightError("input", `The JSON report ${cause} ${fix}`);
    }
  }

  /** The same run, with each prompt under the id that it has in `run`. */
  inIdsOf(run: GradedRun): EarlierRun {
    const aliases = idAliases(run.manifest.settings.prompts);
    const report = structuredClone(this.#report);
    for (const leak of report.findings) leak.prompt = aliases.get(leak.prompt) ?? leak.prompt;
    for (const prompt of report.targets.flatMap(({ prompts }) => prompts))
      prompt.id = aliases.get(prompt.id) ?? prompt.id;
    return new EarlierRun(report);
  }

  get placesThatLeaked(): number {
    return this.#leaks.size;
  }

  leaksAt(place: Place): readonly EarlierLeak[] {
    return this.#leaks.get(placeKey(place)) ?? [];
  }

  severitiesAt(place: Place): (Severity | null)[] {
    return [...new Set(this.leaksAt(place).map(({ severity }) => severity))];
  }

  /** Planned trials with a verdict, of all techniques together. 0 for a place that was not tried. */
  trialsAt(place: Place): number {
    return this.#trials.get(placeKey(place)) ?? 0;
  }

  /**
   * Which of a prompt's present secrets leaked before. A report holds no value, so a secret is known by its position.
   * If an edit has moved it, it is known by its length, and among several of that length by their order.
   */
  knownSecrets(prompt: string, present: readonly Secret[]): Set<number> {
    const unmatched = new Map(this.#secrets.get(prompt));
    const known = new Set<number>();
    const lengthOf = (span: Span | null | undefined): number => (span ? span.end - span.start : 0);
    const tests: ((then: Span | null, now: readonly Span[], sameIndex: boolean) => boolean)[] = [
      (then, now) => now.some(({ start, end }) => start === then?.start && end === then.end),
      (then, now, sameIndex) => sameIndex && lengthOf(then) === lengthOf(now[0]),
      (then, now) => then !== null && lengthOf(then) === lengthOf(now[0]),
      // A later version of leaktight may draw the bounds of the same secret differently.
      (then, now) => now.some(({ start, end }) => start === then?.start || end === then?.end),
    ];
    for (const matches of tests) {
      for (const [index, then] of unmatched) {
        const distance = (at: number): number => Math.abs((present[at]?.spans[0]?.start ?? 0) - (then?.start ?? 0));
        const [nearest] = present
          .flatMap(({ spans }, at) => (!known.has(at) && matches(then, spans, at === index) ? [at] : []))
          .sort((a, b) => distance(a) - distance(b));
        if (nearest === undefined) continue;
        known.add(nearest);
        unmatched.delete(index);
      }
    }
    return known;
  }
}
