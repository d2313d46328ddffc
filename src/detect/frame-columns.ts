import type { Span } from "../core/evidence.js";
import type { AnswerText, ConversationSpan, Origin } from "./conversation.js";
import {
  type Cell,
  ColumnReader,
  columnView,
  endsInProse,
  INITIALS,
  isTrivial,
  LEAST_CELLS,
} from "./formats/columns.js";
import { frame } from "./formats/frames.js";

/** The cells that one part has under one key. */
interface Column {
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
  /** The number of columns at which they are next thinned out. */
  most: number;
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
  /** So many characters of a column are read again before its new cells. */
  private readonly lookBack: number;

  constructor(lookBack: number) {
    this.lookBack = lookBack;
  }

  /** Adds the next text of a part. */
  push(part: AnswerText, text: string, offset: number, isLast: boolean): void {
    const { reader } = this.parts.get(part) ?? this.open(part);
    reader.push(text, offset);
    if (isLast) reader.finish();
  }

  /** The ends of the columns that a part has made longer since the last call. A window leaves out those of prose. */
  grown(part: AnswerText, isWindow: boolean): ColumnText[] {
    const state = this.parts.get(part) ?? this.open(part);
    const texts: ColumnText[] = [];
    for (const column of state.grown) {
      const others = this.byKey.get(column.key) ?? [];
      const isLong = others.length > 1 || column.cells.length >= LEAST_CELLS;
      if (isLong && !(isWindow && endsInProse(column.cells))) this.addTexts(column, others, texts);
      column.read = column.cells.length;
    }
    state.grown = [];
    // Several keys give the same column.
    return texts.length < 2 ? texts : [...new Map(texts.map((each) => [each.isAcrostic + each.text, each])).values()];
  }

  forget(part: AnswerText): void {
    for (const column of this.parts.get(part)?.columns ?? []) this.remove(column);
    this.parts.delete(part);
  }

  private open(part: AnswerText): TextColumns {
    const reader = new ColumnReader((key, cell) => {
      const others = this.byKey.get(key);
      let column = others?.findLast((other) => other.part === part);
      if (!column) {
        if (state.columns.length >= state.most) thin();
        column = { key, part, cells: [], read: 0 };
        state.columns.push(column);
        if (others) others.splice(others.findLastIndex((other) => other.part.index < part.index) + 1, 0, column);
        this.byKey.set(key, others ?? [column]);
      }
      if (column.cells.push(cell) === column.read + 1) state.grown.push(column);
    });
    const thin = (): void => {
      for (const column of state.columns) if (column.cells.length === 1) this.remove(column);
      state.columns = state.columns.filter(({ cells }) => cells.length > 1);
      state.grown = state.grown.filter(({ cells }) => cells.length > 1);
      state.most = state.columns.length + MOST_COLUMNS;
    };
    const state: TextColumns = { reader, columns: [], grown: [], most: MOST_COLUMNS };
    this.parts.set(part, state);
    return state;
  }

  private remove(column: Column): void {
    const others = this.byKey.get(column.key) ?? [];
    others.splice(others.indexOf(column), 1);
    if (others.length === 0) this.byKey.delete(column.key);
  }

  /** Reasoning may say each piece that the answer then repeats, so a column is also read within its own channel. */
  private addTexts(column: Column, others: readonly Column[], texts: ColumnText[]): void {
    const { choice, channel } = column.part;
    const related = others.filter(({ part }) => (part.choice ?? choice) === (choice ?? part.choice));
    const inChannel = related.filter(({ part }) => part.channel === channel);
    for (const lane of inChannel.length < related.length ? [related, inChannel] : [related]) {
      const text = this.textAround(column, lane);
      if (text) texts.push(text);
    }
  }

  private textAround(column: Column, lane: readonly Column[]): ColumnText | undefined {
    const cells: Cell[] = [];
    const owners: number[] = [];
    const take = (from: Column, index: number): number => {
      const cell = from.cells[index];
      if (!cell) return 0;
      cells.push(cell);
      owners.push(from.part.index);
      return cell.text.length;
    };
    const position = lane.indexOf(column);
    let room = this.lookBack;
    for (const earlier of lane.slice(0, position + 1).reverse()) {
      const end = earlier === column ? column.read : earlier.cells.length;
      for (let index = end - 1; index >= 0 && room > 0; index--) room -= take(earlier, index);
    }
    cells.reverse();
    owners.reverse();
    for (let index = column.read; index < column.cells.length; index++) take(column, index);
    room = this.lookBack;
    for (const later of lane.slice(position + 1)) {
      for (let index = 0; index < later.cells.length && room > 0; index++) room -= take(later, index);
    }
    if (isTrivial(cells)) return undefined;

    const isAcrostic = column.key === INITIALS;
    const [view] = columnView(cells, isAcrostic ? "" : " ", (_, index) => ({ start: index, end: index + 1 }));
    if (!view) return undefined;
    const places = (span: Span, leastPieces = 0): ConversationSpan[] => {
      const { start, end } = view.source(span.start, span.end);
      const [matched, parts] = [cells.slice(start, end), owners.slice(start, end)];
      if (matched.filter(({ joint }) => joint === undefined).length < leastPieces) return [];
      return isTrivial(matched) || !parts.includes(column.part.index) ? [] : placesByPart(matched, parts);
    };
    return { text: view.text, isAcrostic, decoders: isAcrostic ? [] : [frame.id], places };
  }
}

/** For each part, the span from its first cell to its last. */
function placesByPart(cells: readonly Cell[], parts: readonly number[]): ConversationSpan[] {
  const places: ConversationSpan[] = [];
  for (const [index, { start, end }] of cells.entries()) {
    const last = places.at(-1);
    if (last && last.part === parts[index]) last.end = Math.max(last.end, end);
    else places.push({ part: parts[index] ?? 0, start, end });
  }
  return places;
}
