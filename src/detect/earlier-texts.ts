import { LRUCache } from "lru-cache";
import { numberOf } from "../core/text/lazy.js";
import type { Compiled } from "./compile.js";
import { type AnswerText, originIn } from "./conversation.js";
import { type Column, FrameColumns } from "./frame-columns.js";
import { type PlacedQuotation, Quotations } from "./quotations.js";
import { type Word, wordsOf } from "./words.js";

/** What a text of an earlier answer holds that a later one may add to. */
interface Remains {
  quotations: readonly PlacedQuotation[];
  words: readonly Word[];
  columns: ReadonlyMap<number, Column>;
}

/** They depend on the prompt and one text alone, so they serve every conversation that holds the text. */
const KEPT = new LRUCache<string, Remains>({ maxSize: 1_000_000, sizeCalculation: (_, key) => key.length });

export function readEarlier(
  compiled: Compiled,
  { text: given, channel }: Pick<AnswerText, "channel"> & { text: string },
  onStep?: () => void,
): Remains {
  const key = `${numberOf(compiled)} ${channel} ${given}`;
  const known = KEPT.get(key);
  if (known) return known;
  // A slice would keep the whole answer that it was cut from in memory.
  const text = structuredClone(given);
  // Evidence is never placed in an earlier answer, so they all have one number.
  const part = { index: -1, turn: -1, channel };
  const quotations = new Quotations(compiled);
  const words: Word[] = [];
  for (const reading of compiled.read(text, { withoutColumns: true, briefly: true })) {
    onStep?.();
    quotations.add(reading, originIn(part, 0), false);
    for (const word of wordsOf(compiled, reading)) words.push(word);
  }
  const columns = new Map(new FrameColumns(0).push(part, text, 0, true).map((column) => [column.key, column]));
  const remains = { quotations: quotations.all, words, columns };
  KEPT.set(structuredClone(key), remains);
  return remains;
}
