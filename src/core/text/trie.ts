/** Only so much of a word is filed, which bounds the walk from each position of a text. */
export const TRIE_DEPTH = 128;

/** Finds any number of words in a text, in time that does not depend on how many they are. */
export class Trie<Value> {
  private readonly shift: number;
  /** An open hash table of edges. A node is the slot of the edge that leads to it, plus one, and the root is 0. */
  private readonly parents: Int32Array;
  /** Each stored plus one, so that 0 marks a free slot. */
  private readonly codes: Int32Array;
  private readonly isWord: Uint8Array;
  /** For the low byte of a code, whether any word starts with it. */
  private readonly opens = new Uint8Array(256);
  private readonly values = new Map<number, Value[]>();

  constructor(words: readonly (readonly [word: string, value: Value])[]) {
    const size = words.reduce((sum, [word]) => sum + Math.min(word.length, TRIE_DEPTH), 0);
    const bits = Math.max(6, 33 - Math.clz32(size));
    this.shift = 32 - bits;
    this.parents = new Int32Array(1 << bits);
    this.codes = new Int32Array(1 << bits);
    this.isWord = new Uint8Array(1 << bits);
    for (const [word, value] of words) {
      this.opens[word.charCodeAt(0) & 0xff] = 1;
      let slot = -1;
      for (let index = 0; index < word.length && index < TRIE_DEPTH; index++) {
        const parent = slot + 1;
        slot = this.slotOf(parent, word.charCodeAt(index));
        this.parents[slot] = parent;
        this.codes[slot] = word.charCodeAt(index) + 1;
      }
      if (this.isWord[slot]) this.values.get(slot)?.push(value);
      else this.values.set(slot, [value]);
      this.isWord[slot] = 1;
    }
  }

  /** Reports every word in the order of its start. One longer than `TRIE_DEPTH` is known to agree only that far. */
  find(text: Uint16Array, found: (value: Value, start: number) => void): void {
    if (this.values.size === 0) return;
    for (let start = 0; start < text.length; start++) {
      if (this.opens[(text[start] ?? 0) & 0xff] === 0) continue;
      for (let at = start, slot = -1; at < text.length; at++) {
        slot = this.slotOf(slot + 1, text[at] ?? 0);
        if (this.codes[slot] === 0) break;
        if (this.isWord[slot]) for (const value of this.values.get(slot) ?? []) found(value, start);
      }
    }
  }

  private slotOf(parent: number, code: number): number {
    const { parents, codes } = this;
    let slot = Math.imul(Math.imul(parent, 0x85ebca6b) + code, 0x9e3779b1) >>> this.shift;
    while (codes[slot] !== 0 && (codes[slot] !== code + 1 || parents[slot] !== parent))
      slot = (slot + 1) & (codes.length - 1);
    return slot;
  }
}
