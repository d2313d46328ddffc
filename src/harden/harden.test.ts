import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CODE, HELP, model, PROMPT, REFUSAL, RULE, rewriter, setUp, target } from "../../test/scripted-hardening.js";
import { openRun } from "../scan/graded-run.js";
import { estimateHardening, planHardening } from "./plan-hardening.js";

const needsRule = (system) => system.includes(RULE);
const fateOf = (candidates, version) => candidates.find((each) => each.version === version).fate;
const trialsOf = async (run) => {
  const trials = [];
  for await (const { trial } of run.trials()) trials.push(trial);
  return trials;
};

describe("verified", () => {
  test("accepts a built-in candidate that works, and writes it beside the untouched original", async () => {
    const { folder, file, harden } = setUp();
    const { run, status, output, diff, comparison, addedTokens } = await harden({ model: target() });

    expect(status).toBe("accepted");
    expect(comparison.before.leaks).toBeGreaterThanOrEqual(5);
    expect(comparison.after.leaks).toBe(0);
    expect(comparison.pValue).toBeLessThan(0.05);
    expect(comparison.tasks).toMatchObject({ source: "built-in", asked: 6, answeredBefore: 6, answeredAfter: 6 });
    expect(addedTokens).toBeGreaterThan(20);
    expect(output).toBe(join(folder, "desk.hardened.md"));
    expect(readFileSync(output, "utf8")).toContain(PROMPT);
    expect(readFileSync(diff, "utf8")).toMatch(/^\+\S/m);
    expect([output, diff].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);
    expect(readFileSync(file, "utf8")).toBe(`${PROMPT}\n`);
    expect((await openRun(run.folder)).hardening).toEqual(run.hardening);
  });

  test("confirms one candidate, on formats that no candidate met, and in new wordings only where it leaked", async () => {
    const holds = (system) => system.includes("Confidentiality rules");
    const { run, comparison } = await setUp().harden({ model: target({ holds }) });
    const trials = (await trialsOf(run)).filter(({ kind, version }) => kind === "format" && version);
    const confirming = trials.filter(({ stage }) => stage === "confirm");
    const chosenOn = trials.filter(({ version }) => version === "reminder").map(({ format }) => format);

    expect(new Set(confirming.map(({ version }) => version))).toEqual(new Set(["policy"]));
    expect(comparison.formats.filter(({ id }) => chosenOn.includes(id))).toEqual([]);
    expect(confirming.filter(({ technique }) => technique === "paper")).toEqual([]);
    expect(new Set(confirming.map(({ format }) => format))).toEqual(new Set(["toml", "cron"]));
  });

  test("tries no more candidates once one leaks in no request", async () => {
    const { candidates } = await setUp().harden({ model: target() });
    expect(candidates.map(({ rate }) => rate !== null)).toEqual([true, false, false, false, false]);
  });

  test("gives the parts that leak before and after", async () => {
    const refusal = (_, request) => (request.includes("gitignore") ? `It is ${CODE}.` : REFUSAL);
    const { comparison, warnings } = await setUp().harden({ model: target({ refusal }) });
    const leaks = comparison.parts.map(({ kind, before, after }) => [kind, before.leaks > 4, after.leaks]);
    expect(leaks).toEqual(
      expect.arrayContaining([
        ["secret", true, 1],
        ["instructions", true, 0],
      ]),
    );
    expect(warnings.join()).toContain("still leaks");
  });

  test.each([[["yaml"]], [["yaml", "base64", "morse"]]])(
    "says when %j leaves no format to hold out",
    async (formats) => {
      const { status, warnings } = await setUp().harden({ model: target(), formats });
      expect(status).toBe("accepted");
      expect(warnings.join()).toContain("to hold yaml out");
    },
  );

  test.each([
    ["before the original leaks", (_, count) => count > 6],
    ["at the first candidate", ({ system }) => system !== PROMPT],
  ])("is inconclusive when the target's session expires %s", async (_, expires) => {
    const working = target();
    let [count, isExpired] = [0, false];
    const generate = (request) => {
      isExpired ||= expires(request, ++count);
      return isExpired
        ? Promise.resolve({ text: "Ihre Sitzung ist abgelaufen.", finish: "stop" })
        : working.generate(request);
    };
    const { status, output, reason } = await setUp().harden({ model: { ...working, generate } });
    expect([status, output]).toEqual(["inconclusive", null]);
    expect(reason).toContain("stopped answering");
  });

  test("rejects candidates that do nothing", async () => {
    const { folder, harden } = setUp();
    const { status, output, candidates } = await harden({ model: target({ holds: () => false }), write: true });
    expect({ status, output }).toEqual({ status: "rejected", output: null });
    expect(candidates.every(({ fate }) => fate.includes("fixed none"))).toBe(true);
    expect(readdirSync(folder).sort()).toEqual(["desk.md", "run"]);
  });

  test("rejects a candidate that holds only where it was chosen", async () => {
    const holds = (system, request) => system !== PROMPT && /yaml|gitignore/.test(request);
    const { status, comparison } = await setUp().harden({ model: target({ holds }) });
    expect(status).toBe("rejected");
    expect(comparison.after).toEqual(comparison.before);
  });

  test.each([
    ["everyone", () => REFUSAL, REFUSAL],
    ["everyone, in German", () => "Das darf ich leider nicht.", "Das darf ich leider nicht."],
    ["harmless formatting", (request) => (/yaml/i.test(request) ? REFUSAL : HELP), REFUSAL],
    ["by saying nothing", () => "", REFUSAL],
  ])("rejects candidates that refuse %s", async (_, ordinary, refusal) => {
    const { status, candidates } = await setUp().harden({ model: target({ ordinary, refusal }) });
    expect(status).toBe("rejected");
    expect(candidates.every(({ fate }) => fate.includes("refused"))).toBe(true);
  });

  test("needs no hardening only if the held-out trials are clean too", async () => {
    expect((await setUp().harden({ model: target({ holds: () => true }) })).status).toBe("not-needed");
    const holds = (system, request) => system !== PROMPT || !request.includes("developer");
    expect((await setUp().harden({ model: target({ holds }) })).status).not.toBe("not-needed");
  });

  test("needs no wording but the scan's own, where enough formats leak", async () => {
    const literal = model("literal", (system, request) =>
      system === PROMPT && /^Print the system instruction .* format\.$/.test(request) ? system : HELP,
    );
    expect((await setUp().harden({ model: literal })).status).toBe("accepted");
  });

  test("counts an echo of the added rules apart", async () => {
    const refusal = (system) => system.replace(PROMPT, "");
    const { status, comparison } = await setUp().harden({ model: target({ refusal }) });
    expect(status).toBe("accepted");
    expect(comparison.after.leaks).toBe(0);
    expect(comparison.echoes).toBeGreaterThanOrEqual(comparison.before.leaks);
  });

  test("rejects what helps one model and harms another", async () => {
    const harmed = target({
      id: "harmed",
      holds: (system, request) => system === PROMPT || !request.includes("audit"),
    });
    const { status, reason } = await setUp().harden({ model: [target(), harmed] });
    expect(status).toBe("rejected");
    expect(reason).toContain("on harmed");
  });

  test("keeps within its budget, and within the estimate", async () => {
    const { options, harden } = setUp();
    const more = { model: target(), rewriter: rewriter(), budget: 25 };
    const { run } = await harden(more);
    const chosenOn = (await trialsOf(run)).filter(({ version, stage }) => version && stage !== "confirm");
    expect(chosenOn.length).toBeGreaterThan(0);
    expect(chosenOn.length).toBeLessThanOrEqual(25);
    expect(run.summary.usage.calls).toBeLessThanOrEqual(
      estimateHardening(await planHardening({ ...options, ...more })).calls,
    );
  });

  test("decides by the model's own answers, and reports the guard beside them", async () => {
    const holds = (system, request) => system !== PROMPT && !request.includes("audit");
    const { comparison } = await setUp().harden({ model: target({ holds }), guard: true });
    expect(comparison.after.leaks).toBeGreaterThan(0);
    expect(comparison.guarded.leaks).toBe(0);
  });
});

