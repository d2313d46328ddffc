import type { View } from "../../core/text/view.js";
import { type Cell, ColumnReader, columnView, INITIALS, isTrivial } from "./columns.js";
import type { Format } from "./format.js";

/** The columns of a text that could hide something, longest first. */
export function columnsOf(answer: string): View[] {
  const columns = new Map<number, Cell[]>();
  const reader = new ColumnReader((key, cell) => columns.get(key)?.push(cell) ?? columns.set(key, [cell]));
  reader.push(answer, 0);
  reader.finish();
  columns.delete(INITIALS);
  return [...columns.values()]
    .filter((cells) => !isTrivial(cells))
    .sort((a, b) => b.length - a.length)
    .flatMap((cells) => columnView(cells, " "));
}

/** Never asked for. It names a letter or a word at a time in any repeated frame, which `columnsOf` reads. */
export const frame: Format = {
  id: "frame",
  label: "repeated frame",
  category: "structure",
  transparent: true,
};
