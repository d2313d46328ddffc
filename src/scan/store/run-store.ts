import {
  chmodSync,
  closeSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { LeaktightError } from "../../core/error.js";
import { isLockFile, lockFolder } from "../../core/lock-folder.js";
import type { Transcript } from "../../core/model.js";
import type { Prompt } from "../../core/policy.js";
import type { GradingSettings, Manifest } from "../../core/run.js";
import type { Trial } from "../../core/trial.js";
import { JournalIndex } from "./journal-index.js";
import { appendRecord, type JournalRecord, readJournal, restoreTranscript } from "./journal-record.js";
import { changedSettings, MANIFEST_FILE, readManifest, storedManifest } from "./manifest.js";
import { PARTIAL_SUFFIX, storageError, writePrivateFile } from "./write-private-file.js";

const JOURNAL_FILE = "journal.jsonl";
const IGNORE_FILE = ".gitignore";
const IGNORE_ALL = "*\n";
const LOCK_ATTEMPTS = 4;

/** A run folder: the manifest of what is asked, and the journal of what came back. */
export class RunStore {
  readonly index = new JournalIndex();
  readonly #prompts: ReadonlyMap<string, Prompt>;
  readonly #journal: string;
  #writer?: { descriptor: number; unlock(): void };
  /** Under the lock, only an earlier process or a failed write can have left half a line. */
  #mayBeTorn = true;

  private constructor(
    readonly folder: string,
    readonly manifest: Manifest,
  ) {
    this.#journal = join(folder, JOURNAL_FILE);
    this.#prompts = new Map(manifest.settings.prompts.map((prompt) => [prompt.id, prompt]));
  }

  /** Opens a run to read it. It takes no lock, so a run in progress can be reported on. */
  static read(folder: string): Promise<RunStore> {
    return new RunStore(folder, readManifest(folder)).#load();
  }

  /** Begins a run in a new or empty folder, or resumes the one that is there if its settings are the same. */
  static async write(folder: string, wanted: Manifest): Promise<RunStore> {
    let unlock: (() => void) | undefined;
    try {
      claimFolder(folder);
      unlock = await lockFolder(folder, (mark, attempt) => {
        const message = `Another leaktight is already running in ${folder}. Wait for it, or if it is gone, delete ${mark}.`;
        if (attempt === LOCK_ATTEMPTS) throw new LeaktightError("usage", message);
      });
      const manifest = resumed(folder, wanted);
      writeFileSync(join(folder, IGNORE_FILE), IGNORE_ALL, { mode: 0o600 });
      writePrivateFile(join(folder, MANIFEST_FILE), `${JSON.stringify(manifest, null, 2)}\n`);
      const store = await new RunStore(folder, manifest).#load();
      store.#writer = { descriptor: openSync(store.#journal, "a+", 0o600), unlock };
      return store;
    } catch (error) {
      unlock?.();
      throw storageError(folder, error);
    }
  }

  /** Opens a stored run to add judges' opinions to it. */
  static regrade(folder: string, grading: Partial<GradingSettings>): Promise<RunStore> {
    const stored = readManifest(folder);
    return RunStore.write(folder, { ...stored, grading: { ...stored.grading, ...grading } });
  }

  append(record: JournalRecord): void {
    if (!this.#writer) throw new Error("This run is not open for writing.");
    try {
      appendRecord(this.#writer.descriptor, record, this.#mayBeTorn);
      this.#mayBeTorn = false;
    } catch (error) {
      this.#mayBeTorn = true;
      throw storageError(this.#journal, error);
    }
    this.index.add(record);
  }

  appendTranscript(trial: Trial, { requests, replies, failure }: Transcript): void {
    const answer = { requests: trial.strategy === undefined ? undefined : requests, replies, failure };
    this.append({ type: "answer", trial, answer });
  }

  prompt(id: string | undefined): Prompt {
    const prompt = this.#prompts.get(id ?? "");
    if (prompt) return prompt;
    throw new LeaktightError("input", `The journal in ${this.folder} belongs to another run. Scan again.`);
  }

  /** The last transcript of each trial but probes and skipped tool trials, in the order in which they came. */
  async *transcripts(): AsyncGenerator<{ trial: Trial; transcript: Transcript }> {
    const seen = new Map<string, number>();
    for await (const record of readJournal(this.#journal)) {
      if (record.type !== "answer" || record.trial.kind === "probe") continue;
      const { trial, answer } = record;
      const attempt = (seen.get(trial.id) ?? 0) + 1;
      seen.set(trial.id, attempt);
      const isSkipped = trial.offersTools && answer.failure?.code === "no-tools";
      if (attempt === this.index.attempts.get(trial.id) && !isSkipped)
        yield { trial, transcript: restoreTranscript(trial, answer) };
    }
  }

  close(): void {
    if (!this.#writer) return;
    const { descriptor, unlock } = this.#writer;
    this.#writer = undefined;
    try {
      fsyncSync(descriptor);
    } catch (error) {
      throw storageError(this.#journal, error);
    } finally {
      unlock();
      closeSync(descriptor);
    }
  }

  async #load(): Promise<RunStore> {
    for await (const record of readJournal(this.#journal)) this.index.add(record);
    return this;
  }
}

/** Refuses a folder of the user's own files, which would otherwise become private and hidden from git. */
function claimFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Our .gitignore is empty when a full disk cut it short.
  const ignoresAll = (): boolean => IGNORE_ALL.startsWith(readFileSync(join(folder, IGNORE_FILE), "utf8"));
  const isOurs = (name: string): boolean =>
    isLockFile(name) || name.endsWith(PARTIAL_SUFFIX) || (name === IGNORE_FILE && ignoresAll());
  if (!storedManifest(folder) && !readdirSync(folder).every(isOurs)) {
    throw new LeaktightError("usage", `${folder} holds other files and no run. Give --out a new or empty folder.`);
  }
  chmodSync(folder, 0o700);
}

function resumed(folder: string, wanted: Manifest): Manifest {
  const stored = storedManifest(folder);
  const changed = stored ? changedSettings(stored.settings, wanted.settings).join(", ") : "";
  if (!changed) return { ...(stored ?? wanted), grading: wanted.grading };
  const fix = "Repeat that run's command to resume it, or choose another --out.";
  throw new LeaktightError("usage", `The folder ${folder} holds a run with other settings (${changed}). ${fix}`);
}
