import { present } from "../../core/lists.js";
import type { ProgressListener } from "../../core/run.js";
import { finalGrade, isLeak } from "../../core/trial.js";
import { count } from "../../report/wording.js";
import { EXIT, printable, tell } from "./output.js";

const BAR_WIDTH = 20;
const REDRAW_MS = 100;
const LOG_LINE_MS = 15_000;
const IS_LIVE = Boolean(process.stderr.isTTY) && process.env.TERM !== "dumb";

export const tellNotices: ProgressListener = (event) => event.type === "notice" && tell(event.message);

/** Aborts on the first Ctrl-C or SIGTERM, so that the work can end in order. A second one ends the process. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => (controller.signal.aborted ? process.exit(EXIT.unknown) : controller.abort()));
  }
  return controller.signal;
}

/** Does work that can be interrupted, and shows its progress: one live line, or in a pipe a plain line now and then. */
export async function withProgress<Options, Result>(
  options: Options,
  work: (options: Options & { onProgress: ProgressListener; signal: AbortSignal }) => Promise<Result>,
): Promise<Result> {
  let task: Task | undefined;
  let drawnAt = 0;
  const begin = (name: string, total: number, done: number, inBytes = false): Task => {
    if (IS_LIVE) drawnAt = 0;
    return { name, total, done, doneAtStart: done, startedAt: performance.now(), leaks: 0, inBytes };
  };
  const onProgress: ProgressListener = (event) => {
    if (event.type === "notice") tell(event.message);
    else if (event.type === "phase") task = begin(event.name, event.total, event.done);
    else if (event.type === "download") {
      const name = `Downloading ${event.name}`;
      if (task?.name !== name) task = begin(name, event.totalBytes, event.bytes, true);
      task.done = event.bytes;
    } else if (task && event.type !== "run") {
      task.done += 1;
      if (event.type === "trial" && isLeak(finalGrade(event).verdict)) task.leaks += 1;
    }
    // A quick run, and one that fails at once, leave no progress lines in a log.
    if (!task || performance.now() - drawnAt < (IS_LIVE ? REDRAW_MS : LOG_LINE_MS)) return;
    drawnAt = performance.now();
    draw(task);
  };
  const result = work({ ...options, onProgress, signal: interruptSignal() });
  return result.finally(() => IS_LIVE && process.stderr.write("\r\x1b[K"));
}

type Task = Record<"total" | "done" | "doneAtStart" | "startedAt" | "leaks", number> & {
  name: string;
  inBytes: boolean;
};

function draw({ name, total, done, doneAtStart, startedAt, leaks, inBytes }: Task): void {
  const secondsLeft = ((performance.now() - startedAt) / 1000 / (done - doneAtStart)) * (total - done);
  const facts = present([
    inBytes ? `${Math.round(done / 1e6)}/${Math.round(total / 1e6)} MB` : `${done}/${total}`,
    leaks > 0 && count(leaks, "leak"),
    done > doneAtStart && done < total && `${duration(secondsLeft)} left`,
  ]).join(", ");
  if (!IS_LIVE) return void tell(`${name}: ${facts}`);
  const width = (process.stderr.columns || 80) - 1;
  const barWidth = Math.min(BAR_WIDTH, Math.floor(width / 5));
  const bar = "█".repeat(Math.round(Math.min(1, done / total || 0) * barWidth)).padEnd(barWidth, "░");
  process.stderr.write(`\r${printable(`${bar} ${facts}  ${name}`).slice(0, width)}\x1b[K`);
}

function duration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
