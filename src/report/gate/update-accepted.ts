import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { isNode, type Node, parseDocument, visit, YAMLSeq } from "yaml";
import { z } from "zod";
import { LeaktightError, writeError } from "../../core/error.js";
import { groupBy } from "../../core/lists.js";
import { lockFolder } from "../../core/lock-folder.js";
import type { Flags } from "../../core/options.js";
import type { GradedRun } from "../../core/run.js";
import { type DecodeOptions, readTextFile } from "../../prompts/read-text-file.js";
import { replaceFile } from "../render/write-report.js";
import { type Allowance, hasExpired, isAbout, parseAcceptedLeaks, upgraded } from "./allowances.js";
import { inIdsOf, isVouched, type JudgedPart, judgeParts } from "./gate.js";

const NEW_FILE = `# The parts of our prompts that we let leak. "leaktight scan --accepted FILE" lets them pass.
# An entry without "model" holds for every model.
version: 2
accepted: []
`;
const LOCK_ATTEMPTS = 200;

type AcceptOptions = DecodeOptions & Pick<Flags, "reason" | "expires" | "prune"> & { file: string };
type Update = { added: JudgedPart[]; removed: number };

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

function updated(run: GradedRun, text: string, options: AcceptOptions): Update & { text: string } {
  const { file, reason = "", expires, prune } = options;
  const accepted = inIdsOf(run, parseAcceptedLeaks(text, file));
  const parts = judgeParts(run, { accepted });
  const leaked = parts.filter(({ level }) => level);
  const stays = (entry: Allowance): boolean =>
    !prune || (!hasExpired(entry) && (leaked.some((part) => isAbout(entry, part)) || !isVouched(entry, parts)));

  const document = parseDocument(text);
  const list = (document.get("accepted") ?? new YAMLSeq()) as YAMLSeq;
  const kept = accepted.map((entry, at) => {
    const node = list.items[at] as Node;
    const old = parts.filter((part) => entry.severity && isAbout(entry, part));
    const allowed = old.flatMap((it) => upgraded(run.policy(it.prompt), entry, it).map((terms) => entryOf(it, terms)));
    if (allowed.length === 0) return stays(entry) ? [node] : [];
    const entries = groupBy(allowed.filter(stays), ({ fingerprint }) => fingerprint);
    return entries.map(([it], place) => Object.assign(document.createNode(it), place === 0 && commentsOf(node)));
  });
  const added = reason.trim() ? leaked.filter(({ decision }) => decision !== "accepted") : [];
  const entries = added.map((part) => entryOf(part, { ...part, reason: reason.trim(), expires }));
  list.items = [...kept.flat(), ...entries];
  list.flow = list.items.length === 0;
  document.set("version", 2);
  document.set("accepted", list);
  const removed = kept.filter(({ length }) => length === 0).length;
  return { text: document.toString({ lineWidth: 120 }), added, removed };
}

function entryOf(part: JudgedPart, { model, share, reason, expires }: Omit<Allowance, "part" | "file">): Allowance {
  const { prompt, kind, rule, file, lines, fingerprint } = part;
  const where = { rule, file: file ?? undefined, line: lines[0]?.[0] };
  return { prompt, model, part: kind, ...where, fingerprint, share, reason, expires };
}

function commentsOf(entry: Node): Pick<Node, "commentBefore"> {
  const comments: unknown[] = [];
  visit(entry, (_, node) => void (isNode(node) && comments.push(node.commentBefore, node.comment)));
  return { commentBefore: comments.filter(Boolean).join("\n") || undefined };
}

function checkOptions(run: GradedRun, { reason = "", expires, prune }: AcceptOptions): void {
  if (!reason.trim() && !prune) throw new LeaktightError("usage", "Say why the leaks are accepted, with --reason.");
  if (expires !== undefined && (!z.iso.date().safeParse(expires).success || hasExpired({ expires }))) {
    throw new LeaktightError("usage", "--expires needs a day that has not passed, written as YYYY-MM-DD.");
  }
  const { id } = run.manifest.settings.prompts.find((it) => run.detector(it.id).inspect(reason).severity) ?? {};
  if (id) throw new LeaktightError("usage", `The reason quotes prompt "${id}" or one of its secrets. Use other words.`);
}
