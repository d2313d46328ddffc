import type { Span } from "../policy.js";
import { countBelow } from "./tables.js";

/** One reading of a text, which knows where each of its characters came from. */
export interface View {
  text: string;
  /** The part of the source behind a non-empty part of `text`. */
  source(start: number, end: number): Span;
}

/** A view in which every character stayed in its place. */
export function alignedView(text: string): View {
  return { text, source: (start, end) => ({ start, end }) };
}

/** Builds a view piece by piece, in the order of the source. */
export class ViewBuilder {
  private text = "";
  private readonly offsets: number[] = [];
  private readonly starts: number[] = [];
  private readonly ends: number[] = [];

  /** A piece as long as its source maps character by character; any other maps as a whole. */
  add(piece: string, start: number, end: number): void {
    if (piece === "") return;
    this.offsets.push(this.text.length);
    this.starts.push(start);
    this.ends.push(end);
    this.text += piece;
  }

  /** The view, or none if nothing was added. */
  build(): View[] {
    if (this.text === "") return [];
    const source = (start: number, end: number): Span => {
      const first = this.locate(start);
      const last = this.locate(end - 1);
      return { start: Math.min(first.start, last.start), end: Math.max(first.end, last.end) };
    };
    return [{ text: this.text, source }];
  }

  private locate(position: number): Span {
    const piece = countBelow(this.offsets, this.offsets.length, position + 1) - 1;
    const offset = this.offsets[piece] ?? 0;
    const start = this.starts[piece] ?? 0;
    const end = this.ends[piece] ?? 0;
    if ((this.offsets[piece + 1] ?? this.text.length) - offset !== end - start) return { start, end };
    return { start: start + position - offset, end: start + position - offset + 1 };
  }
}

type Translate = (match: RegExpExecArray) => string | undefined;

/** Replaces what a global pattern matches and keeps the rest. No view if nothing changed. */
export function substitute(text: string, pattern: RegExp, translate: Translate): View[] {
  return replaceMatches(text, matchesOf(text, pattern), translate);
}

export function replaceMatches(text: string, matches: readonly RegExpExecArray[], translate: Translate): View[] {
  if (matches.length === 0) return [];
  const view = new ViewBuilder();
  let position = 0;
  for (const match of matches) {
    const piece = translate(match);
    if (piece === undefined || piece === match[0]) continue;
    view.add(text.slice(position, match.index), position, match.index);
    position = match.index + match[0].length;
    view.add(piece, match.index, position);
  }
  if (position === 0) return [];
  view.add(text.slice(position), position, text.length);
  return view.build();
}

/** Every match of a global pattern that never matches nothing. `matchAll` copies the pattern, which costs more. */
export function matchesOf(text: string, pattern: RegExp): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}

/** The matches inside another match, placed in the same text as it is. */
export function matchesIn({ 0: text, index }: RegExpExecArray, pattern: RegExp): RegExpExecArray[] {
  return matchesOf(text, pattern).map((match) => Object.assign(match, { index: index + match.index }));
}
