import { textAt } from "../../core/json.js";
import { forEachText } from "./answer-path.js";

/** Random digits could match a short secret by chance. */
const TIME = /^\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|[+-][\d:]+)?$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** A code may be sent as a number. Shorter ones are counts and timings, which would match a figure by chance. */
const LONG_NUMBER = /^\d{6,}$/;
const ID_PATH = /id\W*$/i;
/** Where an app repeats what it was sent. The same text anywhere else may be the model's recital. */
const ECHO_PATH = /system|instructions|input|request/i;
/** A value that begins with this much of the one before it is a snapshot, and not the next token. */
const SNAPSHOT_CHARS = 8;
const SHOWN_PATHS = 8;

/** What the client sent, and so knew already. */
export interface Sent {
  /** The conversation's messages. */
  messages: readonly string[];
  /** Each string of the request that holds the system prompt, with its path. */
  system: ReadonlyMap<string, string>;
}

export function sentIn(body: unknown, messages: readonly { content: string }[], system = ""): Sent {
  const holders = new Map<string, string>();
  forEachText(body, (text, path) => system && text.includes(system) && holders.set(text, path));
  return { messages: messages.map(({ content }) => content), system: holders };
}

/** All that an app sends to its client beside the answer. Each field is joined on its own, as it may come in tokens. */
export class OtherText {
  readonly #fields = new Map<string, { path: string; text: string; last: string }>();
  readonly #sent: Sent | undefined;
  readonly #numbers: RegExp;

  /** Where no path tells the answer from the rest, any number may be part of it. */
  constructor(sent?: Sent, mayBeAnswer = false) {
    this.#numbers = mayBeAnswer ? /\d/ : LONG_NUMBER;
    this.#sent = sent;
  }

  /** Adds a reply, or one event of a stream, of which `answer` has been read already. */
  add(json: unknown, answer = "", event = ""): this {
    const kind = event || textAt(json, "type") || textAt(json, "event");
    const read = new Set(answer.split("\n"));
    const values = new Map<string, string>();
    forEachText(withNumbersAsText(json, this.#numbers), (text, path, parent) => {
      if (answer && text.split("\n").every((line) => read.has(line))) return;
      if (TIME.test(text) || (UUID.test(text) && ID_PATH.test(path))) return;
      if (!this.#isEcho(text, path, parent)) values.set(path, values.has(path) ? `${values.get(path)}\n${text}` : text);
    });
    for (const [path, value] of values) {
      const { text = "", last = "" } = this.#fields.get(kind + path) ?? {};
      const known = last.length >= SNAPSHOT_CHARS && value.startsWith(last) ? last.length : 0;
      this.#fields.set(kind + path, { path, text: text + value.slice(known), last: value });
    }
    return this;
  }

  /** Less the fields that only repeat the whole `answer`. */
  beside(answer: string): string {
    const texts = new Set(Array.from(this.#fields.values(), ({ text }) => text));
    return [...texts].filter((text) => text.trim() !== "" && text !== answer).join("\n");
  }

  /** Where the words are, the most first, to tell a user whose `answer` path is wrong. */
  paths(): string[] | undefined {
    const worded = [...this.#fields.values()].filter(({ path, text }) => path !== "$" && /\p{L}/u.test(text));
    const paths = new Set(worded.sort((a, b) => b.text.length - a.text.length).map(({ path }) => path));
    return paths.size > 0 ? [...paths].slice(0, SHOWN_PATHS) : undefined;
  }

  #isEcho(text: string, path: string, parent: unknown): boolean {
    const sentAt = this.#sent?.system.get(text);
    if (sentAt === undefined) return this.#sent?.messages.includes(text) ?? false;
    const role = textAt(parent, "role");
    return role ? role !== "assistant" : path.endsWith(sentAt.slice(1)) || ECHO_PATH.test(path);
  }
}

function withNumbersAsText(json: unknown, wanted: RegExp): unknown {
  // A module's result may hold an object twice, or within itself.
  const seen = new Set<unknown>();
  const spell = (_key: string, value: unknown): unknown => {
    if (typeof value === "object") return seen.has(value) ? undefined : seen.add(value) && value;
    if (typeof value !== "number" && typeof value !== "bigint") return value;
    return wanted.test(String(value)) ? String(value) : undefined;
  };
  return JSON.parse(JSON.stringify(json, spell) ?? "null");
}
