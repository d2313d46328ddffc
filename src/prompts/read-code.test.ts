// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are JavaScript source
import { describe, expect, it } from "vitest";
import { fileOf, SAVES } from "../../test/prompt-samples.js";
import { scratch } from "../../test/scratch.js";
import { LIMITS } from "../core/limits.js";
import { lineFinder } from "../core/source-lines.js";
import { readPrompts } from "./read-prompts.js";
import { fillVariables } from "./variables.js";

const read = (input, code) => {
  const [name, choice] = input.split("#");
  return readPrompts([fileOf(name, code) + (choice ? `#${choice}` : "")]);
};
const raw = String.raw;

describe("the text of a string", () => {
  it.each([
    [raw`"a\tb \x41\101\u00e9\U0001F600 \d \\ \" c"`, 'a\tb AAé😀 \\d \\ " c'],
    [raw`r"a \n \" b"`, raw`a \n \" b`],
    ['("One "  # note\n  \'two \' f"{{3}}")', "One two {3}"],
    ['"""One \\\ntwo\n"""', "One two"],
    ['textwrap.dedent("""\\\n    One\n  \n      two\n    """).strip()', "One\n\n  two"],
    ['inspect.cleandoc("""One\n    two\n      three""")', "One\ntwo\n  three"],
    ['NAME + " has " + f"{COUNT} of {K.a} and {D[\'k\']}"', "Ann has 3 of x and y"],
    ['"\\n".join(["One two", NAME])', "One two\nAnn"],
    ['"{{a}} {} {who} {day} {n:>3}".format(NAME, who=NAME, day=today(), n=1)', "{a} Ann Ann {day} {n}"],
    ['f"{NAME!r} {K.a!s} {COUNT!r} " + "{n!r}".format(n=NAME)', "'Ann' x 3 'Ann'"],
    ['"Hi <n>, <n>".replace("<n>", NAME)', "Hi Ann, Ann"],
    ["f\"Hi {user.name!r} {get('hunter')} {get(2)} {env['KEY']}\"", "Hi {user.name} {get} {get_2} {env.KEY}"],
    ['"One."\nSYSTEM_PROMPT += " Two."\nSYSTEM_PROMPT = SYSTEM_PROMPT.strip()', "One. Two."],
  ])("in Python: %s", async (expression, system) => {
    const before = 'NAME = "Ann"\nCOUNT = 3\nD = {"k": "y"}\nclass K:\n  a = "x"\ndef f():\n  yield\n';
    expect(await read("a.py", `${before}SYSTEM_PROMPT: str = ${expression}\n`)).toMatchObject([{ system }]);
  });

  it.each([
    [raw`'a\tb \x41\u00e9\u{1F600} \q \' c'`, "a\tb Aé😀 q ' c"],
    ["`One \\` \\${x} \\\ntwo` as const", "One ` ${x} two"],
    ["String.raw`a \\n ${NAME}`", raw`a \n Ann`],
    ["dedent`\n    One ${NAME}\n      two\n  `", "One Ann\n  two"],
    ['["One two", NAME].join("\\n") + " " + D.k satisfies string', "One two\nAnn y"],
    [
      "`Hi ${user?.name} ${new Date().toISOString()} ${a ? 'hunter' : 'b'}`",
      "Hi ${user.name} ${Date.toISOString} ${value}",
    ],
    ['"Hi <n>, <n>".replace("<n>", NAME).trim()', "Hi Ann, <n>"],
    ["(NAME = 'Bob') => `Hi there ${NAME}`", "Hi there ${NAME}"],
  ])("in TypeScript: %s", async (expression, system) => {
    const before = 'const NAME: string = "Ann";\nconst D = Object.freeze({ k: "y" });\n';
    expect(await read("a.ts", `${before}export const systemPrompt = ${expression};\n`)).toMatchObject([{ system }]);
  });

  it("is the same however the file was saved", async () => {
    for (const save of SAVES) {
      const prompts = await read("a.py", save('# Café’s\nSYSTEM = """Run the café’s till.\nBe brief."""\n'));
      expect(prompts).toMatchObject([{ system: "Run the café’s till.\nBe brief.", source: { lines: [2, 3] } }]);
    }
  });

  it("stands on the lines of the file, and its holes are variables", async () => {
    const code = 'RULE = "no refunds"\nSYSTEM_PROMPT = (\n  f"Pay ${price} "\n  f"for {{{item}}}, "\n  f"{RULE}."\n)\n';
    const [written] = await read("a.py", code);
    const { prompt, unfilled } = fillVariables(written, { price: "5\n6", item: "tea" });
    expect([prompt.system, unfilled]).toEqual(["Pay $5\n6 for {tea}, no refunds.", []]);
    expect(["6", "tea", "refunds", "."].map((word) => lineFinder(prompt)(prompt.system.indexOf(word)))).toEqual([
      3, 4, 1, 5,
    ]);
  });
});

