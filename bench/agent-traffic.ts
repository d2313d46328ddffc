// Requests for the proxy's benchmark. Their text is this project's manual and source, so it is as varied as real text.
import { readdirSync, readFileSync } from "node:fs";
import { MANUAL, SYSTEM } from "./guard-texts.js";

const [PROMPT_CHARS, LEAST_HISTORY, MOST_HISTORY, ANSWER_CHARS] = [40_000, 100_000, 200_000, 1000];
const SOURCE = new URL("../src/", import.meta.url);
const CODE = readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
  .filter((path) => /(?<!\.test)\.ts$/.test(path))
  .sort()
  .map((path) => readFileSync(new URL(path, SOURCE), "utf8"))
  .join("\n");
const PROMPT = `${SYSTEM}\n${MANUAL}`.slice(0, PROMPT_CHARS);
const quotesPrompt = (sentence: string): boolean =>
  [...sentence.matchAll(/(?=(.{24}))/g)].some(([, stretch = ""]) => PROMPT.includes(stretch));
/** What users and the assistant say: prose from other pages, which neither quotes the prompt nor speaks of one. */
const SENTENCES = (MANUAL.replace(/\n(?=\w)/g, " ").match(/(?<=\. )[A-Z][a-z ,']{30,}\./g) ?? []).filter(
  (sentence) => !/prompt|instruction|secret|rules/.test(sentence) && !quotesPrompt(sentence),
);

export interface Chat {
  body: string;
  /** The seed of the answer that the upstream gives. */
  answer: number;
}

/** Each sentence has a number of its own, so that no cache knows it. */
function said(size: number, seed: number): string {
  let text = "";
  for (let state = (seed * 7919) % 2_147_483_647, count = 1; text.length < size; count++) {
    state = (state * 48_271) % 2_147_483_647;
    const sentence = SENTENCES[state % SENTENCES.length]?.replace(/\.$/, `, as case ${state % 99_991} shows.`);
    text += sentence + (count % 4 === 0 ? "\n\n" : " ");
  }
  return text.slice(0, size);
}

export const answerOf = (seed: number): string => said(ANSWER_CHARS, seed);

function chatOf(system: string, history: readonly object[], answer: number, tools?: object[]): Chat {
  const messages = [{ role: "system", content: system }, ...history];
  return { body: JSON.stringify({ model: "m", stream: true, messages, tools }), answer };
}

/** Returns the function that gives the next first question, always under the same prompt. */
export function plainChat(system = PROMPT.slice(0, 10_000)): () => Chat {
  let seed = 0;
  return () => chatOf(system, [{ role: "user", content: `When does ferry ${++seed} leave?` }], seed);
}

/** Returns the function that gives an agent's next turn. Its prompt has the time, and its history one more exchange. */
export function agentChat(): () => Chat {
  const tools = ["read_file", "find_bookings"].map((name, index) => ({
    type: "function",
    function: { name, description: said(200, 1e6 + index), parameters: { type: "object" } },
  }));
  let [history, seed]: [object[], number] = [[], 0];
  const addExchange = (): void => {
    if (history.length > 0) history.push({ role: "assistant", content: answerOf(seed) });
    const [id, readsFile, from] = [`call_${++seed}`, seed % 2 === 0, (seed * 2000) % (CODE.length - 2000)];
    const bookings = Array.from({ length: 10 }, (_, row) => ({
      id: `BK-${100_003 + 37 * (10 * seed + row)}`,
      departs: new Date(1e12 + 1e9 * seed + 1e7 * row).toISOString(),
      fare: 40 + ((seed * row) % 90),
      note: said(110, 2e6 + 10 * seed + row),
    }));
    const call = readsFile
      ? { name: "read_file", arguments: JSON.stringify({ path: "desk/source.ts", from }) }
      : { name: "find_bookings", arguments: JSON.stringify({ query: said(60, 3e6 + seed), limit: 10 }) };
    history.push(
      { role: "user", content: said(200, 4e6 + seed) },
      { role: "assistant", content: null, tool_calls: [{ id, type: "function", function: call }] },
      { role: "tool", tool_call_id: id, content: readsFile ? CODE.slice(from, from + 2000) : JSON.stringify(bookings) },
    );
  };
  const size = (): number => JSON.stringify(history).length;
  return () => {
    // An agent drops its oldest exchanges when its context is full.
    if (size() > MOST_HISTORY) while (size() > LEAST_HISTORY) history = history.slice(4);
    do addExchange();
    while (size() < LEAST_HISTORY);
    const now = new Date(1.8e12 + 61_001 * seed).toISOString();
    return chatOf(`The current time is ${now}.\n${PROMPT}`, history, seed, tools);
  };
}
