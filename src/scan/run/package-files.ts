import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** The path of a file that ships in the package. */
export function packagePath(relativePath: string): string {
  return fileURLToPath(new URL(`../../../${relativePath}`, import.meta.url));
}

export function packageVersion(): string {
  return (JSON.parse(readFileSync(packagePath("package.json"), "utf8")) as { version: string }).version;
}
