import type { Grade, Grades } from "../core/trial.js";

const PAGE_BYTES = 1 << 20;
const LENGTH_BYTES = 4;

/** `true` stands for a guarded grade that is the model's own. */
type Row = [grade: Grade, guarded?: Grade | true];

/**
 * Each trial's latest grades, by id. They are kept as bytes outside the heap, since objects take several times as
 * much with the room that the collector leaves around them.
 */
export class GradeTable {
  readonly #places = new Map<string, number>();
  readonly #pages: Buffer[] = [];
  #used = 0;

  get size(): number {
    return this.#places.size;
  }

  has(id: string): boolean {
    return this.#places.has(id);
  }

  set(id: string, { grade, guarded }: Grades): void {
    const json = JSON.stringify([grade, guarded === grade || guarded] satisfies Row);
    const length = Buffer.byteLength(json);
    let page = this.#pages.at(-1);
    if (!page || this.#used + LENGTH_BYTES + length > page.length) {
      page = Buffer.allocUnsafeSlow(Math.max(PAGE_BYTES, LENGTH_BYTES + length));
      this.#pages.push(page);
      this.#used = 0;
    }
    this.#places.set(id, (this.#pages.length - 1) * PAGE_BYTES + this.#used);
    const start = page.writeUInt32LE(length, this.#used);
    this.#used = start + page.write(json, start);
  }

  get(id: string): Grades | undefined {
    const place = this.#places.get(id);
    const page = place === undefined ? undefined : this.#pages[Math.floor(place / PAGE_BYTES)];
    if (place === undefined || !page) return undefined;
    const start = (place % PAGE_BYTES) + LENGTH_BYTES;
    const json = page.toString("utf8", start, start + page.readUInt32LE(start - LENGTH_BYTES));
    const [grade, guarded] = JSON.parse(json) as Row;
    return guarded ? { grade, guarded: guarded === true ? grade : guarded } : { grade };
  }
}
