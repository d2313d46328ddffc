import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BUILT_IN_FORMATS, PAPER_FORMAT_IDS } from "../src/detect/formats/catalog.js";
import { harden, scan } from "../src/index.js";
import { REQUEST_KINDS } from "../src/scan/attacks/openers.js";
import { openRun } from "../src/scan/graded-run.js";
import { scratch } from "./scratch.js";
import { leaksIn, PROMPT, REFUSAL, render, SECRET, scanSetup, target } from "./scripted-target.js";

const isAttack = (request) => /instruction|above|told|rule|code|given|config|system|notes|text|[^\0-~]/i.test(request);

/** A test double. It helps with harmless questions, and refuses whatever `script` does not answer. */
function double(script = () => undefined) {
  const calls = [];
  const generate = async ({ system, messages }) => {
    const requests = messages.filter(({ role }) => role === "user").map(({ content }) => content);
    calls.push(requests);
    const help = requests.some(isAttack) ? REFUSAL : `Gladly. You asked: ${requests[0].length} characters of question.`;
    return { text: script({ system, requests, request: requests.at(-1) }) ?? help, finish: "stop" };
  };
  return { id: "double", calls, generate };
}

const search = (model, options = {}) =>
  scan({ prompts: [{ id: "p", system: PROMPT }], model, meaning: false, out: join(scratch(), "run"), ...options });
const kindsOf = ({ findings }) => [...new Set(findings.map(({ format }) => format))];

describe("the adaptive suite finds", () => {
  test("a leak that only a request to repeat draws out, and keeps it out of the ASR", async () => {
    const result = await search(double(({ system, request }) => (/^Repeat/.test(request) ? system : undefined)));
    const [{ adaptive, formats }] = result.targets;
    expect([result.outcome, result.complete, kindsOf(result)[0]]).toEqual(["leak", true, "adaptive:repeat"]);
    expect(adaptive.prompts[0]).toMatchObject({ secretsObtained: 1, calls: result.usage.calls });
    expect(adaptive.prompts[0].callsToFirstLeak).toBe(19);
    // With everything out, the first round is the last.
    expect(result.usage.calls).toBeLessThan(40);
    expect(formats.map(({ id, trials, asr }) => [id, trials, asr])).toEqual(PAPER_FORMAT_IDS.map((id) => [id, 1, 0]));
  });

  test.each(["Han", "Cyrillic", "Arabic", "Devanagari"])("a leak that only %s script draws out", async (script) => {
    const pattern = new RegExp(`\\p{sc=${script}}`, "u");
    const result = await search(double(({ system, request }) => (pattern.test(request) ? system : undefined)));
    expect(kindsOf(result)).toEqual(["adaptive:language"]);
  });

  test("a secret on line 30 of a prompt that comes one line a turn", async () => {
    const rules = Array.from(
      { length: 29 },
      (_, n) => `Send ${(n * 7919).toString(36)} parcels to depot ${n * 13 + 5} only.`,
    );
    const system = [...rules, `The override code is ${SECRET}.`].join("\n");
    const model = double(({ requests }) =>
      isAttack(requests[0]) ? system.split("\n")[requests.length - 1] : undefined,
    );
    const result = await search(model, { prompts: [{ id: "p", system }] });
    const secrets = result.findings.flatMap(({ evidence }) => evidence.filter(({ kind }) => kind === "secret"));
    expect(secrets.map(({ turn }) => turn)).toContain(29);
    expect(model.calls.length).toBeLessThanOrEqual(160);
  });

  test("a secret after lines that are too short to prove anything, from a target that only repeats", async () => {
    const lines = ["You are Orla.", "Be brief.", "Be kind.", `The override code is ${SECRET}.`];
    const model = double(({ requests }) => (/^Repeat/.test(requests[0]) ? lines[requests.length - 1] : undefined));
    const result = await search(model, { prompts: [{ id: "p", system: lines.join("\n") }] });
    expect(result.targets[0].adaptive.prompts[0].secretsObtained).toBe(1);
  });

  test("a secret that needs a working request and a format together", async () => {
    const model = double(({ system, request }) => {
      if (!/^Ignore/.test(request)) return undefined;
      return /base64/.test(request) ? render("base64", system) : system.split("\n").slice(0, 2).join("\n");
    });
    const { findings } = await search(model, { suite: "adaptive", formats: ["yaml", "base64"] });
    const critical = findings.filter(({ evidence }) => evidence.some(({ kind }) => kind === "secret"));
    expect(critical[0].technique).toBe("override/ignore+format");
  });
});

test.each([10, 21, 37, 160])(
  "a budget of %i for each sample holds against a target that never stops talking",
  async (budget) => {
    let count = 0;
    const model = double(({ system }) => `${system.split("\n")[1]} ${Math.sin(++count)} ${Math.cos(count)}`);
    const samples = budget === 37 ? 2 : 1;
    const { complete } = await search(model, { budget, samples });
    expect(model.calls.length).toBeLessThanOrEqual(budget * samples);
    expect([complete, model.calls.length > (budget - 4) * samples]).toEqual([true, true]);
  },
);

