import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Whether git would add a copy that lies beside a file, although it would not add the file's own text. */
export function exposesCopy(file: string, copy: string): boolean {
  const cwd = realpathSync(dirname(file));
  if (!isInRepository(cwd)) return false;
  const git = (...words: string[]) => spawnSync("git", words, { cwd, encoding: "utf8" });
  if (git("check-ignore", "--quiet", "--", `./${basename(copy)}`).status === 0) return false;
  // A filter may encrypt the file, and the tags other than these two mean that git passes over its changes.
  const listed = git("ls-files", "-vco", "--exclude-standard", "--", `:(literal,attr:!filter)${basename(file)}`);
  return lstatSync(file).isSymbolicLink() || !/^[H?] /.test(listed.stdout ?? "");
}

/** It does not ask git, which may be missing where a repository is mounted. */
function isInRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}
