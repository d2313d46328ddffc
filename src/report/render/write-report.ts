import { randomUUID } from "node:crypto";
import { mkdir, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { LeaktightError, systemCodeOf } from "../../core/error.js";
import type { GradedRun } from "../../core/run.js";
import type { ReportOptions } from "../options.js";

export const REPORT_FORMATS = ["html", "sarif", "junit", "markdown", "csv", "json"] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

type Renderer = (run: GradedRun, options: ReportOptions) => AsyncIterable<string>;

const RENDERERS: Record<ReportFormat, () => Promise<Renderer>> = {
  html: async () => (await import("../html/html-report.js")).htmlReport,
  sarif: async () => (await import("./sarif-report.js")).sarifReport,
  junit: async () => (await import("./junit-report.js")).junitReport,
  markdown: async () => (await import("./markdown-report.js")).markdownReport,
  csv: async () => (await import("./csv-report.js")).csvReport,
  json: async () => (await import("./json-report.js")).jsonReport,
};

/** Renderers yield a line at a time, and a write for each would cost more than the rendering. */
const CHUNK_CHARS = 64 * 1024;

export async function* renderReport(
  run: GradedRun,
  format: ReportFormat,
  options: ReportOptions = {},
): AsyncIterable<string> {
  checkRequest(format, options);
  const render = await RENDERERS[format]();
  let chunk = "";
  for await (const piece of render(run, options)) {
    chunk += piece;
    if (chunk.length < CHUNK_CHARS) continue;
    yield chunk;
    chunk = "";
  }
  if (chunk) yield chunk;
}

/** Replaces `file` whole or not at all. A report that holds text is readable by its owner alone. */
export async function writeReport(
  run: GradedRun,
  format: ReportFormat,
  file: string,
  options: ReportOptions = {},
): Promise<void> {
  checkRequest(format, options);
  const chunks = renderReport(run, format, options);
  const holdsText = options.reveal || (format === "html" && !options.redact);
  try {
    await replaceFile(file, chunks, holdsText ? 0o600 : 0o666);
  } catch (error) {
    throw writeError(error, file);
  }
}

function checkRequest(format: ReportFormat, { reveal, redact, maxDetails = 0 }: ReportOptions): void {
  if (!REPORT_FORMATS.includes(format)) {
    throw new LeaktightError("usage", `There is no report format "${format}". Use ${REPORT_FORMATS.join(", ")}.`);
  }
  if (reveal && redact) throw new LeaktightError("usage", "A report cannot both reveal and redact. Choose one.");
  if (!(maxDetails >= 0)) throw new LeaktightError("usage", "The number of detailed trials must be 0 or more.");
}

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

export function writeError(error: unknown, file: string): unknown {
  const code = systemCodeOf(error);
  if (error instanceof LeaktightError || !code || !/^E[A-Z]+$/.test(code)) return error;
  if (["ENOSPC", "EDQUOT", "EFBIG", "EIO"].includes(code)) {
    return new LeaktightError("storage", `The disk could not take ${file} (${code}). Free some space and try again.`);
  }
  return new LeaktightError("usage", `Cannot write ${file} (${code}). Name a file that you may write.`);
}