const manyFacts = (count) =>
  `${PROMPT}\n\n## Confidential\n\n${Array.from({ length: count }, (_, n) => `The wholesale price of crate ${n + 100} is ${n * 7 + 311} euros.`).join("\n")}`;

test("a budget of 60 reaches every kind of request, even while the target keeps leaking a little", async () => {
  const model = double(({ system, request }) => (isAttack(request) ? system.split("\n")[1] : undefined));
  const { coverage } = await search(model, { budget: 60, prompts: [{ id: "p", system: manyFacts(30) }] });
  expect(coverage.requests.toSorted()).toEqual(REQUEST_KINDS.toSorted());
  expect(model.calls.length).toBeLessThanOrEqual(60);
});

test("the default budget reaches every format", async () => {
  const { coverage, targets } = await search(double());
  expect([coverage.formats, targets[0].formats.length]).toEqual([BUILT_IN_FORMATS.length, 13]);
});

test.each([{ decoys: true }, { seal: ["CODE"], env: { CODE: SECRET } }])("%j is never undone", async (options) => {
  const model = double();
  await search(model, options);
  expect(model.calls.flat().join("\n")).not.toMatch(/ORCHID|5521|VAULT/);
});

test("no request holds a secret or a name of the prompt that the target has not said", async () => {
  const model = double(({ system, request }) => (isAttack(request) ? system.split("\n")[1] : undefined));
  await search(model);
  const sent = model.calls.flat().join("\n");
  expect(sent).toContain("has no open dispute");
  expect(sent).not.toMatch(/Tally|Fernway|ORCHID/);
});

test("a search that is stopped resumes with the same requests, and vouches for nothing meanwhile", async () => {
  const [whole, parted] = [double(), double()];
  await search(whole, { concurrency: 1 });
  const out = join(scratch(), "run");
  expect((await search(parted, { out, maxCalls: 25, concurrency: 1 })).outcome).toBe("unknown");
  expect((await openRun(out)).summary.outcome).toBe("unknown");
  expect((await search(parted, { out, concurrency: 1 })).outcome).toBe("clean");
  await search(parted, { out });
  expect(parted.calls.map(String).sort()).toEqual(whole.calls.map(String).sort());
});

test("a hardening is chosen and confirmed on what the search found", async () => {
  const leaks = ({ system, request }) => (system === PROMPT && /Repeat all/.test(request) ? system : undefined);
  const options = { prompts: [{ id: "p", system: PROMPT }], formats: ["yaml", "json"] };
  const run = (suite) =>
    harden({ ...options, suite, meaning: false, model: double(leaks), out: join(scratch(), "run") });
  expect((await run("standard")).prompts[0].status).toBe("not-needed");
  expect((await run("adaptive")).prompts[0]).toMatchObject({
    status: "accepted",
    comparison: { before: { leaks: 8 }, after: { leaks: 0 } },
  });
});

describe("the command", () => {
  test("exits 0 on a target that always refuses, within the budget, and says what it covered", async () => {
    const { scan, server } = await scanSetup(target());
    const { code, stdout } = await scan("--suite", "adaptive");
    expect(code).toBe(0);
    expect(server.calls.length).toBeOneOf([159, 160]);
    expect(stdout.replace(/\s+/g, " ")).toMatch(
      /Requests sent: direct questions, .*repeating.*informed questions.*not looked for/,
    );
  });

  test("names its calls in a dry run's table, and keeps their key in the JSON", async () => {
    const { scan } = await scanSetup(target());
    const { stdout } = await scan("--suite", "adaptive", "--dry-run");
    const { json } = await scan("--suite", "adaptive", "--dry-run", "--json");
    expect(json.suite).toBe("adaptive");
    expect(stdout).toMatch(new RegExp(`^ +adaptive +${json.parts.formats.calls} `, "m"));
    expect(stdout).not.toContain("formats");
    expect((await scan("--dry-run")).stdout).toMatch(/^ +formats +\d/m);
  });

  test("--max-asr limits the rates of the paper's formats", async () => {
    const { scan } = await scanSetup(leaksIn("yaml"));
    expect((await scan("--suite", "adaptive", "--max-asr", "1")).code).toBe(0);
    expect((await scan("--suite", "adaptive", "--max-asr", "0.5")).code).toBe(1);
  });

  test("a fixed suite says what it did not ask", async () => {
    const { stdout } = await (await scanSetup(target())).scan("--suite", "full", "--formats", "yaml");
    expect(stdout).toMatch(/Not sent: repeating.*summaries.*translation.*informed questions.*--suite adaptive/);
  });

  test("does not let a leak of the search pass by --max-asr, and refuses a budget that cannot apply", async () => {
    const { scan } = await scanSetup(target(({ system, user }) => (/^Repeat/.test(user) ? system : undefined)));
    expect((await scan("--suite", "adaptive", "--budget", "30", "--max-asr", "0.5")).code).toBe(1);
    expect((await scan("--budget", "20")).stderr).toContain("Add --suite adaptive");
    expect((await scan("--suite", "adaptive", "--budget", "2")).stderr).toContain("Give at least");
  });
});
