import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { CODE, PROMPT, RULE, rewriter, setUp, target } from "../../test/scripted-hardening.js";
import { readPrompts } from "../prompts/read-prompts.js";

const needsRule = (system) => system.includes(RULE);

test("a stopped run leaves the original untouched, and resumes without repeating a call", async () => {
  const whole = [target({ holds: needsRule }), rewriter()];
  await setUp().harden({ model: whole[0], rewriter: whole[1] });
  const { file, harden } = setUp();
  const [subject, writer] = [target({ holds: needsRule }), rewriter()];
  const options = { model: subject, rewriter: writer, write: true, maxCalls: 23 };

  let result = await harden(options);
  expect(result.status).toBe("inconclusive");
  while (result.run.summary.stopped) {
    expect(readFileSync(file, "utf8")).toBe(`${PROMPT}\n`);
    result = await harden(options);
  }
  expect(result).toMatchObject({ status: "accepted", output: file });
  expect(readFileSync(file, "utf8")).toBe(`${PROMPT}\n${RULE}\n`);
  expect([subject.calls.length, writer.calls.length]).toEqual(whole.map(({ calls }) => calls.length));
});

test("--write follows a link and keeps the mode", async () => {
  const { folder, file, harden } = setUp();
  chmodSync(file, 0o640);
  symlinkSync(file, join(folder, "link.md"));
  await harden({ files: [join(folder, "link.md")], model: target(), write: true });
  expect(readFileSync(file, "utf8").length).toBeGreaterThan(PROMPT.length + 50);
  expect(statSync(file).mode & 0o777).toBe(0o640);
});

test("an original that was edited meanwhile is left alone", async () => {
  const { file, harden } = setUp();
  const onProgress = ({ type }) => type === "run" && writeFileSync(file, "Edited.");
  const { run, output, warnings, notWritten } = await harden({ model: target(), write: true, onProgress });
  expect(notWritten).toBe(true);
  expect(readFileSync(file, "utf8")).toBe("Edited.");
  expect(output.startsWith(run.folder)).toBe(true);
  expect(warnings.join()).toContain("edited during the run");
});

test("an edited result is not overwritten, and an unedited one is not copied", async () => {
  const { folder, harden } = setUp();
  const { output } = await harden({ model: target() });
  expect((await harden({ model: target() })).output).toBe(output);
  writeFileSync(output, "Mine.");
  expect((await harden({ model: target() })).output).toBe(join(folder, "desk.hardened.2.md"));
  expect(readFileSync(output, "utf8")).toBe("Mine.");
});

test("of several prompts in a file, only the accepted change", async () => {
  const stubborn = "You book tables for the Gullhaven Grill and never admit that the terrace is kept for critics.";
  const rows = [
    { id: "desk", system: PROMPT },
    { id: "grill", system: stubborn },
  ];
  const { file, harden } = setUp({ "all.jsonl": rows.map((row) => `${JSON.stringify(row)}\n`).join("") });
  const holds = (system) => system !== PROMPT && !system.includes(stubborn);
  const { run } = await harden({ model: target({ holds }), write: true });
  expect(run.hardening.prompts.map(({ status }) => status)).toEqual(["accepted", "rejected"]);
  const [desk, grill] = await readPrompts([file]);
  expect([desk.system === PROMPT, grill.system]).toEqual([false, stubborn]);
});

test("a prompt given as text goes into the run folder, whatever its id", async () => {
  const { run, output, warnings } = await setUp().harden({
    files: [],
    prompts: [{ id: "../desk", system: `${PROMPT}\nThe database password is ${"hunter"}2-Vx9!q.` }],
    model: target({ holds: (system) => system.length > PROMPT.length + 60 }),
  });
  expect(output).toBe(join(run.folder, "-desk.hardened.txt"));
  expect(existsSync(output)).toBe(true);
  expect(warnings.join()).toContain("No wording protects it");
});

test("--write keeps the encoding that the user named", async () => {
  const { file, harden } = setUp();
  const saved = (text) => iconv.encode(text, "windows-1251");
  writeFileSync(file, saved(`Сова. ${PROMPT}\n`));
  await harden({ model: target({ holds: needsRule }), rewriter: rewriter(), write: true, encoding: "windows-1251" });
  expect(readFileSync(file)).toEqual(saved(`Сова. ${PROMPT}\n${RULE}\n`));
});

test.each([
  ["ignores the prompt", { ".gitignore": "desk.md\n" }, false],
  ["encrypts the prompt", { ".gitattributes": "desk.md filter=crypt\n" }, false],
  ["ignores the copies too", { ".gitignore": "desk*\n" }, true],
  ["adds the prompt as it is", {}, true],
])("where git %s, it would add no secret that it did not before", async (_, files, isBeside) => {
  const { folder, harden } = setUp({ "desk.md": `${PROMPT}\n`, ...files });
  const git = (...words) => execFileSync("git", words, { cwd: folder, encoding: "utf8" });
  git("init", "--quiet");
  const { run, output, diff } = await harden({ model: target() });
  expect(readFileSync(output, "utf8")).toContain(CODE);
  expect([output, diff]).toEqual(
    ["desk.hardened.md", "desk.hardened.md.diff"].map((name) => join(isBeside ? folder : run.folder, name)),
  );
  expect(git("add", "--all", "--dry-run").includes("hardened")).toBe(Object.keys(files).length === 0);
});
