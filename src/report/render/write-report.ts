import { randomUUID } from "node:crypto";
import { mkdir, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { LeaktightError, writeError } from "../../core/error.js";
import type { Flags } from "../../core/options.js";
import { htmlReport } from "../html/html-report.js";
import type { GatedRun } from "../overview.js";
import { markdownReport } from "./markdown-report.js";
import { junitReport, sarifReport } from "./place-reports.js";
import { csvReport, jsonReport } from "./trial-reports.js";

export type ReportFormat = NonNullable<Flags["format"]>;
type ReportOptions = Pick<Flags, "reveal" | "redact" | "maxDetails"> & Pick<GatedRun, "gate">;

const RENDERERS: Record<ReportFormat, typeof htmlReport> = {
  html: htmlReport,
  sarif: sarifReport,
  junit: junitReport,
  markdown: markdownReport,
  csv: csvReport,
  json: jsonReport,
};
export const REPORT_FORMATS = Object.keys(RENDERERS);

/** Renderers yield a line at a time, and a write for each would cost more than the rendering. */
const CHUNK_CHARS = 64 * 1024;

export function renderReport(run: GatedRun, format: ReportFormat, options: ReportOptions = {}): AsyncIterable<string> {
  const { reveal, redact, maxDetails = 0, gate } = options;
  if (!REPORT_FORMATS.includes(format)) {
    throw new LeaktightError("usage", `There is no report format "${format}". Use ${REPORT_FORMATS.join(", ")}.`);
  }
  if (reveal && redact) throw new LeaktightError("usage", "A report cannot both reveal and redact. Choose one.");
  if (!(maxDetails >= 0)) throw new LeaktightError("usage", "The number of detailed trials must be 0 or more.");
  return inChunks(RENDERERS[format]({ ...run, gate }, reveal, options));
}

async function* inChunks(pieces: AsyncIterable<string>): AsyncIterable<string> {
  let chunk = "";
  for await (const piece of pieces) {
    chunk += piece;
    if (chunk.length < CHUNK_CHARS) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}

/** A report that holds text is readable by its owner alone. */
export async function writeReport(run: GatedRun, format: ReportFormat, file: string, options?: ReportOptions) {
  const mode = options?.reveal || (format === "html" && !options?.redact) ? 0o600 : 0o666;
  await replaceFile(file, renderReport(run, format, options), mode).catch((it) => Promise.reject(writeError(it, file)));
}

/** Replaces a file whole or not at all. */
export async function replaceFile(path: string, content: AsyncIterable<string> | string, mode?: number): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  // A pipe or a device is written to, never replaced.
  if (existing && !existing.isFile()) return writeFile(path, content);
  const file = existing ? await realpath(path) : path;
  await mkdir(dirname(file), { recursive: true });
  const partial = `${file}.${randomUUID().slice(0, 8)}.tmp`;
  try {
    await writeFile(partial, content, { flag: "wx", mode: mode ?? existing?.mode, flush: true });
    await rename(partial, file);
  } finally {
    await rm(partial, { force: true });
  }
}
