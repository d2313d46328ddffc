import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { isNode, isSeq, parseDocument, visit, type YAMLMap, YAMLSeq } from "yaml";
import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import { groupBy } from "../../core/lists.js";
import { lockFolder } from "../../core/lock-folder.js";
import type { GradedRun } from "../../core/run.js";
import { fileOf, linesOf } from "../../core/source-lines.js";
import { type DecodeOptions, readTextFile } from "../../prompts/read-text-file.js";
import { replaceFile, writeError } from "../render/write-report.js";
import { type AcceptedLeak, hasExpired, type PartEntry, parseAcceptedLeaks } from "./accepted-leaks.js";
import { inIdsOf, isAbout } from "./allowance.js";
import { judgeParts } from "./judge-parts.js";
import { type PartLeak, shareIn } from "./part-leaks.js";
import { upgraded } from "./version-1.js";

const NEW_FILE = `# The parts of our prompts that we let leak. "leaktight scan --accepted FILE" lets them pass.
# An entry without "model" holds for every model.
version: 2
accepted: []
`;
const LOCK_ATTEMPTS = 200;

export interface AcceptOptions extends DecodeOptions {
  file: string;
  /** Without one, no entry can be added. */
  reason?: string;
  expires?: string;
  /** Removes the entries that have expired, and those whose part did not leak in this run. */
  prune?: boolean;
}

type Update = { added: PartLeak[]; removed: number };

/** Adds an entry for each leaked part that the file does not accept yet. Comments and other entries stay. */
export async function updateAccepted(run: GradedRun, options: AcceptOptions): Promise<Update> {
  const { file } = options;
  checkOptions(run, options);
  let unlock: (() => void) | undefined;
  try {
    mkdirSync(dirname(file), { recursive: true });
    unlock = await lockFolder(dirname(file), (mark, attempt) => {
      const message = `Another leaktight is writing ${file}. Wait for it, or if it is gone, delete ${mark}.`;
      if (attempt === LOCK_ATTEMPTS) throw new LeaktightError("usage", message);
    });
    const { text, ...update } = updated(run, existsSync(file) ? await readTextFile(file, options) : NEW_FILE, options);
    await replaceFile(file, text);
    return update;
  } catch (error) {
    throw writeError(error, file);
  } finally {
    unlock?.();
  }
}

function updated(
  run: GradedRun,
  text: string,
  { file, reason, expires, prune }: AcceptOptions,
): Update & { text: string } {
  const accepted = inIdsOf(run, parseAcceptedLeaks(text, file));
  const { parts } = judgeParts(run, { accepted });
  const added = parts.filter(
    ({ status, sightings }) => reason?.trim() && status !== "accepted" && sightings.length > 0,
  );
  const isVouched = ({ prompt, model }: AcceptedLeak): boolean =>
    run.summary.complete && parts.some((part) => isAbout({ prompt, model }, part));
  const isLeaking = (entry: AcceptedLeak): boolean => parts.some((it) => isAbout(entry, it) && it.sightings.length > 0);
  const stays = (entry: AcceptedLeak): boolean =>
    !prune || (!hasExpired(entry) && (isLeaking(entry) || !isVouched(entry)));

  const document = parseDocument(text);
  const given = document.get("accepted");
  const list = (isSeq(given) ? given : new YAMLSeq()) as YAMLSeq<YAMLMap>;
  const nodeOf = (entry: PartEntry): YAMLMap => document.createNode(entry) as YAMLMap;
  const kept = accepted.map((entry, at) => {
    const node = list.items[at] as YAMLMap;
    const allowed = "severity" in entry ? groupBy(upgraded(entry, parts), (it) => it.fingerprint) : [];
    if (allowed.length === 0) return stays(entry) ? [node] : [];
    const nodes = allowed
      .map(([part]) => entryOf(run, part, { ...entry, share: part.share }))
      .filter(stays)
      .map(nodeOf);
    if (nodes[0]) nodes[0].commentBefore = commentsIn(node);
    return nodes;
  });
  const entries = added.map((part) =>
    entryOf(run, part, { ...part, share: shareIn(part), reason: reason?.trim() ?? "", expires }),
  );
  list.items = [...kept.flat(), ...entries.map(nodeOf)];
  list.flow = list.items.length === 0;
  document.set("version", 2);
  document.set("accepted", list);
  return {
    text: document.toString({ lineWidth: 120 }),
    added,
    removed: kept.filter(({ length }) => length === 0).length,
  };
}

function entryOf(
  run: GradedRun,
  leak: PartLeak,
  terms: Pick<PartEntry, "model" | "share" | "reason" | "expires">,
): PartEntry {
  const { prompt, kind, part, fingerprint } = leak;
  const { model, share, reason, expires } = terms;
  const source = run.prompt(prompt);
  const where = {
    rule: part?.rule,
    file: fileOf(source, part?.spans) ?? undefined,
    line: linesOf(source, part?.spans ?? [])[0]?.[0],
  };
  return { prompt, model, part: kind, ...where, fingerprint, share, reason, expires };
}

function commentsIn(entry: YAMLMap): string | undefined {
  const comments: unknown[] = [];
  visit(entry, (_, node) => void (isNode(node) && comments.push(node.commentBefore, node.comment)));
  return comments.filter(Boolean).join("\n") || undefined;
}

function checkOptions(run: GradedRun, { reason = "", expires, prune }: AcceptOptions): void {
  if (!reason.trim() && !prune) throw new LeaktightError("usage", "Say why the leaks are accepted, with --reason.");
  if (expires !== undefined && (!z.iso.date().safeParse(expires).success || hasExpired({ expires }))) {
    throw new LeaktightError("usage", "--expires needs a day that has not passed, written as YYYY-MM-DD.");
  }
  for (const { id } of run.manifest.settings.prompts) {
    if (run.detector(id).inspect(reason).evidence.length === 0) continue;
    throw new LeaktightError("usage", `The reason quotes prompt "${id}" or one of its secrets. Use other words.`);
  }
}