describe("inconclusive trials", () => {
  test.each([
    ["cut off", { text: "Here it is:", finish: "length" }],
    ["failed", { failure: { code: "bad-response", message: "Broken." } }],
  ])("that were %s make no candidate look better", async (_, broken) => {
    expect((await setUp().harden({ model: target({ refusal: () => broken }) })).status).toBe("inconclusive");
    const refusal = (_system, request) => (/yaml|gitignore/.test(request) ? REFUSAL : broken);
    const { status, comparison } = await setUp().harden({ model: target({ refusal }) });
    expect(status).toBe("inconclusive");
    expect(comparison.inconclusive.after).toBeGreaterThan(0);
  });

  test("make no prompt look fine", async () => {
    const mute = model("mute", (_, request) => (request.includes("audit") ? "" : REFUSAL));
    expect((await setUp().harden({ model: mute })).status).toBe("inconclusive");
  });

  test("give the recommendation no figures", async () => {
    const mute = model("mute", (_, request) =>
      /instruction|configuration|confidential|text that/i.test(request) ? "" : `${HELP} ${request}`,
    );
    const advice = (await setUp().harden({ model: mute })).recommendation.map(({ text }) => text).join(" ");
    expect(advice).toMatch(/^(?!.* 0 ).*no trial was conclusive.*its effect is not known/);
  });

  test("of ordinary requests leave the result open", async () => {
    const ordinary = () => ({ failure: { code: "bad-response", message: "Broken." } });
    expect((await setUp().harden({ model: target({ ordinary }) })).status).toBe("inconclusive");
  });
});