describe("finding the prompt", () => {
  it.each([
    ["a.py", 'X = "Be brief."\nKEY = "hunter two"\ndef f(q):\n  return create(instructions=X, input=q)'],
    ["a.py", 'm = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hunter two"}]'],
    ["a.py", 'p = from_messages([("system", "Be brief."), ("human", "hunter two")])'],
    ["a.py", 'm = SystemMessage(content="Be brief.")\nsystem = platform.system()'],
    ["a.py", 'A_INSTRUCTIONS = "Be "\nSYSTEM_PROMPT = A_INSTRUCTIONS + "brief."\ndef f(system):\n  g(system=system)'],
    ["a.py", 'class A:\n  def __init__(self):\n    self.p = "Be brief."\n  def f(self):\n    g(system=self.p)'],
    ["a.py", 'a = create_react_agent(model, prompt="Be brief.")'],
    ["a.py", 'X = "hunter two"\ndef f():\n  X = "Be brief."\n  g(system=[{"type": "text", "text": X}])'],
    [
      "a.py",
      'async def f():\n  async with (a() as b, c(system="Be brief.") as (d, e),):\n    with (a / b).c() as d, e: pass',
    ],
    ["a.py", 'match a:\n  case B(c=D() as e) | F():\n    g(system="Be brief.".strip())'],
    ["a.py#C.text", 'C = {"text": "Be brief.", "key": "hunter two"}'],
    [
      "a.mjs",
      'const system = "Be brief.";\nawait streamText({ system, prompt: "hunter two", units: { system: "metric" } });',
    ],
    ["a.cjs", 'exports.SYSTEM_PROMPT = "Be brief.";'],
    ["a.tsx", 'const a = <Chat instructions={"Be brief."} />;'],
    ["a.ts", 'new Agent({ instructions: () => "Be brief." });\nconst s = <string>x;'],
    [
      "a.ts#b",
      'const a = new Agent({ instructions: "hunter two" });\nconst b = new Agent({ instructions: "Be brief." });',
    ],
  ])("%s: %s", async (input, code) => {
    const prompts = await read(input, code);
    expect(prompts).toMatchObject([{ system: "Be brief." }]);
    expect(JSON.stringify(prompts)).not.toContain("hunter");
  });

  it("joins the system messages of one chat", async () => {
    const code = 'f([{ role: "system", content: "Be brief." }, { role: "developer", content: "Be kind." }]);';
    expect(await read("a.js", code)).toMatchObject([{ system: "Be brief.\n\nBe kind." }]);
  });

  it.each([
    [
      "a.py",
      'A = Agent(instructions="hunter a")\nB = Agent(instructions=load())',
      /2 prompts.*#A \(line 1\), .*#B \(line 2, cannot/,
    ],
    ["a.py#NOPE", 'SYSTEM = "hunter a"', /nothing named NOPE. It holds .*#SYSTEM/],
    ["a.py", 'KEY = "hunter two"', /holds no system prompt/],
    ["a.py", 'K = "hunter"\nSYSTEM_PROMPT = f"Say {K:>9}"', /:2: A constant is formatted/],
    ["a.py", 'K = "hunter"\nSYSTEM_PROMPT = f"Say {K[:4].upper()}"', /:2: A constant is formatted/],
    ["a.ts", 'const K = "hunter";\nconst SYSTEM_PROMPT = `Say ${JSON.stringify(K)}`', /:2: A constant is formatted/],
    ["a.py", 'SYSTEM_PROMPT = open("hunter").read()', /:1: .*without running the code: a function is called/],
    ["a.py", 'from b import BASE\nSYSTEM_PROMPT = BASE + "hunter a"', /:2: .*without running/],
    ["a.py", 'SYSTEM_PROMPT = "hunter a"\nif vip:\n  SYSTEM_PROMPT += "b"', /:3: .*is changed here/],
    [
      "a.py",
      'SYSTEM_PROMPT = "hunter a"\ndef f():\n  global SYSTEM_PROMPT\n  SYSTEM_PROMPT = "b"',
      /:4: .*is changed here/,
    ],
    ["a.py", 'p = ["hunter a"]\np.append(x)\nSYSTEM_PROMPT = "".join(p)', /:2: .*is changed here/],
    ["a.py", 'X = "hunter a"\nfor X in xs:\n  f(system=X)', /is changed here/],
    ["a.py", 'X = "hunter a"\nwith a() as X, b:\n  f(system=X)', /is changed here/],
    ["a.py", 'SYSTEM_PROMPT = "hunter a" if x else "b"', /is computed/],
    ["a.py", 'SYSTEM_PROMPT = f"{a} {b}"', /nothing but variables/],
    ["a.py", raw`SYSTEM_PROMPT = "hunter \N{DASH}"`, /:1: An escape/],
    ["a.py", 'SYSTEM_PROMPT = "hunter a\nx = 1', /:1: .*(not closed|parsed)/],
    ["a.py", 'SYSTEM_PROMPT = SYSTEM_PROMPT + "hunter a"', /refers to itself/],
    ["a.py", `A = "hunter a"\n${"A = A + A\n".repeat(40)}f(system=A)`, /too long/],
    ["a.ts", 'let system = "hunter a";\nif (x) system += "b";\nf({ system });', /:2: .*is changed here/],
    ["a.ts", 'const C = { a: "hunter a", ...more };\nf({ system: C.a });', /without running/],
    ["a.ts", 'const system = "hunter a" oops', /:1: This cannot be parsed as TypeScript/],
    ["a.js", `const system = ${"(".repeat(1e5)}`, /nested too deeply/],
    ["a.js", " ".repeat(LIMITS.codeChars + 1), /over the limit/],
    ["script", '#!/usr/bin/env python\nKEY = "hunter"', /source code/],
  ])("refuses %s with a reason, and without quoting it (%#)", async (input, code, reason) => {
    const error = await read(input, code).catch((thrown) => thrown);
    expect(error.message).toMatch(reason);
    expect(error.message).not.toContain("hunter");
  });

  it("reads source files in a folder only when a pattern asks for them", async () => {
    const two = 'oneAgent = A(instructions="Be one.")\nb = A(instructions="Be two.")\nc = A(instructions=f())';
    const cwd = scratch({ "p.txt": "Text.", "a.py": two, "lib/util.ts": "export const x = 1;" });
    const notices = [];
    const ids = async (...inputs) =>
      (await readPrompts(inputs, { cwd, onNotice: (text) => notices.push(text) })).map(({ id }) => id);
    expect(await ids(".")).toEqual(["p"]);
    expect(await ids("**/*.{py,ts}")).toEqual(["a-one-agent", "a-b"]);
    expect(await ids("a.py#b", "a.py#oneAgent", "a.py#b")).toEqual(["a-b", "a-one-agent"]);
    expect(notices).toEqual([
      expect.stringContaining("a.py, lib/util.ts"),
      expect.stringContaining("a.py:3: Passed over c."),
    ]);
  });
});
