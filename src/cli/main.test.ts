import { expect, it } from "vitest";
import { runCommand } from "../../test/command.js";
import { scratch } from "../../test/scratch.js";
import { OPTION_ROWS } from "../core/options.js";
import { createProgram } from "./program.js";

const SCAN = ["scan", "--dry-run", "-m", "compatible:m", "--base-url", "http://127.0.0.1:9/v1"];

it.each([
  [[...SCAN, "a.txt", "--secret", "ONE-1", "HERON-2"]],
  [[...SCAN, "a.txt", "--secret=ONE-1", "HERON*2"]],
  [[...SCAN, "a.txt", "--secret", "ONE-1", "-HERON"]],
  [["check", "--secret", "ONE-1", "HERON-2"]],
])("does not print a second value after --secret (%#)", async (args) => {
  const { code, stdout, stderr } = await runCommand(args, { cwd: scratch({ "a.txt": "Be brief." }) });
  expect([code, stderr]).toEqual([2, expect.stringContaining("Repeat --secret for each value")]);
  expect(stdout + stderr).not.toContain("HERON");
});

it("still names a missing file that stands before --secret", async () => {
  const { stderr } = await runCommand([...SCAN, "typo.txt", "--secret", "ONE-1"], { cwd: scratch() });
  expect(stderr).toContain("typo.txt does not exist");
});

it("lists the everyday commands and flags first, and gives each row's flag to the commands that it names", () => {
  const { commands } = createProgram(() => {});
  expect(commands.slice(0, 5).map((each) => each.name())).toEqual(["scan", "inspect", "harden", "check", "proxy"]);
  expect(commands[0].helpInformation()).toMatch(/standard input\n\nEveryday options:\n {2}-m, --model/);
  const given = commands.flatMap((each) => each.options.map((flag) => `${each.name()} ${flag.attributeName()}`));
  const named = OPTION_ROWS.flatMap(([name, row]) => row.commands.split(" ").map((command) => `${command} ${name}`));
  expect(new Set(given)).toEqual(new Set(named));
});

it.each([
  [["scan", "--rpm", "0"], "--rpm"],
  [["scan", "--max-asr", "10"], "--max-asr"],
  [["proxy", "--guard-timeout", "30000"], "--guard-timeout"],
  [["review", "run", "--size", "1.5"], "--size"],
])("names the flag of a bad value in %j", async (args, flag) => {
  const { code, stderr } = await runCommand(args, { cwd: scratch() });
  expect([code, stderr]).toEqual([2, expect.stringContaining(`Bad value for ${flag}: `)]);
});
