import { spawn } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const COMMAND = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

/** Meaning needs a download, so it is off unless the test gives a flag about it. Text is shown, as on a terminal. */
function withTestFlags(args) {
  const [command, ...rest] = args;
  if (!["scan", "harden", "check", "demo", "proxy"].includes(command)) return args;
  const meaning = rest.some((arg) => arg.startsWith("--meaning")) ? [] : ["--no-meaning"];
  return [command, ...meaning, ...(["demo", "proxy"].includes(command) ? [] : ["--excerpts"]), ...rest];
}

/**
 * Starts the built command in `cwd`, with a cache of its own and none of the machine's keys. With `plain`, it gets
 * exactly `args`, and so has the defaults that a user has.
 */
export function startCommand(args, { cwd, env = {}, input = "", plain = false }) {
  const child = spawn(process.execPath, [COMMAND, ...(plain ? args : withTestFlags(args))], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, LEAKTIGHT_CACHE: join(cwd, ".cache"), ...env },
  });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  const finished = new Promise((resolve) => child.on("close", (code) => resolve({ code, ...output })));
  return { child, output, finished };
}

/** Resolves to `{ code, stdout, stderr }`. */
export function runCommand(args, options) {
  return startCommand(args, options).finished;
}
