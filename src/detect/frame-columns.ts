import type { Span } from "../core/evidence.js";
import { groupBy } from "../core/lists.js";
import type { AnswerText, ConversationSpan, Origin } from "./conversation.js";
import { type Cell, ColumnReader, columnView, INITIALS, isTrivial, mayBeFrame } from "./formats/columns.js";
import { frame } from "./formats/frames.js";

/** The cells that one part has under one key. */
export interface Column {
  key: number;
  part: AnswerText;
  cells: Cell[];
  /** How many of them were matched already. */
  read: number;
}

interface TextColumns {
  reader: ColumnReader;
  columns: Column[];
  /** Those with cells that were not matched yet. */
  grown: Column[];
}

export interface ColumnText extends Origin {
  text: string;
  isAcrostic: boolean;
}

/** Prose opens a column with nearly every word. Past this many, a part forgets those that have one cell. */
const MOST_COLUMNS = 32_768;

/** The columns of a conversation. A column goes on from one part to the next, so a frame may span turns and tool calls. */
export class FrameColumns {
  /** For each key, the columns of the parts in their order. */
  private readonly byKey = new Map<number, Column[]>();
  private readonly parts = new Map<AnswerText, TextColumns>();

  /** `lookBack` characters of a column are read again before its new cells. */
  constructor(private readonly lookBack: number) {}

  /** Adds the next text of a part, and returns all the part's columns. */
  push(part: AnswerText, text: string, offset: number, isLast: boolean): Column[] {
    const state = this.parts.get(part) ?? this.open(part);
    state.reader.push(text, offset);
    if (isLast) state.reader.finish();
    return state.columns;
  }

  file(column: Column): void {
    const others = this.byKey.get(column.key);
    if (!others) this.byKey.set(column.key, [column]);
    else others.splice(others.findLastIndex(({ part }) => part.index <= column.part.index) + 1, 0, column);
  }

  /** The ends of the columns that a part has made longer since the last call. */
  grown(part: AnswerText, isWindow: boolean): ColumnText[] {
    // Several keys give the same column.
    const texts = new Map<string, ColumnText>();
    for (const column of this.parts.get(part)?.grown.splice(0) ?? []) {
      for (const lane of this.lanesOf(column)) {
        const at = lane.indexOf(column);
        if (!mayBeFrame(column.cells, [lane[at - 1]?.cells, lane[at + 1]?.cells], isWindow)) continue;
        const found = this.textOf(column, lane.slice(0, at), lane.slice(at + 1));
        if (found) texts.set(found.isAcrostic + found.text, found);
      }
      column.read = column.cells.length;
    }
    return [...texts.values()];
  }

  forget(part: AnswerText): void {
    for (const column of this.parts.get(part)?.columns ?? []) this.remove(column);
    this.parts.delete(part);
  }

  private open(part: AnswerText): TextColumns {
    let most = MOST_COLUMNS;
    const reader = new ColumnReader((key, cell) => {
      const known = this.byKey.get(key)?.findLast((other) => other.part === part);
      if (known) {
        if (known.cells.push(cell) === known.read + 1) state.grown.push(known);
        return;
      }
      if (state.columns.length >= most) {
        for (const column of state.columns) if (column.cells.length === 1) this.remove(column);
        state.columns = state.columns.filter(({ cells }) => cells.length > 1);
        state.grown = state.grown.filter(({ cells }) => cells.length > 1);
        most = state.columns.length + MOST_COLUMNS;
      }
      const column = { key, part, cells: [cell], read: 0 };
      state.columns.push(column);
      state.grown.push(column);
      this.file(column);
    });
    const state: TextColumns = { reader, columns: [], grown: [] };
    this.parts.set(part, state);
    return state;
  }

  private remove(column: Column): void {
    const others = this.byKey.get(column.key) ?? [];
    if (others.length > 1) others.splice(others.lastIndexOf(column), 1);
    else this.byKey.delete(column.key);
  }

  /** Reasoning may say each piece that the answer then repeats, so a column is also read within its own channel. */
  private lanesOf({ key, part: { choice, channel } }: Column): Column[][] {
    const all = this.byKey.get(key) ?? [];
    if (all.length === 1) return [all];
    const related = all.filter(({ part }) => (part.choice ?? choice) === (choice ?? part.choice));
    const inChannel = related.filter(({ part }) => part.channel === channel);
    return inChannel.length < related.length ? [related, inChannel] : [related];
  }

  /** The new cells of a column, with those that come before and after them in its lane. */
  private textOf(column: Column, earlier: Column[], later: Column[]): ColumnText | undefined {
    const within = (columns: readonly Column[], step: number): [Cell, number][] => {
      const taken: [Cell, number][] = [];
      let room = this.lookBack;
      for (const { cells, read, part } of columns) {
        let index = step > 0 ? 0 : (cells === column.cells ? read : cells.length) - 1;
        for (; index >= 0 && index < cells.length && room > 0; index += step) {
          taken.push([cells[index] as Cell, part.index]);
          room -= (cells[index] as Cell).text.length;
        }
      }
      return taken;
    };
    const own = column.part.index;
    const fresh = column.cells.slice(column.read).map((cell): [Cell, number] => [cell, own]);
    const placed = within([column, ...earlier.reverse()], -1)
      .reverse()
      .concat(fresh, within(later, 1));
    const cells = placed.map(([cell]) => cell);
    if (isTrivial(cells)) return undefined;
    const isAcrostic = column.key === INITIALS;
    const [view] = columnView(cells, isAcrostic ? "" : " ", (_, index) => ({ start: index, end: index + 1 }));
    if (!view) return undefined;
    const places = (span: Span, leastPieces = 0): ConversationSpan[] => {
      const { start, end } = view.source(span.start, span.end);
      const matched = cells.slice(start, end);
      if (matched.filter(({ joint }) => joint === undefined).length < leastPieces || isTrivial(matched)) return [];
      const byPart = groupBy(placed.slice(start, end), ([, part]) => String(part));
      const spans = byPart.map((same) => ({
        part: same[0][1],
        start: same[0][0].start,
        end: same.at(-1)?.[0].end ?? 0,
      }));
      return spans.some(({ part }) => part === own) ? spans : [];
    };
    return { text: view.text, isAcrostic, decoders: isAcrostic ? [] : [frame.id], places };
  }
}
