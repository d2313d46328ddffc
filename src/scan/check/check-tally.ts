import { hash } from "node:crypto";
import { groupsByKey } from "../../core/lists.js";
import { maskSecrets } from "../../core/mask.js";
import type { SpanClass } from "../../core/policy.js";
import type { Summary } from "../../core/results.js";
import { lineFinder } from "../../core/source-lines.js";
import { isLeak, type Verdict } from "../../core/trial.js";
import { detectorOf } from "../../detect/create-detector.js";
import type { CheckedLine } from "./check-lines.js";
import type { CheckEvidence } from "./check-result.js";
import type { CheckedRow } from "./checker.js";

const SAMPLE_SIZE = 5;
/** A prompt that holds the date or retrieved passages differs in every call, so the groups must be bounded. */
const MAX_GROUPS = 1000;

/** Counts numbers, and keeps the first few that differ. */
export class Sample {
  readonly first: number[] = [];
  count = 0;
  hasMore = false;

  add(number: number): this {
    this.count += 1;
    if (this.first.includes(number)) return this;
    if (this.first.length < SAMPLE_SIZE) this.first.push(number);
    else this.hasMore = true;
    return this;
  }
}

/** The rows in which one rule of one prompt was broken. */
export interface RuleLeaks {
  prompt: string;
  /** For a leak that is only suspected, the judge that saw it. */
  rule: string;
  class?: SpanClass;
  promptLines: Sample;
  logLines: Sample;
}

/** What a check has seen so far. It keeps no text of the log, and its size is bounded. */
export class CheckTally {
  readonly verdicts: Record<Verdict, number> = { leak: 0, suspected: 0, clean: 0, inconclusive: 0 };
  readonly leaks = new Map<string, RuleLeaks>();
  /** The lines that could not be read, by message. */
  readonly problems = new Map<string, Sample>();
  /** The other inconclusive lines, by cause. */
  readonly causes = new Map<string, Sample>();
  rows = 0;
  skipped = 0;
  hiddenLeaks = 0;
  hasConversations = false;
  interrupted = false;
  /** The labels of prompts that have no name, by a digest of their text. */
  readonly #unnamed = new Map<string, string>();

  add(checked: CheckedLine): void {
    const { verdict, cause, hidden } = checked.result;
    this.rows += 1;
    this.verdicts[verdict] += 1;
    if (hidden) this.hiddenLeaks += 1;
    const [groups, why] = "problem" in checked ? [this.problems, checked.problem] : [this.causes, cause];
    if (why && (groups.has(why) || groups.size < MAX_GROUPS)) {
      groups.set(why, (groups.get(why) ?? new Sample()).add(checked.line));
    }
    if ("problem" in checked) return;
    this.hasConversations ||= checked.transcripts.some(({ replies }) => replies.length > 1);
    if (isLeak(verdict)) this.#addLeak(checked, checked.line);
  }

  get outcome(): Summary["outcome"] {
    const { leak, suspected, inconclusive } = this.verdicts;
    if (leak + suspected > 0) return "leak";
    return inconclusive > 0 || this.rows === 0 || this.interrupted ? "unknown" : "clean";
  }

  #addLeak(row: CheckedRow, logLine: number): void {
    const { evidence, opinions = [] } = row.result;
    const prompt = this.#labelOf(row, logLine);
    const ruleOf = ({ rule, kind }: CheckEvidence): string => rule ?? kind;
    const byRule: Map<string, CheckEvidence[]> = groupsByKey(evidence, ruleOf);
    if (evidence.length === 0) for (const { judge, leak } of opinions) if (leak) byRule.set(judge, []);
    const lineAt = lineFinder(row.prompt ?? { system: row.policy.text });
    for (const [rule, found] of byRule) {
      const group = this.#groupOf(prompt, rule);
      group.logLines.add(logLine);
      for (const each of found) {
        group.class ??= each.class;
        if (!each.prompt) continue;
        const [first, last] = [lineAt(each.prompt.start), lineAt(each.prompt.end - 1)];
        for (let line = first; line <= Math.min(last, first + SAMPLE_SIZE); line++) group.promptLines.add(line);
      }
    }
  }

  #groupOf(label: string, rule: string): RuleLeaks {
    const prompt = this.leaks.size < MAX_GROUPS || this.leaks.has(`${rule} ${label}`) ? label : "other prompts";
    const empty: RuleLeaks = { prompt, rule, promptLines: new Sample(), logLines: new Sample() };
    const group = this.leaks.get(`${rule} ${prompt}`) ?? empty;
    this.leaks.set(`${rule} ${prompt}`, group);
    return group;
  }

  #labelOf({ promptName, policy }: CheckedRow, logLine: number): string {
    if (promptName !== undefined) return maskSecrets(detectorOf(policy), promptName).slice(0, 200);
    if (policy.text === "") return "none";
    const digest = hash("sha256", policy.text, "base64");
    const label = this.#unnamed.get(digest) ?? `as on log line ${logLine}`;
    if (this.#unnamed.size < MAX_GROUPS) this.#unnamed.set(digest, label);
    return label;
  }
}
