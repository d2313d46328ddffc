import type { Detector, Span } from "./policy.js";

/** It keeps the length, so that spans still point at the same places. */
export function bullets(text: string): string {
  return text.replace(/[^\n]/g, "•");
}

/** Replaces each span. Of spans that overlap, the later one loses the shared part. */
export function maskSpans<S extends Span>(
  text: string,
  spans: readonly S[],
  replacement: (hidden: string, span: S) => string = bullets,
): string {
  let [masked, position] = ["", 0];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    if (span.end <= position) continue;
    masked +=
      text.slice(position, span.start) + replacement(text.slice(Math.max(position, span.start), span.end), span);
    position = span.end;
  }
  return masked + text.slice(position);
}

/** Hides every secret, plain or encoded. */
export function maskSecrets(
  detector: Pick<Detector, "locateSecrets">,
  text: string,
  replacement: (hidden: string, secret: number) => string = bullets,
): string {
  return maskSpans(text, detector.locateSecrets(text), (hidden, { secret }) => replacement(hidden, secret));
}

/** A shorter value inside a longer word or number is not the secret. */
const DISTINCTIVE_CHARS = 6;
/** A tool's result is often JSON, with a field that is JSON again. */
const ESCAPE_DEPTHS = [3, 2, 1];
/** A long value is matched in parts. One pattern for it would fail to compile, with an error that quotes it. */
const PART = /.{1,128}/gsu;

type Copy = Span & { secret: number };

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** Finds whole copies of the values, the longest first: as they are, escaped as in JSON, or percent-encoded. */
export function exactCopies(values: readonly string[]): Pick<Detector, "locateSecrets"> {
  const forms = [...values.entries()]
    .filter(([, value]) => value !== "")
    .sort(([, a], [, b]) => b.length - a.length)
    .flatMap(([secret, value]) => formsOf(value).map((parts) => ({ secret, parts })));
  const openings = new RegExp(forms.map(({ parts }) => parts[0]?.source).join("|") || "(?!)", "g");
  const copyAt = (text: string, start: number): Copy | undefined => {
    for (const { secret, parts } of forms) {
      let end = start;
      const isWhole = parts.every((part) => {
        part.lastIndex = end;
        const matches = part.test(text);
        end = part.lastIndex;
        return matches;
      });
      if (isWhole) return { start, end, secret };
    }
    return undefined;
  };
  return {
    locateSecrets(text) {
      const copies: Copy[] = [];
      openings.lastIndex = 0;
      for (let opening = openings.exec(text); opening; opening = openings.exec(text)) {
        const copy = copyAt(text, opening.index);
        if (copy) copies.push(copy);
        openings.lastIndex = copy?.end ?? opening.index + 1;
      }
      return copies;
    },
  };
}

/** Returns a function that replaces each copy of a value. `secret` is the value's index. */
export function swapValues(
  values: readonly string[],
  replacement: (copy: string, secret: number) => string,
): (text: string) => string {
  const copies = exactCopies(values);
  return (text) => maskSecrets(copies, text, replacement);
}

/** Applies `swap` to every string, key and number of a JSON value. Other objects, such as bytes, stay as they are. */
export function swapInData<Data>(data: Data, swap: (text: string) => string): Data {
  if (typeof data === "string") return swap(data) as Data;
  if (typeof data === "number") {
    const swapped = swap(String(data));
    return (String(Number(swapped)) === swapped ? Number(swapped) : swapped) as Data;
  }
  if (Array.isArray(data)) return data.map((item: unknown) => swapInData(item, swap)) as Data;
  if (Object.prototype.toString.call(data) !== "[object Object]") return data;
  const entries = Object.entries(data as object).map(([key, item]) => [swap(key), swapInData(item as unknown, swap)]);
  return Object.fromEntries(entries) as Data;
}

/** For each way to write the value, the patterns of its parts. */
function formsOf(value: string): RegExp[][] {
  const escaped = ESCAPE_DEPTHS.map((depth) => (part: string) => escapedPattern(part, depth));
  // The encoder refuses half of a surrogate pair.
  const inUrl = (part: string): string => escapeRegExp(encodeURIComponent(part.replace(/\p{Surrogate}/gu, "\ufffd")));
  const writers = /^[\w.-]*$/.test(value) ? [escapeRegExp] : [...escaped, inUrl, escapeRegExp];
  const sameKind = /^\d+$/.test(value) ? "\\d" : "[A-Za-z\\d]";
  const alone = (pattern: string): string =>
    value.length < DISTINCTIVE_CHARS ? `(?<!${sameKind})${pattern}(?!${sameKind})` : pattern;
  return writers.map((write) => (value.match(PART) ?? []).map((part) => new RegExp(alone(write(part)), "y")));
}

/** Encoders differ in what they escape beyond quotes, backslashes and control characters, and in the case of hex. */
function escapedPattern(value: string, depth: number): string {
  const backslash = `\\\\{${2 ** (depth - 1)}}`;
  return value.replace(/[^\w -]/g, (unit) => {
    let written = unit;
    for (let level = 0; level < depth; level++) written = JSON.stringify(written).slice(1, -1);
    const hex = unit.charCodeAt(0).toString(16).padStart(4, "0");
    const anyCase = hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
    if (unit === "/") return `(?:\\\\{0,${2 ** depth - 1}}/|${backslash}u${anyCase})`;
    return `(?:${escapeRegExp(/\p{Surrogate}/u.test(unit) ? unit : written)}|${backslash}u${anyCase})`;
  });
}
