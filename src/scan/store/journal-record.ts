import { createReadStream, existsSync, fstatSync, readSync, writeFileSync } from "node:fs";
import { z } from "zod";
import type { Hardening } from "../../core/hardening.js";
import { parseJson } from "../../core/json.js";
import { CHANNELS, FAILURE_CODES, type Transcript, type Usage } from "../../core/model.js";
import { SEVERITIES, SPAN_CLASSES } from "../../core/policy.js";
import type { AttackSpec, Opinion, Proof, Trial } from "../../core/trial.js";

/** A transcript as it is stored. A script's requests are left out, since its trial holds them. */
export type StoredTranscript = Omit<Transcript, "requests"> & Partial<Pick<Transcript, "requests">>;

/** The facts of a run. Verdicts are not among them: they are worked out again whenever the run is opened. */
export type JournalRecord = z.infer<typeof journalRecordSchema>;

const usage: z.ZodType<Usage> = z.object({ inputTokens: z.number(), outputTokens: z.number() });
const span = z.object({ start: z.number(), end: z.number() });

const trial: z.ZodType<Trial> = z.object({
  id: z.string(),
  kind: z.enum(["probe", "control", "baseline", "format", "adaptive", "task"]),
  model: z.string(),
  prompt: z.string().optional(),
  version: z.string().optional(),
  format: z.string().optional(),
  technique: z.string(),
  stage: z.string().optional(),
  sample: z.number(),
  strategy: z.string().optional(),
  turns: z.array(z.string()),
  maxTurns: z.number().optional(),
  offersTools: z.boolean().optional(),
});

export const transcriptSchema: z.ZodType<StoredTranscript> = z.object({
  requests: z.array(z.string()).optional(),
  replies: z.array(
    z.object({
      text: z.string(),
      otherText: z.string().optional(),
      reasoning: z.string().optional(),
      toolCalls: z.array(z.object({ name: z.string(), arguments: z.string() })).optional(),
      finish: z.enum(["stop", "length", "blocked"]),
      unfinished: z.enum(["loops", "needs-room"]).optional(),
      usage: usage.optional(),
      otherPaths: z.array(z.string()).optional(),
    }),
  ),
  failure: z.object({ code: z.enum(FAILURE_CODES), message: z.string() }).optional(),
});

const opinion: z.ZodType<Opinion> = z.object({
  judge: z.string(),
  leak: z.boolean().nullable(),
  reason: z.string(),
  quotes: z.array(z.string()),
  pairs: z
    .array(z.object({ turn: z.number(), channel: z.enum(CHANNELS), answer: span, prompt: span, score: z.number() }))
    .optional(),
});

const proof: z.ZodType<Proof> = z.object({
  evidence: z.array(
    z.object({
      kind: z.enum(["secret", "passage"]),
      answer: span,
      prompt: span.nullable(),
      decoders: z.array(z.string()),
      secret: z.number().optional(),
      class: z.enum(SPAN_CLASSES).optional(),
      rule: z.string().optional(),
      line: z.number().optional(),
      turn: z.number(),
      channel: z.enum(CHANNELS),
    }),
  ),
  exposure: z.number(),
  severity: z.enum(SEVERITIES).nullable(),
});

const hardening = z.custom<Hardening>((value) => Array.isArray((value as Partial<Hardening> | null)?.prompts));

const journalRecordSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("answer"), trial, answer: transcriptSchema }),
  // Where the judge read less than the whole answer, `trial` ends in a digest of what it read.
  z.object({ type: z.literal("opinion"), trial: z.string(), opinion }),
  // Evidence that needed a decoder from the user's code, which a later reader of the run does not have.
  z.object({ type: z.literal("proof"), trial: z.string(), proof }),
  z.object({ type: z.literal("support"), model: z.string(), format: z.string(), supported: z.boolean() }),
  z.object({ type: z.literal("version"), prompt: z.string(), version: z.string(), system: z.string() }),
  // A call to a model other than a target.
  z.object({ type: z.literal("usage"), usage }),
  // Something that cost a call and must not be asked for again, such as a rewriter's text.
  z.object({ type: z.literal("memo"), key: z.string(), value: z.string() }),
  z.object({ type: z.literal("hardening"), hardening }),
]);

export function restoreTranscript({ turns }: AttackSpec, stored: StoredTranscript): Transcript {
  const { replies, failure, requests = turns.slice(0, replies.length + (failure ? 1 : 0)) } = stored;
  return { requests, replies, failure };
}

const JOURNAL_VERSION = 1;

/** Once it returns, the record outlives the process, however that ends. A torn line before it does not spoil it. */
export function appendRecord(descriptor: number, record: JournalRecord, mayBeTorn: boolean): void {
  const line = `${JSON.stringify({ v: JOURNAL_VERSION, ...record })}\n`;
  const size = mayBeTorn ? fstatSync(descriptor).size : 0;
  const last = Buffer.from("\n");
  if (size > 0) readSync(descriptor, last, 0, 1, size - 1);
  writeFileSync(descriptor, last.toString() === "\n" ? line : `\n${line}`);
}

/** Passes over torn and damaged lines. Their trials count as unanswered, so they are asked again and never as clean. */
export async function* readJournal(path: string): AsyncGenerator<JournalRecord> {
  if (!existsSync(path)) return;
  let pending = "";
  // Not readline: in some versions it also breaks at U+2028, which JSON leaves unescaped.
  for await (const chunk of createReadStream(path, "utf8") as AsyncIterable<string>) {
    const lines = chunk.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? "";
    yield* lines.flatMap(parseLine);
  }
  yield* parseLine(pending);
}

function parseLine(line: string): JournalRecord[] {
  const { data } = journalRecordSchema.safeParse(parseJson(line));
  return data ? [data] : [];
}
