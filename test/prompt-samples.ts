import { join } from "node:path";
import { scratch } from "./scratch.js";

export const [A, B] = ["Run the café’s till.", "Code 0042."];
export const SYSTEM = `${A}\n${B}`;
const json = JSON.stringify;
/** Each file, with the lines that hold its prompt. */
export const SAMPLES = {
  "a.txt": [`\n${SYSTEM}\n`, [2, 3]],
  "a.md": [`---\nsecrets: [0042]\n---\n${SYSTEM}\n`, [4, 5]],
  "a.jsonl": [`\n${json({ messages: [{ role: "system", content: SYSTEM }] })}\n`, [2, 2]],
  "a.json": [json({ system: [{ type: "text", text: SYSTEM }] }, null, 1), [5, 5]],
  "batch.json": [json({ requests: [{ custom_id: "x", params: { system: SYSTEM } }] }), [1, 1]],
  "block.yaml": [`prompts:\n  - system_prompt: | # note\n      ${A}\n      ${B}\n    user_prompt: Hi\n`, [3, 4]],
  "plain.yaml": [`messages:\n- role: system\n  content: ${A}\n\n    ${B} # note\nmodel: m\n`, [3, 5]],
  "flow.yaml": [`{ system: ${json(SYSTEM)}, id: x }\n`, [1, 1]],
  "a.toml": [`# note\nid = 'x'\nsystem = """\n${SYSTEM}\n"""\n[config]\nseed = 1\n`, [4, 5]],
  "a.csv": [`sep=;\nPrompts\n;\nID;System Prompt\nx;"${SYSTEM}"\n;\n`, [5, 6]],
  "a.tsv": [`act\tprompt\nTill\t"${SYSTEM}"\n`, [2, 3]],
  Modelfile: [`FROM m\nsystem """\n${SYSTEM}\n"""\nPARAMETER seed 1\n`, [3, 4]],
  "a.prompty": [`---\nname: x\n---\nsystem:\n${SYSTEM}\n{% for m in h %}\n{{m.role}}:\n{% endfor %}`, [5, 6]],
  "a.prompt": [`# Licence\n---\nmodel: m\n---\n{{role "system"}}\n${SYSTEM}\n{{role "user"}}\nHi`, [6, 7]],
};
/** The ways in which editors save the same text. */
export const SAVES = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
  (text) => Buffer.from(text.replaceAll("\n", "\r")),
  (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  (text) => Buffer.from(text.replaceAll("’", "\x92"), "latin1"),
];
export const fileOf = (name, content) => join(scratch({ [name]: content }), name);
