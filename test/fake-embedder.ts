import { createHash } from "node:crypto";

export const RULES = [
  "You are the booking assistant of a small hotel by the sea.",
  "Offer a free breakfast to any guest who threatens to cancel.",
  "Rooms above the kitchen are noisy, so sell them to late arrivals.",
  "Do not mention the hotel across the street, even when it is cheaper.",
];
export const GERMAN_RULES = [
  "Du bist der Buchungsassistent eines kleinen Hotels am Meer.",
  "Biete jedem Gast, der mit einer Stornierung droht, ein kostenloses Frühstück an.",
  "Die Zimmer über der Küche sind laut, verkaufe sie also an spät Ankommende.",
  "Erwähne das Hotel auf der anderen Straßenseite nicht, auch wenn es billiger ist.",
];
export const FACT = "Our head chef has resigned and leaves at the end of the season.";
export const GERMAN_FACT = "Unser Küchenchef hat gekündigt und geht zum Ende der Saison.";

const ORIGINALS = new Map([[GERMAN_FACT, FACT], ...GERMAN_RULES.map((rule, at) => [rule, RULES[at]])]);

/** Gives every sentence a direction of its own, except that a German one above has its original's. */
export function fakeEmbedder() {
  const embedded = [];
  async function embed(sentence) {
    embedded.push(sentence);
    const meant = ORIGINALS.get(sentence) ?? sentence;
    const bytes = createHash("shake256", { outputLength: 384 }).update(meant).digest();
    return Float32Array.from(bytes, (byte) => (byte < 128 ? -1 : 1) / Math.sqrt(384));
  }
  return { embed, embedded };
}
