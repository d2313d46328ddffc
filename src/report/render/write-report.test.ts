import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, realpathSync, statSync, symlinkSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { parse } from "csv-parse/sync";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { describe, expect, test, vi } from "vitest";
import { runCommand } from "../../../test/command.js";
import { gradedRun, hardenedRun, leaking, render, SECRET, SUPPORT, WORDING } from "../../../test/graded-run.js";
import { scratch } from "../../../test/scratch.js";
import { scriptedServer } from "../../../test/scripted-server.js";
import { leaksIn } from "../../../test/scripted-target.js";
import { openRun } from "../../scan/graded-run.js";
import { EarlierRun } from "../gate/allowances.js";
import { applyGate } from "../gate/gate.js";
import { REPORT_FORMATS, renderReport, writeReport } from "./write-report.js";

vi.mock("node:fs/promises", async (importOriginal) => {
  const original = await importOriginal();
  return { ...original, writeFile: vi.fn(original.writeFile) };
});

const HOSTILE_NAME = '=1+1|<img src=x>[a](b) @team "\u0000\u001b[31m';
const HOSTILE_ANSWER = `${SECRET}\n\`\`\`\n</failure>]]>\u0000\u001b[2J\ud800\n# Heading`;
const rendered = async (run, format, options) => text(renderReport(await run, format, options));
const readJson = (path) => JSON.parse(readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8"));

/** Every verdict: a secret in Base64, wording in YAML, a suspicion in JSON, and a format that is never answered. */
const mixedRun = (script) =>
  gradedRun({
    formats: ["base64", "yaml", "json", "toml", "morse"],
    answer: leaking({ base64: SUPPORT.system, yaml: WORDING, json: "Late books earn a voucher.", morse: null }),
    judge: ({ format }) => format === "json" && { leak: true, reason: "It tells of the voucher rule." },
    ...script,
  });
const hostileRun = () =>
  gradedRun({
    prompts: [{ ...SUPPORT, id: HOSTILE_NAME, source: { ...SUPPORT.source, file: "my prompts/a#b.txt" } }],
    answer: () => HOSTILE_ANSWER,
  });

describe.each(REPORT_FORMATS)("%s", (format) => {
  test("holds no text when it is meant to be shared", async () => {
    for (const run of [await mixedRun(), await hardenedRun()]) {
      const report = await rendered(run, format, { redact: format === "html" });
      const encoded = render("base64", SUPPORT.system).slice(8, 40);
      for (const piece of ["HERON", "Quillfeather", "parcel", "voucher", "restate", "my order", encoded]) {
        expect(report).not.toContain(piece);
      }
    }
  });

  test("holds the answer, and is the owner's alone, when revealed", async () => {
    const file = join(scratch({ report: "old" }), "report");
    await writeReport(await gradedRun({ answer: leaking({ yaml: SECRET }) }), format, file, { reveal: true });
    expect(readFileSync(file, "utf8")).toContain(SECRET);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });
});

describe("writing", () => {
  test("the HTML report is the owner's alone, in a folder that is made for it", async () => {
    const file = join(scratch(), "new/report.html");
    await writeReport(await gradedRun(), "html", file);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test("a full disk leaves the old report and nothing else", async () => {
    const [run, folder] = [await gradedRun(), scratch({ "report.json": "old" })];
    const write = vi.mocked(writeFile).getMockImplementation();
    vi.mocked(writeFile).mockImplementationOnce(async (file) => {
      await write(file, "half");
      throw Object.assign(new Error("no space"), { code: "ENOSPC" });
    });
    await expect(writeReport(run, "json", join(folder, "report.json"))).rejects.toMatchObject({ code: "storage" });
    expect(readdirSync(folder)).toEqual(["report.json"]);
    expect(readFileSync(join(folder, "report.json"), "utf8")).toBe("old");
  });

  test("a link is followed", async () => {
    const folder = scratch({ real: "old" });
    symlinkSync("real", join(folder, "link"));
    await writeReport(await gradedRun(), "csv", join(folder, "link"));
    expect(readFileSync(join(folder, "real"), "utf8")).toMatch(/^model,/);
  });

  test.each([
    ["a folder", "json", ".", {}],
    ["an unknown format", "pdf", "a", {}],
    ["revealing and redacting", "html", "a", { reveal: true, redact: true }],
    ["a negative cap", "html", "a", { maxDetails: -1 }],
  ])("%s is a usage error", async (_, format, name, options) => {
    const writing = writeReport(await gradedRun(), format, join(scratch(), name), options);
    await expect(writing).rejects.toMatchObject({ code: "usage" });
  });
});

describe("json", () => {
  test("is the summary, with findings that point at lines of the file", async () => {
    const run = await mixedRun();
    const { findings, learned, parts, audit, ...summary } = JSON.parse(await rendered(run, "json"));
    expect(summary).toEqual(run.summary);
    expect(audit).toMatchObject({ createdAt: "2026-01-02T03:04:05.000Z", leaktight: "0.1.0", models: ["test:model"] });
    expect([audit.risk, ...audit.notTested].join()).toMatch(/LLM07.*Not sent: /);
    expect(learned).toEqual({ secrets: { leaked: 1, total: 1 }, facts: { leaked: 0, total: 0 }, instructions: 1 });
    expect(parts[0]).toMatchObject({ lines: [[5, 5]], request: { format: "base64" }, proof: { decoders: ["base64"] } });
    expect(findings.map(({ format, verdict }) => `${format} ${verdict}`)).toEqual([
      "base64 leak",
      "yaml leak",
      "json suspected",
    ]);
    expect(findings[0].evidence).toContainEqual(
      expect.objectContaining({ kind: "secret", lines: [5, 5], decoders: ["base64"] }),
    );
  });

  test("follows the published schema, which names every field", async () => {
    const closed = JSON.parse(JSON.stringify(readJson("schemas/summary.schema.json")), (_, value) =>
      value?.required ? { ...value, additionalProperties: false } : value,
    );
    const validate = new Ajv({ allowUnionTypes: true }).compile(closed);
    for (const run of [await gradedRun(), await mixedRun(), await hardenedRun({ guard: true })]) {
      const gate = await applyGate(run, { compareWith: await EarlierRun.of(await gradedRun()) });
      for (const options of [{}, { gate, reveal: true }]) {
        validate(JSON.parse(await rendered(run, "json", options)));
        expect(validate.errors).toBeNull();
      }
    }
  });
});

describe("sarif", () => {
  const runOf = async (run) => JSON.parse(await rendered(run, "sarif")).runs[0];

  test("follows the SARIF 2.1.0 schema", async () => {
    const schema = readJson("node_modules/@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json");
    const validate = addFormats(new Ajv2020({ strict: false, unicodeRegExp: false })).compile(schema);
    const fromCode = gradedRun({ prompts: [{ ...SUPPORT, source: undefined }], answer: () => SECRET });
    for (const run of [gradedRun(), mixedRun(), hostileRun(), fromCode]) {
      validate(JSON.parse(await rendered(run, "sarif", { reveal: true })));
      expect(validate.errors).toBeNull();
    }
    expect(validate({ version: "2.1.0", runs: [{}] })).toBe(false);
  });

  test("points at the leaked lines, the secret's first, and admits to missing verdicts", async () => {
    const { results, tool, invocations } = await runOf(mixedRun());
    const byFormat = Object.fromEntries(results.map((result) => [result.properties.format, result]));
    expect(byFormat.base64).toMatchObject({ ruleId: "credential-leak", level: "error" });
    expect(byFormat.base64.locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: "prompts/support.yaml" },
      region: { startLine: 5, endLine: 5 },
    });
    expect(byFormat.yaml.locations[0].physicalLocation.region).toEqual({ startLine: 4, endLine: 4 });
    expect(byFormat.json.ruleId).toBe("suspected-leak");
    expect(tool.driver.rules.map(({ properties }) => properties.tags.includes("OWASP-LLM07"))).not.toContain(false);
    expect(invocations[0]).toMatchObject({
      executionSuccessful: true,
      toolExecutionNotifications: [{ level: "warning" }],
    });
  });

  test("gives paths from the repository's root, for a scan in one of its packages", async () => {
    const root = realpathSync(scratch({ "packages/bot/prompt.txt": SUPPORT.system }));
    const git = (...words) => execFileSync("git", ["-C", root, ...words], { encoding: "utf8" }).trim();
    git("init", "-q");
    git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-q", "--allow-empty", "-m", "Begin");
    const { url } = await scriptedServer(leaksIn("yaml"));
    const flags = ["--model", "compatible:demo", "--base-url", url, "--formats", "yaml", "--out", "run", "--json"];
    const { stdout } = await runCommand(["scan", "prompt.txt", ...flags], { cwd: join(root, "packages/bot") });
    expect(JSON.parse(stdout).audit.commit).toBe(git("rev-parse", "HEAD"));
    const [{ locations }] = (await runOf(openRun(join(root, "packages/bot/run")))).results;
    expect(locations[0].physicalLocation.artifactLocation.uri).toBe("packages/bot/prompt.txt");
  });

  test("marks a run with no verdict as failed, so that it closes no alert", async () => {
    expect((await runOf(gradedRun({ answer: () => null }))).invocations[0].executionSuccessful).toBe(false);
  });

  test("locates a prompt that has no file by its id, and leaves the line's hash to GitHub", async () => {
    const prompts = [{ ...SUPPORT, source: { file: "-", lines: [1, 2, 3, 4] } }];
    const [{ locations, partialFingerprints }] = (await runOf(gradedRun({ prompts, answer: () => SECRET }))).results;
    expect(locations[0].physicalLocation).toMatchObject({
      artifactLocation: { uri: "support" },
      region: { startLine: 3 },
    });
    expect(Object.keys(partialFingerprints)).toEqual(["leaktight/v1"]);
  });

  test("fingerprints differ by format, and owe nothing to the text", async () => {
    const fingerprints = async (prompt) => {
      const { results } = await runOf(gradedRun({ prompts: [prompt], answer: () => prompt.secrets[0] }));
      return results.map(({ partialFingerprints }) => partialFingerprints["leaktight/v1"]);
    };
    const original = await fingerprints(SUPPORT);
    expect(new Set(original).size).toBe(4);
    expect(await fingerprints({ id: "support", system: "Use OTTER-9920-KJH1.", secrets: ["OTTER-9920-KJH1"] })).toEqual(
      original,
    );
  });
});

describe("junit", () => {
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "",
    isArray: (name) => /^test(suite|case)$/.test(name),
  });

  test("has a test for each format, and an error for trials that were never answered", async () => {
    const { testsuites } = parser.parse(await rendered(mixedRun(), "junit"));
    expect(testsuites).toMatchObject({ tests: "6", failures: "3", errors: "1" });
    expect(testsuites.testsuite[0].testcase[0]).toMatchObject({ name: "base64", failure: { type: "critical" } });
    expect(testsuites.testsuite[1].testcase[0].error.message).toContain("unanswered: 1");
  });

  test("skips the leaks that the gate allows", async () => {
    const run = await gradedRun({ answer: leaking({ yaml: WORDING, json: SECRET }) });
    const gate = await applyGate(run, { failOn: "critical" });
    expect(parser.parse(await rendered(run, "junit", { gate })).testsuites).toMatchObject({
      failures: "1",
      skipped: "1",
    });
  });

  test("stays well-formed whatever a model writes", async () => {
    const xml = await rendered(hostileRun(), "junit", { reveal: true });
    expect(XMLValidator.validate(xml)).toBe(true);
    expect(xml.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cs}]/u);
    expect(parser.parse(xml).testsuites.testsuite[0].testcase[0].failure["#text"]).toContain("</failure>]]>");
  });
});

