import type { GradedRun } from "../../core/run.js";
import { describeFailure, finalGrade, MEANING } from "../../core/trial.js";
import { GATE_STATUSES, type GatePart, type GateResult } from "../../report/gate-result.js";
import { quoted, tell } from "./output.js";

export const EXIT = { clean: 0, leak: 1, usage: 2, unknown: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

const MOST_REASONS = 20;

const GATE_OUTCOMES = {
  pass: { code: EXIT.clean, label: "Gate passed." },
  fail: { code: EXIT.leak, label: "Gate failed." },
  unknown: { code: EXIT.unknown, label: "The gate cannot decide." },
} as const;

/** The run's own outcome, or the gate's with its reasons if the user set one. */
export function gateExit(run: GradedRun, gate: GateResult | undefined): ExitCode {
  if (!gate) return EXIT[run.summary.outcome];
  const { code, label } = GATE_OUTCOMES[gate.outcome];
  const news = gate.parts.filter(({ status }) => status === "new" || status === "unconfirmed");
  const all = [...gate.reasons, ...news.map(partLine)];
  const rest = all.length - MOST_REASONS;
  const lines = [...all.slice(0, MOST_REASONS), ...(rest > 0 ? [`The report lists ${rest} more.`] : [])];
  tell(label, ...lines.map((line) => `  ${line}`));
  return code;
}

function partLine({ status, prompt, model, name, note }: GatePart): string {
  return `${GATE_STATUSES[status]}: ${name} (${prompt}, ${model}).${note ? ` ${note}` : ""}`;
}

/** Aborts on the first Ctrl-C or SIGTERM, so that the work can end in order. A second one ends the process. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => (controller.signal.aborted ? process.exit(EXIT.unknown) : controller.abort()));
  }
  return controller.signal;
}

/** Says in one line why calling ended early, or why no call was answered, and how to go on. */
export async function tellStop(run: GradedRun): Promise<void> {
  const { stopped, causes, controls = [] } = run.summary;
  // A call that failed is told below, with how to resume.
  const failed = controls.filter(({ status, cause }) => status === "failed" && cause !== "unanswered");
  for (const { message } of failed) tell(`leaktight: ${message}`);
  const reason = stopped?.message ?? (await firstFault(run));
  if (reason === undefined) return;
  // The same prompt on the same model would be too long again.
  const mayResume = stopped !== undefined || Object.keys(causes).some((cause) => cause !== "too-long");
  tell(`leaktight: ${reason}${mayResume ? ` To resume, repeat the command with --out ${quoted(run.folder)}` : ""}`);
}

async function firstFault(run: GradedRun): Promise<string | undefined> {
  if (run.summary.complete) return undefined;
  for await (const { transcript } of run.trials()) if (transcript.failure) return transcript.failure.message;
  return (await judgeFault(run)) ?? run.summary.controls?.find(({ cause }) => cause === "unanswered")?.message;
}

export async function judgeFault(run: GradedRun): Promise<string | undefined> {
  const { causes, judges } = run.summary;
  if (!causes["judge-failed"]) return undefined;
  for await (const result of run.trials()) {
    const failed = finalGrade(result).opinions?.find(({ judge, leak }) => leak === null && judges.includes(judge));
    if (failed) return describeFailure(failed);
  }
  return `Some answers lack an opinion. Add ${judges.map((id) => (id === MEANING ? "--meaning" : `--judge ${id}`)).join(" ")}.`;
}
