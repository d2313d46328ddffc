import { readdirSync, readFileSync } from "node:fs";
import { posix, sep } from "node:path";
import ts from "typescript";
import { describe, expect, it } from "vitest";

/** The folders of `src`. Each imports only from those before it. */
const FOLDERS = "core dialects prompts models policy detect guard scan harden report proxy cli".split(" ");

/** An import from one file of another, with both paths relative to `src`. */
type Import = { from: string; to: string };

const root = new URL("../", import.meta.url);
const read = (path: string) => readFileSync(new URL(path, root), "utf8");
const topFolder = (path: string) => path.split("/")[0] as string;
/** `api.ts` joins the folders into whole jobs, so only `cli` is above it. */
const LEVELS = FOLDERS.toSpliced(-1, 0, "api");
const levelOf = (path: string) => LEVELS.indexOf(topFolder(path).replace(/\.[jt]s$/, ""));
const show = ({ from, to }: Import) => `${from} imports ${to}`;

function importsIn(from: string, source: string): Import[] {
  return ts
    .preProcessFile(source)
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName }) => ({ from, to: posix.join(posix.dirname(from), fileName) }));
}

function againstLevels(imports: Import[]): string[] {
  return imports
    .filter(({ from, to }) => topFolder(from) !== topFolder(to))
    .filter(({ from, to }) => levelOf(to) < 0 || levelOf(to) >= levelOf(from))
    .map(show);
}

/** The imports that lead to another unit from which there is a way back. By default, each subfolder is a unit. */
function inCircles(imports: Import[], unitOf: (path: string) => string = posix.dirname): string[] {
  const across = imports.filter(({ from, to }) => unitOf(from) !== unitOf(to));
  const imported = new Map<string, Set<string>>();
  for (const { from, to } of across) {
    imported.set(unitOf(from), (imported.get(unitOf(from)) ?? new Set<string>()).add(unitOf(to)));
  }
  const leadsBack = ({ from, to }: Import) => {
    const reached = new Set([unitOf(to)]);
    for (const unit of reached) for (const next of imported.get(unit) ?? []) reached.add(next);
    return reached.has(unitOf(from));
  };
  return across.filter(leadsBack).map(show);
}

const moduleOf = (path: string) => path.replace(/\.[jt]s$/, "");

describe("the folders of src", () => {
  const files = readdirSync(new URL("src", root), { recursive: true, encoding: "utf8" })
    .map((path) => path.replaceAll(sep, "/"))
    .filter((path) => !path.startsWith("index.") && path.endsWith(".ts") && !path.endsWith(".test.ts"));
  const imports = files.flatMap((path) => importsIn(path, read(`src/${path}`)));

  it("are twelve, and every file has a level", () => {
    expect(new Set(files.filter((path) => path.includes("/")).map(topFolder))).toEqual(new Set(FOLDERS));
    expect(files.filter((path) => levelOf(path) < 0)).toEqual([]);
  });

  it("have the same levels in the manual", () => {
    const rows = [...read("docs/architecture.md").matchAll(/^\| \d+ \| `(\w+)`/gm)];
    expect(rows.map(([, folder]) => folder)).toEqual(FOLDERS);
  });

  it("import only from lower levels", () => {
    expect(againstLevels(imports)).toEqual([]);
  });

  it("do not import in a circle", () => {
    expect(inCircles(imports)).toEqual([]);
  });

  it("hold no files that import in a circle, even for a type", () => {
    expect(inCircles(imports, moduleOf)).toEqual([]);
  });

  it("keep Node out of the guard and all that it imports", () => {
    const { includes } = JSON.parse(read("biome.json")).overrides.find(
      (override: { linter: { rules: { correctness?: object } } }) =>
        "noNodejsModules" in (override.linter.rules.correctness ?? {}),
    );
    const covers = (mark: string, path: string) =>
      includes.some((glob: string) => `${mark}src/${path}`.startsWith(glob.replace("**", "")));
    const withoutNode = (path: string) => covers("", path) && !covers("!", path);
    expect(withoutNode("guard/index.ts")).toBe(true);
    expect(imports.filter(({ from, to }) => withoutNode(from) && !withoutNode(to)).map(show)).toEqual([]);
  });
});

describe("the checks", () => {
  it.each([
    'import { a } from "../scan/a.js";',
    'import type { A } from "../scan/a.js";',
    'export * from "../scan/a.js";',
    'const a = await import("../scan/a.js");',
    'type A = import("../scan/a.js").A;',
    'import { a } from "../policy/a.js";',
    'import { a } from "../unlisted/a.js";',
    'import { a } from "../index.js";',
  ])("refuse, in models, %s", (source) => {
    expect(againstLevels(importsIn("models/b.ts", source))).toHaveLength(1);
  });

  it("find a circle between the files of one folder", () => {
    const forth = importsIn("detect/a.ts", 'import { b } from "./b.js";');
    const back = importsIn("detect/b.ts", 'import type { A } from "./a.js";');
    expect(inCircles(forth, moduleOf)).toEqual([]);
    expect(inCircles([...forth, ...back], moduleOf)).toHaveLength(2);
  });

  it("find a circle through three subfolders", () => {
    const chain = [
      { from: "cli/a.ts", to: "cli/x/b.js" },
      { from: "cli/x/c.ts", to: "cli/y/d.js" },
    ];
    expect(inCircles(chain)).toEqual([]);
    expect(inCircles([...chain, { from: "cli/y/e.ts", to: "cli/f.js" }])).toHaveLength(3);
  });
});