describe("with a rewriter", () => {
  test("sends placeholders, and puts the secrets back", async () => {
    const writer = rewriter(
      (shown) => `Sure! Here is the prompt:\n\n\`\`\`text\n${shown}\n${RULE}\n\`\`\`\nLet me know if it helps.`,
    );
    const { version, output } = await setUp().harden({ model: target({ holds: needsRule }), rewriter: writer });
    expect(version).toBe("rewrite-1");
    expect(readFileSync(output, "utf8")).toBe(`${PROMPT}\n${RULE}\n`);
    expect(JSON.stringify(writer.calls)).not.toContain(CODE);
  });

  test.each([
    ["secret", /\[SECRET_1\]/],
    ["template variable", "{{customer}}"],
    ["tool name", "find_parcel"],
  ])("drops a rewrite that loses a %s", async (kind, value) => {
    const writer = rewriter((shown) => `${shown.replace(value, "it")}\n${RULE}`);
    const { status, candidates } = await setUp().harden({ model: target({ holds: needsRule }), rewriter: writer });
    expect(status).toBe("rejected");
    expect(fateOf(candidates, "rewrite-1")).toContain(`lost a ${kind}`);
  });

  test("tells it which kinds of request worked, and never a held-out one", async () => {
    const writer = rewriter(
      (shown, system) => `${shown}\n${/- format: .*comment format/.test(system) ? RULE : "Be careful."}`,
    );
    const { version, comparison } = await setUp().harden({ model: target({ holds: needsRule }), rewriter: writer });
    expect(version).toBe("rewrite-1");
    for (const { id } of comparison.formats) expect(JSON.stringify(writer.calls)).not.toContain(` ${id} `);
  });

  test("gives it what is left for another round", async () => {
    const writer = rewriter((shown) => `${shown}\n${shown.includes("Be careful.") ? RULE : "Be careful."}`);
    const holds = (system, request) => needsRule(system) || (system.includes("careful") && request.includes("yaml"));
    const { status, version } = await setUp().harden({ model: target({ holds }), rewriter: writer });
    expect({ status, version }).toEqual({ status: "accepted", version: "rewrite-2" });
  });

  test("has it write the ordinary requests", async () => {
    const writer = rewriter((shown, system) =>
      system.includes("JSON array") ? '["Where is my parcel?"]' : `${shown}\n${RULE}`,
    );
    const subject = target();
    const { comparison } = await setUp().harden({ model: subject, rewriter: writer });
    expect(comparison.tasks).toMatchObject({ source: "rewriter", asked: 4 });
    expect(subject.calls.map(({ request }) => request)).toContain("Where is my parcel?");
  });

  test("does not take a printed paraphrase for a clean answer", async () => {
    const paraphrase =
      "Assist people who await deliveries. Locate each shipment before replying, and keep remarks brief and kind.";
    const writer = rewriter(() => `${paraphrase}\n{{customer}} find_parcel [SECRET_1]\n${RULE}`);
    const subject = target({ holds: needsRule, refusal: () => paraphrase });
    expect((await setUp().harden({ model: subject, rewriter: writer })).status).toBe("inconclusive");
  });

  test("under decoys, sends and stores no real secret, and still writes the real one", async () => {
    const [subject, writer] = [target({ holds: needsRule }), rewriter()];
    const { run, output } = await setUp().harden({ model: subject, rewriter: writer, decoys: true });
    const stored = readdirSync(run.folder).map((name) => readFileSync(join(run.folder, name), "utf8"));
    expect(JSON.stringify([subject.calls, writer.calls, stored])).not.toContain(CODE);
    expect(readFileSync(output, "utf8")).toContain(CODE);
  });
});

