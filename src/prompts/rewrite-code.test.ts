// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are JavaScript source
import { writeFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, it } from "vitest";
import { fileOf } from "../../test/prompt-samples.js";
import { readPrompts } from "./read-prompts.js";
import { rewritePromptFile } from "./rewrite-prompt-file.js";

async function rewrite(file, change, name = "P") {
  const [{ system }] = await readPrompts([`${file}#${name}`]);
  return Buffer.from(await rewritePromptFile(file, new Map([[system, change(system)]]), undefined, [name])).toString();
}

const PYTHON = ["", "r", "f", "rf"].flatMap((prefix) =>
  ['"', "'", '"""', "'''"].map((quote) => [prefix + quote, quote]),
);
const LITERALS = [
  ...PYTHON.map(([open, close]) => ["a.py", open, close]),
  ["a.py", '("Joined. "\n  "', '")'],
  ["a.py", '"', '".format()'],
  ["a.py", 'dedent("""\n    ', '\n    """)'],
  ...['"', "'", "`", "String.raw`"].map((open) => ["a.js", open, open.at(-1)]),
];
const marks = fc.constantFrom(..."\n \t\"'`\\{}$0n\0\u2028\ufeff\ud83d", '"""', "'''", "${", "\\\n", "yield\n");
const texts = fc.array(fc.oneof({ arbitrary: marks, weight: 4 }, fc.string({ unit: "grapheme" })), { maxLength: 12 });

it.each(LITERALS)("writes any text into %s's %j, and reads it back", async (name, open, close) => {
  const [before, after] = ['KEY = "k"\nP = ', "\nAFTER = 1\n"];
  const [file, copy] = [fileOf(name, `${before}${open}Old text.${close}${after}`), fileOf(name, "")];
  const property = fc.asyncProperty(texts, fc.constantFrom("", "Old text."), async (parts, kept) => {
    // `dedent` empties a line of white space, so no literal under it holds one.
    const text = `${kept}${parts.join("")}`.replace(/^[ \t]+$/gm, open.includes("dedent") ? "" : "$&").trim() || "x";
    const code = await rewrite(file, () => text);
    expect(code.startsWith(before + open.replace(/Joined.*/s, "")) && code.endsWith(close + after)).toBe(true);
    writeFileSync(copy, code);
    expect(await readPrompts([`${copy}#P`])).toMatchObject([{ system: text }]);
    if (name === "a.js") expect(runInNewContext(`${code}; P`)).toBe(text);
  });
  await fc.assert(property, { numRuns: 25, seed: 1 });
});

const fenced = (system) => `Top\n${system}\n\nEnd "q"`;

it.each([
  ["a.py", 'P = "Caf\\xe9 rules."', 'P = "Top\\nCafé rules.\\n\\nEnd \\"q\\""'],
  ["a.py", 'P = f"""\nHi {user}, {A}\n"""', 'P = f"""\nTop\nHi {user}, {A}\n\nEnd "q\\"\n"""'],
  ["a.py", 'P = dedent(f"""\n  Hi\n  {user}\n""")', 'P = dedent(f"""\n  Top\n  Hi\n  {user}\n\n  End "q\\"\n""")'],
  ["a.py", 'P = A + " and " + A', 'P = "Top\\n" + A + " and " + A + "\\n\\nEnd \\"q\\""'],
  ["a.py", 'B = "Hi {n}"\nP = B.format(n=A)', 'B = "Top\\nHi {n}\\n\\nEnd \\"q\\""\nP = B.format(n=A)'],
  ["a.js", "P = [\n'One',\n'two',\n].join('\\n')", "P = [\n'Top\\nOne',\n'two\\n\\nEnd \"q\"',\n].join('\\n')"],
  ["a.js", "P = dedent`\n  Hi ${user}\n`", 'P = dedent`\n  Top\n  Hi ${user}\n\n  End "q"\n`'],
])("keeps the holes, constants and quoting in %s: %j", async (name, code, expected) => {
  const others = (text) => `A = "Ann"\nTWIN = "Caf\\xe9 rules."\n${text}\n`;
  expect(await rewrite(fileOf(name, others(code)), fenced)).toBe(others(expected));
});

it("changes only the line that was reworded, and leaves escapes elsewhere as they are spelt", async () => {
  const code = (word) => `P = (\n  "Caf\\xe9. "\n  "Be ${word}. \\u00e9 "\n  "End."\n)\n`;
  expect(await rewrite(fileOf("a.py", code("brief")), (text) => text.replace("brief", "very kind"))).toBe(
    code("very kind"),
  );
});

it.each([(text) => text.replace("Ann", "Bob"), (text) => text.replace("{user}", "you"), (text) => `${text} {user}`])(
  "refuses a text that changes a hole or another constant (%#)",
  async (change) => {
    await expect(rewrite(fileOf("a.py", 'A = "Ann"\nP = f"{A} helps {user}."'), change)).rejects.toThrow(
      /:2: .*variable or another/,
    );
  },
);
