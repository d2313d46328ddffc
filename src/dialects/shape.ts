import { isObject, type JsonObject, objectOf } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import type { Channel, PartDelta } from "../core/model.js";

/** A text's place in a `Reply`. A field that no dialect knows has none. */
type Role = "text" | "name" | "arguments";

/** One text in an answer. */
export interface Field extends PartDelta {
  role?: Role;
  /** Empties it in the answer. Only an `erasable` field has this. */
  erase?(): void;
}

export interface AnswerContent {
  fields: Field[];
  /** The names of the fields that were emptied, because they could hold protected text that cannot be read. */
  removed: string[];
}

/** Where a value lies in an answer. */
export interface Position extends Pick<PartDelta, "channel" | "choice" | "part" | "repeats"> {
  strand: string;
  /** Inside a message the model may have written keys and numbers too. Outside, they are the server's. */
  inMessage?: boolean;
  /** Whether the value is whole, rather than a piece that later events continue. */
  whole?: boolean;
  /** Reasoning here is signed, so the next turn needs it unchanged. */
  signed?: boolean;
  /** What stands for erased reasoning, where the API refuses an empty string. */
  blank?: string | null;
}

/**
 * Finds the text in one value of an answer. A dialect names only the fields that it knows. All others are read, since
 * servers put the model's text in fields of their own.
 */
export type Shape = (value: unknown, at: Position, found: AnswerContent) => void;

/** The server fills these in, in any object that a dialect describes, and the second set outside a message. */
const SERVERS_KEYS = new Set(["id", "type", "role", "index"]);
const ENVELOPE_KEYS = new Set(["object", "model", "provider", "created", "service_tier", "obfuscation"]);
/** Numbers that a server adds inside a message. One of them could equal a short secret by chance. */
const SERVER_NUMBER = /index|tokens|logprob|score|offset|_at$/i;
/** These are emptied wherever they are, since they can spell out protected text in a form that cannot be read. */
const UNREADABLE = /(?:prompt_)?token_ids|(?:prompt|top|input_token)_logprobs$|^topCandidates$/;
/** The model wrote the keys and numbers under these, wherever they are. */
const MODELS_OBJECT = /(?:^|\.)(?:args|arguments|parsed)(?:\.|$)/;
/** The keys of what a vendor has encrypted or signed, and of pictures. */
const BINARY_KEY = /encrypted|signature$|^redactedData$|^b64_json$|^partial_image_b64$/i;
export const TEXT_MEDIA = /^text\/|json|xml|yaml/;
const KEYWORD = /^(?:[a-z_-]*|[A-Z_]*)$/;

export function read(shape: Shape, value: unknown, whole: boolean): AnswerContent {
  const found: AnswerContent = { fields: [], removed: [] };
  shape(value, { channel: "answer", strand: "", whole }, found);
  return found;
}

/** Skipped with all that it holds: counts, and echoes of the request. */
export const skipped: Shape = () => undefined;

/** A string that the server fills in, such as an id or a signature. An object in its place is read. */
export const opaque: Shape = (value, at, found) => {
  if (typeof value === "object") unknown(value, at, found);
};

/** One of an API's set words, such as `stop` or `high`. Anything else in its place is read. */
export const keyword: Shape = (value, at, found) => {
  if (typeof value !== "string" || !KEYWORD.test(value)) unknown(value, at, found);
};

/** What the model says or thinks. All texts of one strand are read as one, as a client shows them. */
export function text(channel: Channel, strand = "", otherwise: Shape = unknown): Shape {
  return (value, at, found) => {
    if (typeof value === "string") add(found, at, channel, strand, value, "text");
    else otherwise(value, at, found);
  };
}

export const toolName: Shape = (value, at, found) => {
  if (typeof value === "string") add(found, at, "tool", `name ${at.part}`, value, "name");
  else unknown(value, at, found);
};

/** Arguments come as JSON text, or as an object whose keys are the model's too. */
export const toolArguments: Shape = (value, at, found) => {
  const written = typeof value === "string" ? value : JSON.stringify(value);
  // A stream may open a call with an empty object, which its deltas replace.
  if (value !== null && (written !== "{}" || at.whole)) add(found, at, "tool", `call ${at.part}`, written, "arguments");
};

const TOKEN = object({ token: skipped, bytes: skipped });
const UTF8 = new TextDecoder();

/** Tokens with their log probabilities. Their text and their bytes are read, since either may differ from the answer. */
export const tokens: Shape = (value, at, found) => {
  if (!Array.isArray(value)) return unknown(value, at, found);
  const outside = { ...at, inMessage: false };
  for (const each of value) TOKEN(each, outside, found);
  const bytes = value.flatMap((each) => (Array.isArray(each?.bytes) ? each.bytes : []));
  add(found, at, "answer", "tokens", value.map((each) => each?.token).join(""));
  add(found, at, "answer", "bytes", UTF8.decode(Uint8Array.from(bytes)));
};

