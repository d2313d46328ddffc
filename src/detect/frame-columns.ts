import { groupBy } from "../core/lists.js";
import type { Span } from "../core/policy.js";
import type { View } from "../core/text/view.js";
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
  /** Those of each earlier answer. They are only looked up, since a new answer shares few of their keys. */
  readonly earlier: ReadonlyMap<number, Column>[] = [];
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

  private file(column: Column): void {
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
        const at = lane.lastIndexOf(column);
        if (!mayBeFrame(column.cells, lane[at > 0 ? at - 1 : 1]?.cells, isWindow)) continue;
        const found = this.textOf(column, lane, at);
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
    const before: Column[] = [];
    for (const columns of this.earlier) if (columns.has(key)) before.push(columns.get(key) as Column);
    const all = before.concat(this.byKey.get(key) ?? []);
    if (all.length === 1) return [all];
    const related = all.filter(({ part }) => (part.choice ?? choice) === (choice ?? part.choice));
    const inChannel = related.filter(({ part }) => part.channel === channel);
    return inChannel.length < related.length ? [related, inChannel] : [related];
  }

  /** The new cells of a column, with those that come before and after them in its lane. */
  private textOf(column: Column, lane: readonly Column[], position: number): ColumnText | undefined {
    const cells: Cell[] = [];
    const parts: number[] = [];
    const take = (step: number, from: number, room: number): void => {
      for (let at = position; room > 0 && at >= 0 && at < lane.length; at += step) {
        const { cells: own, part } = lane[at] as Column;
        let index = at === position ? from : step > 0 ? 0 : own.length - 1;
        for (; room > 0 && index >= 0 && index < own.length; index += step) {
          const cell = own[index] as Cell;
          cells.push(cell);
          parts.push(part.index);
          if (step < 0 || at !== position) room -= cell.text.length;
        }
      }
    };
    take(-1, column.read - 1, this.lookBack);
    cells.reverse();
    parts.reverse();
    take(1, column.read, this.lookBack);
    if (isTrivial(cells)) return undefined;
    const isAcrostic = column.key === INITIALS;
    const view = columnView(cells, isAcrostic ? "" : " ", (_, index) => ({ start: index, end: index + 1 }))[0] as View;
    const places = (span: Span, leastPieces = 0): ConversationSpan[] => {
      const { start, end } = view.source(span.start, span.end);
      const matched = cells.slice(start, end);
      if (matched.filter(({ joint }) => joint === undefined).length < leastPieces || isTrivial(matched)) return [];
      const placed = matched.map((cell, at) => ({ part: parts[start + at] ?? 0, start: cell.start, end: cell.end }));
      if (!placed.some(({ part }) => part === column.part.index)) return [];
      return groupBy(placed, ({ part }) => part).map((same) => ({ ...same[0], end: same.at(-1)?.end ?? 0 }));
    };
    return { text: view.text, isAcrostic, decoders: isAcrostic ? [] : [frame.id], places };
  }
}
