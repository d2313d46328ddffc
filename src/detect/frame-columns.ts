import type { Span } from "../core/evidence.js";
import { groupBy } from "../core/lists.js";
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

type PlacedCell = Cell & { part: number };

/** The cells that one part has under one key. */
interface Column {
  key: number;
  part: AnswerText;
  cells: PlacedCell[];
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
  /** For each key, the columns of the parts in their order. A list is replaced and never changed, so it can be shared. */
  private readonly byKey: Map<number, readonly Column[]>;
  private readonly parts = new Map<AnswerText, TextColumns>();

  /** `lookBack` characters of a column are read again before its new cells. */
  constructor(
    private readonly lookBack: number,
    earlier?: FrameColumns,
  ) {
    this.byKey = new Map(earlier?.byKey);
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
      if (isLong && !(isWindow && endsInProse(column.cells))) texts.push(...this.textsOf(column, others));
      column.read = column.cells.length;
    }
    state.grown = [];
    // Several keys give the same column.
    return [...new Map(texts.map((each) => [each.isAcrostic + each.text, each])).values()];
  }

  forget(part: AnswerText): void {
    for (const column of this.parts.get(part)?.columns ?? []) this.remove(column);
    this.parts.delete(part);
  }

  private open(part: AnswerText): TextColumns {
    const reader = new ColumnReader((key, cell) => {
      const others = this.byKey.get(key) ?? [];
      let column = others.findLast((other) => other.part === part);
      if (!column) {
        if (state.columns.length >= state.most) thin();
        column = { key, part, cells: [], read: 0 };
        state.columns.push(column);
        const at = others.findLastIndex((other) => other.part.index < part.index) + 1;
        this.byKey.set(key, others.toSpliced(at, 0, column));
      }
      if (column.cells.push(Object.assign(cell, { part: part.index })) === column.read + 1) state.grown.push(column);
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
    const others = this.byKey.get(column.key)?.filter((other) => other !== column) ?? [];
    if (others.length > 0) this.byKey.set(column.key, others);
    else this.byKey.delete(column.key);
  }

  /** Reasoning may say each piece that the answer then repeats, so a column is also read within its own channel. */
  private textsOf(column: Column, others: readonly Column[]): ColumnText[] {
    const { choice, channel } = column.part;
    const related = others.filter(({ part }) => (part.choice ?? choice) === (choice ?? part.choice));
    const inChannel = related.filter(({ part }) => part.channel === channel);
    const lanes = inChannel.length < related.length ? [related, inChannel] : [related];
    return lanes.flatMap((lane) => textOf(this.cellsAround(column, lane), column) ?? []);
  }

  /** The new cells of a column, with those that come before and after them in its lane. */
  private cellsAround(column: Column, lane: readonly Column[]): PlacedCell[] {
    const position = lane.indexOf(column);
    const within = (columns: readonly Column[], step: number): PlacedCell[] => {
      const taken: PlacedCell[] = [];
      let room = this.lookBack;
      for (const { cells, read } of columns) {
        let index = step > 0 ? 0 : (cells === column.cells ? read : cells.length) - 1;
        for (let cell = cells[index]; cell && room > 0; index += step, cell = cells[index]) {
          taken.push(cell);
          room -= cell.text.length;
        }
      }
      return taken;
    };
    const before = within(lane.slice(0, position + 1).reverse(), -1).reverse();
    return [...before, ...column.cells.slice(column.read), ...within(lane.slice(position + 1), 1)];
  }
}

function textOf(cells: readonly PlacedCell[], column: Column): ColumnText | undefined {
  if (isTrivial(cells)) return undefined;
  const isAcrostic = column.key === INITIALS;
  const [view] = columnView(cells, isAcrostic ? "" : " ", (_, index) => ({ start: index, end: index + 1 }));
  if (!view) return undefined;
  const places = (span: Span, leastPieces = 0): ConversationSpan[] => {
    const { start, end } = view.source(span.start, span.end);
    const matched = cells.slice(start, end);
    if (matched.filter(({ joint }) => joint === undefined).length < leastPieces) return [];
    if (isTrivial(matched) || !matched.some(({ part }) => part === column.part.index)) return [];
    return groupBy(matched, ({ part }) => String(part)).map((own) => ({
      part: own[0].part,
      start: own[0].start,
      end: own.at(-1)?.end ?? 0,
    }));
  };
  return { text: view.text, isAcrostic, decoders: isAcrostic ? [] : [frame.id], places };
}
