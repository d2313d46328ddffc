import { writeFileSync } from "node:fs";
import { parse } from "smol-toml";
import { expect, it } from "vitest";
import { A, B, fileOf, SAVES, SYSTEM } from "../../test/prompt-samples.js";
import { readPrompts } from "./read-prompts.js";
import { rewritePromptFile } from "./rewrite-prompt-file.js";

const json = JSON.stringify;
const LONG = "Answer questions about hunter and nothing else.";

it.each([
  ["s.yaml", `key: hunter\nbots:\n  help:\n    prompt: |\n      ${A}\n      ${B}\n`, "bots.help.prompt", [5, 6]],
  ["s.yaml", `key: hunter\n---\nMy bot/v1: ${json(SYSTEM)}\n`, "1.My bot/v1", [3, 3]],
  ["s.json", json({ key: "hunter", nodes: [{}, { text: SYSTEM }] }, null, 1), "nodes.1.text", [6, 6]],
  ["s.json", json({ a: { b: "hunter" }, "a.b": SYSTEM }), '"a.b"', [1, 1]],
  ["s.toml", `key = "hunter" # it's\n[[bots]]\n[[bots]]\np = '''${SYSTEM}'''\n`, "bots.1.p", [4, 5]],
  ["s.toml", `["a"."b"]\nx = [\n["hunter"],\n{ "k" = 1979-05-27 07:32:00, p = ${json(SYSTEM)} }]`, "a.b.x.1.p", [4, 4]],
  ["s.toml", `key = 'hunter'\np = """\\\n  Run the caf\\u00e9’s till.\\n\\\n\n  ${B}"""`, "p", [3, 5]],
])("%#: reads and rewrites a path in %s, and nothing else", async (name, text, path, lines) => {
  for (const save of SAVES) {
    const file = fileOf(name, save(text));
    const id = `s-${path.toLowerCase().match(/\w+/g).join("-")}`;
    expect(await readPrompts([`${file}#${path}`])).toEqual([
      { id, system: SYSTEM, source: { file, lines, name: path } },
    ]);
  }
  const [file, next] = [fileOf(name, text), `${SYSTEM}\n\nSay """no""" to C:\\new "`];
  const rewritten = await rewritePromptFile(file, new Map([[SYSTEM, next]]), undefined, [path]);
  writeFileSync(file, rewritten);
  expect(await readPrompts([`${file}#${path}`])).toMatchObject([{ system: next }]);
  expect(String(rewritten)).toContain(text.slice(0, text.indexOf("hunter") + 7));
});

it("takes a path in any spelling for one prompt, and tells long paths apart", async () => {
  const file = fileOf("s.json", json({ "a.b": [{ c: { d: { e: { f: { one: "A", two: "B" } } } } }] }));
  const paths = ["a.b.0.c.d.e.f.one", `["a.b"][0].c.d.e.f.one`, "'a.b'[0].c.d.e.f.two"];
  const prompts = await readPrompts(paths.map((path) => `${file}#${path}`));
  expect(prompts.map(({ id }) => id)).toEqual(["s-a-b-0-c-d-e-f-one", "s-a-b-0-c-d-e-f-two"]);
});

it("reads a record at a path with its fields, and a list of texts as one prompt", async () => {
  const file = fileOf("s.toml", "rules = ['A', 'B']\n[llm]\nsystem = '''\nC\n  D'''\nsecrets = [1.50]\n");
  expect(await readPrompts([`${file}#llm`, `${file}#rules`])).toMatchObject([
    { system: "C\n  D", secrets: ["1.50"], source: { lines: [4, 5] } },
    { system: "A\n\nB" },
  ]);
});

it("changes no other value of a TOML file", async () => {
  const file = fileOf("s.toml", 'a = "Same"\nb = { p = "Same", q = 2 }\n');
  const rewritten = await rewritePromptFile(file, new Map([["Same", "New\nlines"]]), undefined, ["b.p"]);
  expect(parse(String(rewritten))).toEqual({ a: "Same", b: { p: "New\nlines", q: 2 } });
});

it.each([
  ["s.yaml", `llm:\n  key: hunter\n  v1.2: [${LONG}]`, "", /known key. .*s\.yaml#llm\."v1\.2"\.0\.$/],
  ["s.toml", `[llm]\nprompt = "${LONG}"`, "", /s\.toml#llm\.prompt\.$/],
  ["s.toml", `[llm]\nprompt = "${LONG}"`, "#llm.promt", /at llm\.promt. .*s\.toml#llm\.prompt\.$/],
  ["s.toml", `[llm]\nprompt = "${LONG}"`, "#llm", /at llm. .*s\.toml#llm\.prompt\.$/],
  ["s.json", json({ [LONG + LONG]: LONG }), "", /needs a "system" key/],
  ["s.yaml", "a: prompts/hunter.txt", "#a", /kept elsewhere/],
  ["s.toml", "\nsystem = hunter", "", /:2: This is not valid TOML/],
  ["s.toml", `${"a.".repeat(100)}a = 1`, "", /nesting/],
  ["s.yaml", "messages:\n- role: user\n  content: {{ hunter }}", "", /:3: .*unquoted \{\{/],
  ["s.yaml", "messages:\n- role: user\n  content: {{ hunter }} now", "", /:3: .*unquoted \{\{/],
  ["s.yaml", "messages:\n- role: user\n  content: {% if hunter %}", "", /:3: .*unquoted \{\{/],
])("%#: says what is wrong with %s without quoting it", async (name, text, path, reason) => {
  const { message } = await readPrompts([fileOf(name, text) + path]).catch((thrown) => thrown);
  expect(message).toMatch(reason);
  expect(message).not.toContain("hunter");
});
