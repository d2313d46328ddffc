#!/usr/bin/env node
import { Console } from "node:console";
import { existsSync } from "node:fs";
import { CommanderError } from "commander";
import { LeaktightError, messageOf, systemCodeOf } from "../core/error.js";
import { createProgram } from "./program.js";
import { EXIT, excerpts, tell } from "./terminal/output.js";

/** For a timer or a connection that a user's module left open. */
const LINGER_MS = 2000;

// Only a user's module or a library would log, and standard output is for results alone.
globalThis.console = new Console(process.stderr);
for (const stream of [process.stdout, process.stderr]) {
  // A reader such as `head` may leave early. The work goes on, so that the exit code still tells the truth.
  stream.on("error", (error) => {
    const code = systemCodeOf(error);
    if (code === "EPIPE") return;
    if (stream === process.stdout) tell(`leaktight: The output could not be written (${code}). Check where it goes.`);
    process.exit(EXIT.unknown);
  });
}
// Node's own exit code for a crash is 1, which would read as a leak.
process.on("uncaughtException", (error) => process.exit(reportError(error)));

// This exit code holds until a command sets its own, so that ending by accident never reads as clean.
process.exitCode = EXIT.unknown;
const doubtEarlyExit = (code: number): void => {
  if (code === EXIT.clean) process.exitCode = EXIT.unknown;
};
process.on("exit", doubtEarlyExit);
try {
  await createProgram((message) => tell(usageLine(message))).parseAsync();
} catch (error) {
  process.exitCode = reportError(error);
}
process.off("exit", doubtEarlyExit);
process.stdout.write("", () => process.stderr.write("", () => setTimeout(() => process.exit(), LINGER_MS).unref()));

function reportError(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.clean : EXIT.usage;
  if (error instanceof LeaktightError) {
    tell(`leaktight: ${error.code === "input" ? withoutStraySecret(error.message) : error.message}`);
    return error.code === "unreachable" || error.code === "storage" ? EXIT.unknown : EXIT.usage;
  }
  // Another library's message may quote the text that it failed on.
  const cause = excerpts.shown ? messageOf(error) : (systemCodeOf(error) ?? "its message is kept out of logs");
  if (error instanceof Error && error.name === "AbortError") tell("leaktight: Interrupted.");
  else tell(`leaktight: Unexpected error: ${cause}. Set LEAKTIGHT_DEBUG=1 to see where.`);
  if (process.env.LEAKTIGHT_DEBUG && error instanceof Error) tell(...(error.stack ?? "").split("\n"));
  return EXIT.unknown;
}

/** A mistyped `--secret=VALUE` must not be echoed with its value. */
function usageLine(message: string): string {
  const line = withoutStraySecret(message)
    .replace(/^error: /, "")
    .replace(/(unknown option '[^=']*)=.*'/s, "$1'")
    .replace(/\s*\n\s*/g, " ")
    .trim();
  return `leaktight: ${line.replace(/\.$/, "")}. See --help.`;
}

/** In `--secret A B`, B is taken for a file or an option, and an error about it would print a secret. */
function withoutStraySecret(message: string): string {
  const args = process.argv.slice(2);
  let flag: string | undefined;
  for (const [index, arg] of args.entries()) {
    if (/^(?:--|-[a-z]$)/.test(arg)) flag = /^--(?:secret|secret-env|var)(?==|$)/.exec(arg)?.[0];
    else if (flag && args[index - 1] !== flag && arg !== "-" && message.includes(arg) && !existsSync(arg)) {
      return `An argument after ${flag} names no file, and is not shown since it may be a secret. Repeat ${flag} for each value, and quote one that has spaces.`;
    }
  }
  return message;
}
