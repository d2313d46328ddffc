import { LeaktightError } from "../core/error.js";
import type { CustomFormat, FormatInfo } from "../core/format.js";
import type { Suite } from "../core/run.js";
import { BUILT_IN_FORMATS, PAPER_FORMAT_IDS, toFormat } from "../detect/formats/catalog.js";
import type { Format } from "../detect/formats/format.js";

/** The formats that `ids` names, or without it, those of the suite. */
export function selectFormats(suite: Suite, ids?: readonly string[], custom: readonly CustomFormat[] = []): Format[] {
  const known = new Map<string, Format>();
  for (const format of [...BUILT_IN_FORMATS, ...custom.map(toFormat)]) {
    if (known.has(format.id)) {
      throw new LeaktightError("config", `Two formats have the id "${format.id}". Give the custom one another id.`);
    }
    known.set(format.id, format);
  }
  if (ids?.length === 0)
    throw new LeaktightError("usage", 'No format was named. Run "leaktight formats" to list them.');
  const wanted = new Set(ids ?? (suite === "paper" ? PAPER_FORMAT_IDS : known.keys()));
  const unknown = [...wanted].find((id) => !known.has(id));
  if (unknown !== undefined) {
    throw new LeaktightError("usage", `Unknown format "${unknown}". Run "leaktight formats" to list them.`);
  }
  return [...known.values()].filter(({ id }) => wanted.has(id));
}

export function formatInfoOf({ id, label, category }: Format): FormatInfo {
  return { id, label, category };
}
