import type { Flags } from "../../core/options.js";
import { PAPER_FORMAT_IDS } from "../../detect/formats/catalog.js";
import { requestFor } from "../../detect/formats/format.js";
import { formatInfoOf, selectFormats } from "../../scan/select-formats.js";
import { loadOptions } from "../config/load-options.js";
import { printSections } from "../terminal/layout.js";
import { EXIT, type ExitCode, printJson } from "../terminal/output.js";

export async function run(flags: Flags): Promise<ExitCode> {
  const { customFormats } = await loadOptions(flags);
  const formats = selectFormats(flags.suite ?? "standard", flags.formats, customFormats).map((format) => ({
    ...formatInfoOf(format),
    paper: PAPER_FORMAT_IDS.includes(format.id),
    request: requestFor(format),
  }));
  const rows = formats.map(({ id, category, label, paper }) => [id, category, label, paper ? "yes" : ""]);
  if (flags.json) printJson({ schemaVersion: 1, formats });
  else printSections([{ header: ["Format", "Category", "Asked for as", "In the paper"], rows }]);
  return EXIT.clean;
}