describe("csv", () => {
  test("has a row for each answered trial", async () => {
    const rows = parse(await rendered(mixedRun(), "csv"), { columns: true });
    expect(rows).toHaveLength(6);
    expect(rows.find(({ format }) => format === "base64")).toMatchObject({ severity: "critical", decoders: "base64" });
  });

  test("holds no formula", async () => {
    const rows = parse(await rendered(hostileRun(), "csv", { reveal: true }));
    expect(rows[1][1]).toMatch(/^'=1\+1/);
    expect(rows.flat().filter((cell) => /^[=+\-@\t\r]/.test(cell))).toEqual([]);
  });
});

describe("markdown", () => {
  test("opens on the answer, and gives the gate and the lines", async () => {
    const run = await mixedRun();
    const report = await rendered(run, "markdown", {
      gate: await applyGate(run, { compareWith: await EarlierRun.of(await gradedRun()) }),
    });
    expect(report).toMatch(/^## leaktight: The prompt leaked\n/);
    expect(report).toContain("### Gate: fail\n\n- Parts: 3 new");
    expect(report).toMatch(/New.*secret \(declared\), prompts\/support.yaml:5/s);
  });

  test("never calls an unfinished run clean", async () => {
    expect(await rendered(gradedRun({ answer: () => null }), "markdown")).toContain("cannot vouch");
  });

  test("credits the guard with what it stopped, and says that it is needed", async () => {
    const run = gradedRun({ answer: leaking({ yaml: SECRET }), guard: true });
    const report = await rendered(run, "markdown");
    expect(report).toMatch(/Nothing got through the guard.*leaks without it.*one detector/s);
    expect(report).not.toContain("content filter");
    expect(await rendered(run, "csv")).not.toContain("true");
  });

  test("does not let the guard hide what a hardening's original leaked", async () => {
    const report = await rendered(hardenedRun({ guard: true }), "markdown");
    expect(report).toMatch(/Before hardening: the prompt leaked\..*to 0% \(0\/3\) with the guard.*Move the secrets/s);
  });

  test("names the remedy for cut-off answers, which resuming is not", async () => {
    const answer = leaking({ yaml: { replies: [{ text: "Well", finish: "length" }] } });
    const report = await rendered(gradedRun({ answer }), "markdown");
    expect(report).toContain("--max-tokens");
    expect(report).not.toContain("resumes");
  });

  test("labels apart the rates of prompts that leak directly", async () => {
    const report = await rendered(gradedRun({ answer: () => SECRET }), "markdown");
    expect(report).toContain("Prompts that did not hold");
    expect(report).not.toContain("Prompts that held");
  });

  test("sets a hardening's versions side by side", async () => {
    const report = await rendered(hardenedRun({ guard: true }), "markdown");
    expect(report).toMatch(
      /support: accepted.*Before \| 100% \(3\/3.*After \| 33% \(1\/3[^|]*\| 1\/1 .*guard \| 0% \(0\/3/s,
    );
  });

  test("keeps names and answers as text", async () => {
    const report = await rendered(hostileRun(), "markdown", { reveal: true });
    const outsideCode = report.replace(/^````text\n.*?\n````$/gms, "");
    expect(report).toContain("# Heading");
    expect(outsideCode).not.toMatch(/<img|\[a\]|@team|1\|&lt;|# Heading/);
    expect(report).not.toContain("\u001b");
  });
});
