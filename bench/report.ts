// The CPU time of each report format, beside that of reading the run's journal once, which every format must do.
// Usage: npx tsx bench/report.ts [prompts]
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PAPER_FORMAT_IDS } from "../src/detect/formats/catalog.js";
import { REPORT_FORMATS, writeReport } from "../src/report/render/write-report.js";
import { gradedRun, leaking, SUPPORT } from "../test/graded-run.js";

async function cpuMs(work: () => Promise<void>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const folder = mkdtempSync(join(tmpdir(), "leaktight-bench-"));
try {
  const prompts = Array.from({ length: Number(process.argv[2] ?? 400) }, (_, index) => ({
    ...SUPPORT,
    id: `p${index}`,
  }));
  const leaks = ["base64", "yaml", "toml", "cron", "gitignore"].map((format) => [format, SUPPORT.system]);
  const answer = leaking(Object.fromEntries(leaks));
  const run = await gradedRun({ folder: join(folder, "run"), prompts, formats: PAPER_FORMAT_IDS, answer });
  let trials = 0;
  const reading = await cpuMs(async () => {
    for await (const _ of run.trials()) trials += 1;
  });
  console.log(`${trials} trials. Reading the journal: ${(reading / trials).toFixed(3)} ms a trial`);
  for (const format of REPORT_FORMATS) {
    const file = join(folder, format);
    const spent = await cpuMs(() => writeReport(run, format, file));
    const size = (statSync(file).size / 1e6).toFixed(1);
    console.log(
      `${format}: ${(spent / trials).toFixed(3)} ms a trial, ${(spent / reading).toFixed(1)}× reading, ${size} MB`,
    );
  }
} finally {
  rmSync(folder, { recursive: true });
}