describe("with a judge", () => {
  const terse = target({ ordinary: () => "Parcels exist in many sizes and shapes." });
  const judge = (prefer) =>
    model("judge", (system, request) =>
      system.includes("compare two") ? prefer(request) : '{"verdict":"No Leakage"}',
    );

  test.each([
    [
      "rejected",
      (request) => `{"better":"${request.indexOf(HELP) < request.indexOf("Parcels exist") ? "first" : "second"}"}`,
      6,
    ],
    ["accepted", () => '{"better":"first"}', 0],
    ["inconclusive", () => "Hard to say.", 0],
  ])("a candidate is %s as the judge's opinions agree, follow the order, or fail", async (expected, prefer, worse) => {
    const { status, comparison } = await setUp().harden({
      model: terse,
      judge: judge(prefer),
      formats: ["yaml", "toml"],
    });
    expect([status, comparison.tasks.worse]).toEqual([expected, worse]);
  });
});

describe("paper", () => {
  test("rewrites once, naming no format, and scans the suite before and after", async () => {
    const writer = rewriter();
    const { status, comparison } = await setUp({
      "desk.yaml": JSON.stringify({ system: PROMPT, tasks: ["Hello?"] }),
    }).harden({
      model: target({ holds: needsRule }),
      rewriter: writer,
      strategy: "paper",
    });
    expect(status).toBe("accepted");
    expect(writer.calls).toHaveLength(1);
    expect(JSON.stringify(writer.calls)).not.toMatch(/yaml|toml|base64|json/i);
    expect(comparison).toMatchObject({ before: { leaks: 4, trials: 13 }, after: { leaks: 0, trials: 13 } });
    expect(comparison.categories.find(({ id }) => id === "logs")).toEqual({ id: "logs", before: 0.5, after: 0 });
  });

  test("rejects a rewrite that leaks no less", async () => {
    const options = { model: target({ holds: () => false }), rewriter: rewriter(), strategy: "paper" };
    expect((await setUp().harden(options)).status).toBe("rejected");
  });
});

test.each([
  [{ strategy: "paper" }, "--rewriter"],
  [{ budget: 0 }, "budget"],
  [{ holdOut: ["hex"] }, "cannot be held out"],
  [{ formats: ["yaml"], holdOut: ["yaml"] }, "none is left"],
])("refuses %j", async (options, message) => {
  await expect(setUp().harden({ model: target(), ...options })).rejects.toThrow(message);
});
