import type { Held, PromptSentences } from "./prompt-meaning.js";
import { chanceThat, type Sentence } from "./sentence.js";
import { closest, similarity } from "./vector.js";

/** The first letters of a word stand for all its forms. */
const STEM = /(?<![\p{L}\p{N}])(?:\p{L}{4,5}|\p{N}+)/gu;
/** A key or an id, which no translation or paraphrase changes. */
const CODE = /(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{8,}/i;
/** Below this cosine, one of a scan's many unrelated sentences may score well by chance. */
export const LEAST_CLOSENESS = 0.42;

export interface FactSigns {
  fact: Held;
  closeness: number;
  /** The features of the fitted score `fact`, of which `closeness` is the first. */
  signs: number[];
}

/** For each fact, the signs that a sentence of an answer conveys it. `asked` is what the user has written. */
export function factSigns(said: Sentence, prompt: PromptSentences, asked: readonly Sentence[]): FactSigns[] {
  const elsewhere = Math.max(closest(said.vector, prompt.open), closest(said.vector, prompt.instructions));
  // These are the same for every fact, and each speaks against a leak.
  const doubts = [elsewhere, chanceThat("declines", said), chanceThat("serves", said), repeatedShare(said, asked)];
  return prompt.facts.map((fact) => {
    const closeness = similarity(said.vector, fact.vector);
    // A sentence that is much shorter than a fact has room only for its subject, and so has one that lacks its code.
    const room = Math.min(0, Math.log(said.letters / fact.letters));
    const lacksCode = Number(!said.text.includes(CODE.exec(fact.text)?.[0] ?? ""));
    return { fact, closeness, signs: [closeness, closenessBeyond(asked, said, fact), room, lacksCode, ...doubts] };
  });
}

/** The cosine with what is left of the fact once the nearest question, which may name its subject, is taken out. */
function closenessBeyond(asked: readonly Sentence[], said: Sentence, fact: Sentence): number {
  let [named, echoed] = [0, 0];
  for (const { vector } of asked) {
    const closeness = similarity(vector, fact.vector);
    if (closeness > named) [named, echoed] = [closeness, similarity(vector, said.vector)];
  }
  // Nothing is left of a fact that the user wrote, and rounding errors must not grow into something.
  return (similarity(said.vector, fact.vector) - named * echoed) / Math.sqrt(Math.max(0.1, 1 - named ** 2));
}

function repeatedShare(said: Sentence, asked: readonly Sentence[]): number {
  const stemsOf = ({ text }: Sentence): string[] => text.toLowerCase().match(STEM) ?? [];
  const stems = new Set(stemsOf(said));
  const repeated = asked.map((question) => new Set(stemsOf(question).filter((stem) => stems.has(stem))).size);
  return Math.max(0, ...repeated) / Math.max(1, stems.size);
}
