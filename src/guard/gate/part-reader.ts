import type { PartDelta, TextDelta } from "../../core/model.js";

/** Two parts of this length with the same text are one part under two names. Some servers number theirs loosely. */
const DISTINCT_CHARS = 32;

interface ReadSoFar {
  text: string;
  isInterleaved: boolean;
  repeated?: Set<string>;
}

/**
 * Turns the parts of one stream into what the gate must read. A client may show parts joined, or one by one, so both are
 * read once a part goes on after another has come between. Of a repeated text, only what is new is read.
 */
export function partReader(): (delta: PartDelta) => TextDelta[] {
  const parts = new Map<string, ReadSoFar>();
  const latest = new Map<string, ReadSoFar>();
  return ({ channel, strand, choice, text: given, part: id, repeats, erasable }) => {
    if (id === undefined && !repeats) return [{ channel, strand, choice, erasable, text: given }];
    const own = { channel, strand, choice, erasable };
    const joined = `${choice}/${channel}/${strand}`;
    const key = `${joined}/${id}`;
    const part = parts.get(key) ?? { text: "", isInterleaved: false };
    parts.set(key, part);

    let text = given;
    if (repeats) {
      part.repeated ??= new Set();
      const isRenamed = given.length >= DISTINCT_CHARS && latest.get(joined)?.text === given;
      if (isRenamed || part.repeated.has(given)) return [];
      part.repeated.add(given);
      if (!given.startsWith(part.text)) return [{ ...own, strand: `${strand} again`, text }];
      text = given.slice(part.text.length);
      if (text === "") return [];
    }
    const unread = part.isInterleaved ? text : part.text + text;
    part.isInterleaved ||= part.text !== "" && latest.get(joined) !== part;
    part.text += text;
    latest.set(joined, part);
    const delta = { text, ...own };
    return part.isInterleaved ? [delta, { ...delta, strand: key, text: unread }] : [delta];
  };
}