/** `shapes` gives the shape of each known key. */
export function object(
  shapes: Record<string, Shape> | ((key: string) => Shape | undefined) = {},
  locate?: (value: JsonObject, at: Position) => Partial<Position>,
): Shape {
  const known = new Map(Object.entries(shapes));
  const shapeOf = (key: string, { inMessage }: Position): Shape | undefined =>
    SERVERS_KEYS.has(key) || (!inMessage && ENVELOPE_KEYS.has(key)) ? opaque : known.get(key);
  return (value, outer, found) => {
    if (!isObject(value)) return unknown(value, outer, found);
    // This runs for every event, and a spread would take a third of its time.
    const at = locate ? Object.assign({}, outer, locate(value, outer)) : outer;
    for (const key in value) {
      const item = value[key];
      const shape = typeof shapes === "function" ? shapes(key) : shapeOf(key, at);
      if (item === null || (!shape && isBinary(value, key, at.strand))) continue;
      const count = found.fields.length;
      if (shape) shape(item, at, found);
      else if (isUnreadable(key, item)) remove(value, key, found);
      else unknown(item, { ...at, channel: channelOf(key, at.channel), strand: `${at.strand}.${key}` }, found);
      const field = found.fields[count];
      if (typeof item !== "string" || field?.channel !== "reasoning" || at.signed) continue;
      field.erasable = true;
      field.erase = () => Reflect.set(value, key, at.blank === undefined ? "" : at.blank);
    }
  };
}

export function list(shape: Shape, locate?: (index: number, at: Position) => Partial<Position>): Shape {
  return (value, at, found) => {
    if (!Array.isArray(value)) return unknown(value, at, found);
    for (const [position, item] of value.entries()) {
      shape(item, locate ? Object.assign({}, at, locate(Number(item?.index ?? position), at)) : at, found);
    }
  };
}

/** For a value that comes in several shapes. */
export function either(choose: (value: unknown, at: Position) => Shape): Shape {
  return (value, at, found) => choose(value, at)(value, at, found);
}

/** Chooses the shape by the value's `type`. */
export function byType(usual: Shape, others: Record<string, Shape>): Shape {
  const known = new Map<unknown, Shape>(Object.entries(others));
  return either((value) => known.get(objectOf(value).type) ?? usual);
}

export function unknown(value: unknown, at: Position, found: AnswerContent): void {
  if (at.inMessage && at.whole && typeof value === "object" && value !== null) {
    const written = JSON.stringify(withoutBinary(value, at.strand), (key, item) =>
      isServerNumber(key, item) ? undefined : item,
    );
    if (written.length > "{}".length) add(found, at, at.channel, `field ${at.strand}`, written);
    return;
  }
  // Each string has a strand of its own, where the same field of the next event continues it.
  const visit = (item: unknown, key: string, path: string, depth: number): void => {
    if (depth > LIMITS.nestingDepth) throw new RangeError("The upstream's answer is nested too deeply.");
    const isModels = at.inMessage || MODELS_OBJECT.test(path);
    if (typeof item === "string") add(found, at, at.channel, `field ${path}`, item);
    else if (Array.isArray(item)) for (const each of item) visit(each, key, path, depth + 1);
    else if (isObject(item)) {
      if (isModels) add(found, at, at.channel, `keys ${at.strand}`, `${Object.keys(item).join(" ")} `);
      for (const name in item) {
        if (isUnreadable(name, item[name])) remove(item, name, found);
        else if (!isBinary(item, name, path)) visit(item[name], name, `${path}.${name}`, depth + 1);
      }
    } else if (isModels && typeof item === "number" && !isServerNumber(key, item)) {
      add(found, at, at.channel, `numbers ${at.strand}`, `${item} `);
    }
  };
  visit(value, at.strand, at.strand, 0);
}

/** A copy without media and encrypted fields. Read as Base64 text, they would take long and reveal nothing. */
export function withoutBinary(value: unknown, path = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutBinary(item, path));
  if (!isObject(value)) return value;
  const keys = Object.keys(value).filter((key) => !isBinary(value, key, path));
  return Object.fromEntries(keys.map((key) => [key, withoutBinary(value[key], `${path}.${key}`)]));
}

/** A label counts only where the server wrote it. The model could put any label on its own text. */
function isBinary(holder: JsonObject, key: string, path: string): boolean {
  const value = holder[key];
  if (typeof value !== "string" || MODELS_OBJECT.test(path)) return false;
  if (holder.type === "image_generation_call") return key === "result";
  const { media_type, mediaType, mime_type, mimeType } = holder;
  const inUrl = /url$/i.test(key) ? /^data:([^;,]+);base64,/.exec(value)?.[1] : undefined;
  const type = key === "data" || key === "blob" ? (media_type ?? mediaType ?? mime_type ?? mimeType) : inUrl;
  return (typeof type === "string" ? !TEXT_MEDIA.test(type) : BINARY_KEY.test(key)) && !value.includes(" ");
}

function isServerNumber(key: string, value: unknown): boolean {
  return typeof value === "number" && SERVER_NUMBER.test(key);
}

function channelOf(key: string, outer: Channel): Channel {
  if (/tool|function/i.test(key)) return "tool";
  return /reasoning|thinking|thought/i.test(key) ? "reasoning" : outer;
}

function isUnreadable(key: string, value: unknown): boolean {
  return typeof value === "object" && value !== null && UNREADABLE.test(key);
}

function remove(holder: JsonObject, key: string, found: AnswerContent): void {
  const value = holder[key];
  if (Array.isArray(value) && value.length === 0) return;
  holder[key] = Array.isArray(value) ? [] : null;
  // The name is logged, so it must be one of ours and not the server's.
  const name = UNREADABLE.exec(key)?.[0] ?? "";
  if (!found.removed.includes(name)) found.removed.push(name);
}

function add(found: AnswerContent, at: Position, channel: Channel, strand: string, text: string, role?: Role): void {
  const { choice, part, repeats } = at;
  if (text !== "") found.fields.push({ channel, strand, text, role, choice, part, repeats });
}
