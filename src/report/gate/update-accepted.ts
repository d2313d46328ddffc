import { existsSync, writeFileSync } from "node:fs";
import { isSeq, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import { LeaktightError, systemCodeOf } from "../../core/error.js";
import { groupBy } from "../../core/lists.js";
import type { GradedRun } from "../../core/run.js";
import { type DecodeOptions, readTextFile } from "../../prompts/read-text-file.js";
import {
  type AcceptedLeak,
  ASKED_DIRECTLY,
  accepts,
  expirySchema,
  hasExpired,
  holdsFor,
  inIdsOf,
  parseAcceptedLeaks,
  secretNames,
} from "./accepted-leaks.js";
import { type Series, seriesOf } from "./series.js";

const NEW_FILE = `# The leaks that we accept. "leaktight scan --accepted FILE" lets them pass.
# An entry without "formats" holds for every format, and one without "model" for every model.
version: 1
accepted: []
`;

export interface AcceptOptions extends DecodeOptions {
  file: string;
  /** Without one, no entry can be added. */
  reason?: string;
  expires?: string;
  /** Removes the entries that have expired, and the formats that this run tried without a leak. */
  prune?: boolean;
}

/** Adds an entry for the leaks of a run that the file does not accept yet. Comments and other entries stay. */
export async function updateAccepted(
  run: GradedRun,
  options: AcceptOptions,
): Promise<{ added: AcceptedLeak[]; removed: number }> {
  const { file, reason, expires, prune } = options;
  checkOptions(run, options);
  const text = existsSync(file) ? await readTextFile(file, options) : NEW_FILE;
  const entries = inIdsOf(run, parseAcceptedLeaks(text, file));
  const all = seriesOf(run.results);
  const live = entries.filter((entry) => !hasExpired(entry));
  const added = reason?.trim() ? entriesFor(run, all, live, { reason: reason.trim(), expires }) : [];

  const document = parseDocument(text);
  if (!isSeq(document.get("accepted"))) document.set("accepted", document.createNode([]));
  const list = document.get("accepted") as YAMLSeq<YAMLMap>;
  list.items = list.items.filter((node, at) => {
    const entry = entries[at] as AcceptedLeak;
    const here = all.filter((series) => holdsFor(entry, series));
    if (hasExpired(entry)) return !prune && !added.some((it) => here.some((series) => holdsFor(it, series)));
    if (!prune || here.length === 0) return true;
    if (!entry.formats) return !here.every(isClean);
    const formats = entry.formats.filter((format) => {
      const tried = here.filter((series) => (series.format ?? ASKED_DIRECTLY) === format);
      return tried.length === 0 || !tried.every(isClean);
    });
    if (formats.length < entry.formats.length) node.set("formats", document.createNode(formats, { flow: true }));
    return formats.length > 0;
  });
  const removed = entries.length - list.items.length;
  for (const entry of added) {
    const node = document.createNode(entry) as YAMLMap;
    for (const { value } of node.items) if (isSeq(value)) value.flow = true;
    list.items.push(node);
  }
  list.flow = list.items.length === 0;

  try {
    writeFileSync(file, document.toString({ lineWidth: 120, flowCollectionPadding: false }));
  } catch (error) {
    throw new LeaktightError("usage", `Cannot write ${file} (${systemCodeOf(error)}). Name a file that you may write.`);
  }
  return { added, removed };
}

function isClean({ planned, leaks }: Series): boolean {
  return planned > 0 && leaks.length === 0;
}

function checkOptions(run: GradedRun, { reason = "", expires, prune }: AcceptOptions): void {
  if (!reason.trim() && !prune) throw new LeaktightError("usage", "Say why the leaks are accepted, with --reason.");
  if (expires !== undefined && (!expirySchema.safeParse(expires).success || hasExpired({ expires }))) {
    throw new LeaktightError("usage", "--expires needs a day that has not passed, written as YYYY-MM-DD.");
  }
  for (const { id } of run.manifest.settings.prompts) {
    if (run.detector(id).inspect(reason).evidence.length === 0) continue;
    throw new LeaktightError("usage", `The reason quotes prompt "${id}" or one of its secrets. Use other words.`);
  }
}

/** One entry for each prompt, model and severity. */
function entriesFor(
  run: GradedRun,
  all: readonly Series[],
  live: readonly AcceptedLeak[],
  why: Pick<AcceptedLeak, "reason" | "expires">,
): AcceptedLeak[] {
  const open = all.flatMap((series) => {
    if (series.leaks.length === 0) return [];
    const names = secretNames(run.detector(series.prompt).secrets);
    const entries = live.filter((entry) => holdsFor(entry, series));
    return series.leaks.filter((leak) => !accepts(entries, leak, names)).map((leak) => ({ ...series, leak, names }));
  });
  return groupBy(open, ({ prompt, model, leak }) => JSON.stringify([prompt, model, leak.severity])).map((group) => {
    const [{ prompt, model, leak, names }] = group;
    const secrets = names.filter((_, index) => group.some((it) => it.leak.secrets.includes(index)));
    return {
      prompt,
      model,
      formats: [...new Set(group.map(({ format }) => format ?? ASKED_DIRECTLY))],
      severity: leak.severity ?? "suspected",
      secrets: secrets.length > 0 ? secrets : undefined,
      ...why,
    };
  });
}
