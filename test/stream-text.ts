import { wordingGate } from "../src/guard/gate/wording-gate.js";

/** What the gate lets out of an answer in these chunks, and its block. */
export function streamText(detector, chunks, context) {
  const read = wordingGate(detector, context);
  for (const text of chunks) read([{ channel: "answer", text }]);
  const { released, block } = read("end");
  return { released: chunks.slice(0, released).join(""), block };
}
