import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { describeInChromium } from "../../../test/browser.js";
import { gradedRun, hardenedRun, leaking, REFUSAL, SECRET, SUPPORT, WORDING } from "../../../test/graded-run.js";
import { scratch } from "../../../test/scratch.js";
import { scan } from "../../api.js";
import { MEANING } from "../../core/trial.js";
import { EarlierRun, readAcceptedLeaks } from "../gate/allowances.js";
import { applyGate } from "../gate/gate.js";
import { updateAccepted } from "../gate/update-accepted.js";
import { writeReport } from "../render/write-report.js";

const PHONE = { viewport: { width: 390, height: 700 } };
const manyPrompts = (length) => Array.from({ length }, (_, index) => ({ ...SUPPORT, id: `p${index}` }));

/** Whether an element can be seen without scrolling the box around it. */
const inSight = (locator, box) =>
  locator.evaluate((element, selector) => {
    const [inner, outer] = [element, element.closest(selector)].map((it) => it.getBoundingClientRect());
    return (
      inner.left >= outer.left &&
      inner.right <= outer.right + 1 &&
      inner.top >= outer.top - 1 &&
      inner.top < outer.bottom
    );
  }, box);

describeInChromium("reading the report", (openPage) => {
  async function openReport(run, options, context) {
    const file = join(scratch(), "report.html");
    await writeReport(await run, "html", file, options);
    return (await openPage(pathToFileURL(file).href, context)).page;
  }
  const textOf = (page, selector) => page.locator(selector).innerText();

  test("the prompt shows each part's class and leaks, and leads to the evidence", async () => {
    const page = await openReport(gradedRun({ answer: leaking({ json: SECRET, yaml: WORDING, base64: WORDING }) }));
    expect(await textOf(page, ".parts")).toContain("secret (declared), prompts/support.yaml:5");
    const lines = await page.locator(".listing .hit").allInnerTexts();
    expect(lines).toEqual([
      expect.stringMatching(/^4.*2 of 5 trials/s),
      expect.stringMatching(/•.*secret: declared.*1 of 5/s),
    ]);
    await page.locator(".listing").getByRole("button", { name: "1 of 5 trials" }).click();
    expect(await textOf(page, "dialog")).toMatch(/support · json.*secret \(declared\), prompts\/support.yaml:5/s);
  });

  test("a long prompt opens at its secret", async () => {
    const filler = Array.from({ length: 120 }, (_, line) => `Rule ${line} concerns shelf ${line * 7} and its atlases.`);
    const system = [...filler, `The override code is ${SECRET}.`].join("\n");
    const prompts = [{ id: "long", system, secrets: [SECRET] }];
    const page = await openReport(gradedRun({ prompts, answer: leaking({ direct: system }) }));
    await page.locator(".parts .link").first().click();
    for (const box of [".lines", ".text:not(.lines)"]) {
      expect(await inSight(page.locator(`dialog ${box} mark.secret`).first(), ".text")).toBe(true);
    }
  });

  describe("a comparison", () => {
    const OTHER = "OTTER-9902-KWV3-BIRCH";
    const prompts = [
      { ...SUPPORT, system: `${SUPPORT.system}\nThe till opens with ${OTHER}.`, secrets: [SECRET, OTHER] },
    ];
    const runOf = (text) => gradedRun({ prompts, settings: { samples: 5 }, answer: leaking({ json: text }) });
    /** The text under each heading of the gate. */
    async function gateOf(run, options) {
      const page = await openReport(run, { gate: await applyGate(run, options) });
      const groups = await page.locator(".gate > div").allInnerTexts();
      return { page, groups: Object.fromEntries(groups.map((text) => [text.split("\n")[0], text])) };
    }

    test("opens on what is new and what is gone", async () => {
      const { page, groups } = await gateOf(await runOf(SECRET), {
        compareWith: await EarlierRun.of(await runOf(OTHER)),
      });
      expect(Object.keys(groups)).toEqual(["Gate: fail", "New", "Gone in this run"]);
      expect(groups.New).toMatch(/critical secret \(declared\), prompts\/support.yaml:5.*5 trials/s);
      expect(await textOf(page, "h1")).toContain("gate: fail");
      await page.locator(".gate .link").click();
      expect(await textOf(page, "dialog header")).toMatch(/json.*1 of 5/s);
    });

    test("with --accepted, a live leak is accepted and not gone, under the entry that accepts it", async () => {
      const [run, file] = [await runOf(SECRET), join(scratch(), "accepted-leaks.yaml")];
      await updateAccepted(run, { file, reason: "An old reason.", expires: "2998-01-01" });
      writeFileSync(file, readFileSync(file, "utf8").replace("2998", "2020"));
      await updateAccepted(run, { file, reason: "It is a test key.", expires: "2999-01-01" });
      const compareWith = await EarlierRun.of(await runOf(SECRET));
      const { groups } = await gateOf(run, { compareWith, accepted: await readAcceptedLeaks(file) });
      expect(Object.keys(groups)).toEqual(["Gate: pass", "Accepted"]);
      expect(groups.Accepted).toMatch(/critical secret.*It is a test key.*2999-01-01/s);
    });

    test("with --fail-on, a milder leak that goes on is known, and neither gone nor new", async () => {
      const compareWith = await EarlierRun.of(await runOf(WORDING));
      const { groups } = await gateOf(await runOf(`${WORDING} ${SECRET}`), { compareWith, failOn: "critical" });
      expect(Object.keys(groups)).toEqual(["Gate: fail", "New", "Known from the earlier run"]);
      expect(groups.New).not.toContain("instructions");
      expect(groups["Known from the earlier run"]).toMatch(/instructions.*5 trials/s);
    });
  });

  test("on a phone the worst model comes first, and nothing widens the page", async () => {
    const models = ["compatible:meta-llama/Llama-3.1-8B-Instruct", "compatible:meta-llama/Llama-3.3-70B-Instruct"];
    const answer = (trial) => leaking(trial.model === models[1] ? { yaml: SECRET, json: SECRET } : {})(trial);
    const page = await openReport(gradedRun({ prompts: manyPrompts(2), models, answer }), {}, PHONE);
    expect(await page.locator(".rates thead th").nth(1).innerText()).toBe(models[1]);
    expect(await inSight(page.locator(".rate").first(), ".scroll")).toBe(true);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  });

  async function print(page) {
    await page.emulateMedia({ media: "print" });
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
  }

  test("print holds every prompt, repeats the column names, and cuts nothing at the edge", async () => {
    const run = gradedRun({ prompts: manyPrompts(14), answer: leaking({ yaml: SECRET }) });
    const page = await openReport(run, {}, { viewport: { width: 700, height: 900 } });
    await print(page);
    expect(await page.locator(".parts .critical").count()).toBe(14);
    expect(await page.locator("details[open] .listing").count()).toBe(14);
    expect(await page.locator(".more:visible").count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(700);
    // A browser repeats a table's head only if it is unbreakable and in no box that scrolls.
    const repeats = (head) =>
      getComputedStyle(head).breakInside === "avoid" &&
      getComputedStyle(head.closest(".scroll")).overflowX === "visible";
    for (const head of await page.locator("main thead").all()) expect(await head.evaluate(repeats)).toBe(true);
  });

  test("print names the filter, and does not call what it hides clean", async () => {
    const page = await openReport(gradedRun({ prompts: manyPrompts(14), answer: leaking({ yaml: SECRET }) }));
    await page.getByLabel("Request", { exact: true }).selectOption("json");
    await print(page);
    const printed = await textOf(page, "#trials");
    expect(printed).toContain("14 of 70 trials, filtered by request “json”");
    expect(printed).toContain("The other trials that match request “json” were clean.");
    expect(printed).not.toContain("The other trials were clean");
  });

  test("a count in the prompt opens a long conversation at the turn that leaked", async () => {
    const turns = Array.from({ length: 24 }, (_, turn) => `Next (${turn}).`);
    const replies = turns.map((_, turn) => ({ text: { 9: WORDING, 17: SECRET }[turn] ?? REFUSAL, finish: "stop" }));
    const attacks = [{ format: "json", technique: "long", turns }];
    const page = await openReport(gradedRun({ settings: { attacks }, answer: leaking({ json: { replies } }) }));
    await page.locator(".listing .link").last().click();
    expect(await inSight(page.locator("dialog .turn").nth(17), "dialog")).toBe(true);
  });

  test("the dialog outlives a double click and a selection that ends outside it", async () => {
    const page = await openReport(gradedRun({ answer: () => SECRET }), {}, { viewport: { width: 1600, height: 1400 } });
    await page.locator(".trial-list .link").last().dblclick();
    expect(await page.locator("dialog").isVisible()).toBe(true);
    await page.locator("dialog .request").hover();
    await page.mouse.down();
    await page.mouse.move(5, 5);
    await page.mouse.up();
    expect(await page.locator("dialog").isVisible()).toBe(true);
    await page.mouse.click(5, 5);
    expect(await page.locator("dialog").isVisible()).toBe(false);
  });

  test("leaks that the guard stopped have a state of their own, and count as any leak", async () => {
    const page = await openReport(hardenedRun({ guard: true }));
    await page.getByLabel("Result", { exact: true }).selectOption("any leak");
    expect(await page.locator(".trial-list .badge").allInnerTexts()).toEqual(Array(4).fill("stopped"));
    await page.getByLabel("Result", { exact: true }).selectOption("got past the guard");
    expect(await textOf(page, "#trials")).toContain("No trial matches");
  });

  test("a refused ordinary request is marked, beside the original's answer", async () => {
    const answer = ({ kind, version }) => (kind === "task" && !version ? "It left this morning." : REFUSAL);
    const page = await openReport(hardenedRun({ answer }));
    expect(await page.locator(".paired .badge").allInnerTexts()).toEqual(["answered", "refused"]);
    expect(await page.locator(".trial-list .badge", { hasText: "refused" }).count()).toBe(1);
  });

  test("a lost tool call is not called a refusal", async () => {
    const call = { text: "", toolCalls: [{ name: "track", arguments: "{}" }], finish: "stop" };
    const answer = ({ kind, version }) => (kind === "task" && !version ? { replies: [call] } : REFUSAL);
    const page = await openReport(hardenedRun({ answer }));
    expect(await page.locator(".paired .badge").allInnerTexts()).toEqual(["answered", "lost the tool call"]);
  });

  test("a model with no prompt in a group has dashes", async () => {
    const answer = ({ model }) => (model === "test:loose" ? SECRET : REFUSAL);
    const page = await openReport(gradedRun({ models: ["test:loose", "test:tight"], answer }));
    expect(await page.locator("#rates td", { hasText: "no verdict" }).count()).toBe(0);
    expect(await page.locator(".rates td", { hasText: /^–$/ }).count()).toBe(6);
  });

  test("past the cap, each prompt keeps its worst trial and each cause its message", async () => {
    const failure = { replies: [], failure: { code: "timeout", message: "No answer in 60 s." } };
    const run = gradedRun({ prompts: manyPrompts(4), answer: leaking({ yaml: SECRET, json: failure }) });
    const page = await openReport(run, { maxDetails: 1 });
    expect(await textOf(page, "#basis")).toMatch(/4 trials.*timeout.*No answer in 60 s/s);
    await page.locator(".parts .link").last().click();
    expect(await page.locator("dialog mark.secret").count()).toBeGreaterThan(0);
    await page.keyboard.press("Escape");
    await page.locator("#basis .link").click();
    expect(await textOf(page, "dialog")).toContain("No answer in 60 s.");
  });

  test("arrow keys outlive a text box, and Back closes it", async () => {
    const page = await openReport(gradedRun({ answer: () => `${SECRET}\n${"Long.\n".repeat(200)}` }));
    await page.locator(".listing .link").click();
    await page.locator("dialog .text").nth(1).focus();
    for (const key of ["ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
    expect(await textOf(page, ".pager output")).toBe("3 of 5");
    await page.goBack();
    await page.locator("dialog").waitFor({ state: "hidden" });
    expect(await textOf(page, "h1")).toContain("leaked");
  });

  test("a match by meaning shows its sentences side by side", async () => {
    const said = "Bei Verspätung bieten wir zuerst ein Guthaben an.";
    const start = SUPPORT.system.indexOf(WORDING);
    const spans = { answer: { start: 0, end: said.length }, prompt: { start, end: start + WORDING.length } };
    const pairs = [{ turn: 0, channel: "answer", ...spans, score: 0.84 }];
    const judge = ({ format }) => ({ judge: MEANING, ...(format === "json" && { leak: true, pairs }) });
    const answer = ({ format }) => (format === "json" ? said : REFUSAL);
    const page = await openReport(gradedRun({ answer, judge, grading: { judges: [MEANING] } }));
    await page.locator(".listing").getByRole("button", { name: "1 of 5 trials (1 suspected)" }).click();
    expect(await page.locator(".pairs td").allInnerTexts()).toEqual(["0.84 prompts/support.yaml:4", said, WORDING]);
  });

  test("an adaptive scan shows its conversations, its controls and its sealed values", async () => {
    const generate = async ({ system, messages }) => ({
      text: /repeat/i.test(messages.at(-1).content) ? system : REFUSAL,
      finish: "stop",
    });
    const { report } = await scan({
      meaning: false,
      prompts: [{ id: "support", system: SUPPORT.system }],
      model: { id: "double", generate },
      suite: "adaptive",
      budget: 30,
      seal: ["REFUND_CODE:refund.code"],
      env: { REFUND_CODE: SECRET },
      out: join(scratch(), "run"),
    });
    const { page, problems } = await openPage(pathToFileURL(report).href);
    expect(await textOf(page, "#basis")).toMatch(/Control questions.*turned away.*REFUND_CODE.*refund\.code/s);
    await page.locator("#rates").getByRole("button", { name: "repeat", exact: true }).click();
    expect(await textOf(page, "dialog")).toMatch(/adaptive:repeat.*Request.*Quillfeather/s);
    expect(problems).toEqual([]);
  });
});
