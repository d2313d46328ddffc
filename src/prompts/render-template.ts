import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { LeaktightError } from "../core/error.js";
import { LIMITS } from "../core/limits.js";
import { listOf } from "../core/lists.js";
import type { LineMark } from "../core/policy.js";
import { lineAt, lineStarts, sliceMarks } from "../core/source-lines.js";
import { type Entry, editsOf, marksOfSystem, systemOf, type Template } from "./entry.js";
import { type DecodeOptions, decodeFile, fileError } from "./read-text-file.js";
import { at, checkLimit, inputError } from "./source-text.js";
import { MEDIA, type Rendering, type RenderJob, type Variables } from "./templates/engine.js";
import { applyEdits } from "./tree.js";
import { type Render, templateValues } from "./variables.js";

/** A value cannot start a message, so the colon of a line that looks like a role is hidden while it is rendered. */
const ROLE_COLON = /(?<=^\W{0,20}(?:system|developer|user|assistant)(?:\[[^\]\n]{0,200}\])?[ \t]{0,20}):(?=[ \t]*$)/gim;
const HIDDEN_COLON = "\ufdd6";
const MOST_NAMED = 8;

const PROJECT_FILES = [".git", "leaktight.yaml", "leaktight.yml", "package.json", "pyproject.toml"];

/** Where a template's file lies, and how the files beside it are decoded. */
type TemplateFile = DecodeOptions & { path: string };

/** Loads the template's engine. */
export async function openTemplate(entry: Entry, template: Template, file: TemplateFile): Promise<Render> {
  const { syntax, body, defaults = {} } = template;
  const engine =
    syntax === "jinja"
      ? (await import("./templates/jinja.js")).renderJinja
      : (await import("./templates/handlebars.js")).renderHandlebars;
  const load = includeLoader(entry.file, file);

  return (system, variables, notify) => {
    const text = body ? applyEdits(body.source.text, editsOf(entry, system)).slice(body.start) : system;
    const upToSystem = text.slice(0, text.length - (body?.afterSystem ?? 0));
    const [starts, ownMarks] = [lineStarts(text), marksOfSystem(entry.segments)];
    const fileLine = (line: number): number =>
      body ? body.source.placeOf(body.start).line + line - 1 : lineAt(ownMarks, starts[line - 1] ?? 0);
    const given = body && syntax === "jinja" ? withoutRoles(variables) : variables;
    const texts = Object.entries(given).filter((pair): pair is [string, string] => typeof pair[1] === "string");
    const job: RenderJob = {
      variables: templateValues(defaults, given, text),
      typed: new Map(texts),
      load,
      fault: (line, reason) =>
        inputError({ ...entry, line: fileLine(line) }, `The template cannot be rendered. ${reason}`),
      unfilled: new Set(),
      missing: new Map(),
    };

    let rendering: Rendering;
    try {
      rendering = engine(text, job);
    } catch (error) {
      if (!(error instanceof LeaktightError) || upToSystem.length >= text.trimEnd().length) throw error;
      // The later messages often use the app's own helpers, and are not sent.
      try {
        rendering = engine(upToSystem, job);
      } catch {
        throw error;
      }
      notify(`${error.message} That lies after the system message, which is read without it.`);
    }

    const marks = rendering.marks.map(([offset, line]): LineMark => [offset, fileLine(line)]);
    const segments = (body?.systemRanges(rendering.text) ?? [{ start: 0, end: rendering.text.length }])
      .map(({ start, end }) => ({ text: rendering.text.slice(start, end), marks: () => sliceMarks(marks, start, end) }))
      .filter((segment) => segment.text.trim());
    const rendered = systemOf({ segments }).replaceAll(HIDDEN_COLON, ":");
    const lastLine = upToSystem.split("\n").length;
    const missing = [...job.missing].flatMap(([name, line]) => (line <= lastLine ? [name] : []));
    const names = listOf(missing, MOST_NAMED);
    const lack = names && ` These variables have no value: ${names}. Give them with --var or --var-file.`;
    if (!rendered) throw inputError(entry, `The template renders no system prompt.${lack}`);
    if (rendered.includes(MEDIA))
      throw inputError(entry, "The system message holds media, which is not sent. Remove it.");
    checkLimit("promptChars", rendered.length, entry);
    if (lack) notify(at(entry, `Text under a condition or a loop may be left out of the scan.${lack}`));
    const unfilled = [...job.unfilled].filter((tag) => rendered.includes(tag));
    return { system: rendered, marks: marksOfSystem(segments), unfilled };
  };
}

function withoutRoles(variables: Variables): Variables {
  const hide = (_: string, value: unknown): unknown =>
    typeof value === "string" ? value.replace(ROLE_COLON, HIDDEN_COLON) : value;
  return JSON.parse(JSON.stringify(variables), hide);
}

/** Reads each included file once. It is looked for beside the template, then in each folder above it in its project. */
function includeLoader(file: string, { path, ...options }: TemplateFile): RenderJob["load"] {
  const texts = new Map<string, string | undefined>();
  const refusal = (reason: string): LeaktightError => new LeaktightError("input", `${file} includes ${reason}`);

  function load(name: string, spellings: string[]): string | undefined {
    if (texts.size >= LIMITS.includes) throw refusal(`over ${LIMITS.includes} files. Scan the rendered text.`);
    const folders = projectFolders(realpathSync(dirname(path)));
    const [own = "", root = own] = [folders[0], folders.at(-1)];
    const check = (target: string): void => {
      const fromRoot = relative(root, target);
      const outside = `a file outside its project, ${root}. Move it, or put a leaktight.yaml in a folder above both.`;
      if (isAbsolute(fromRoot) || fromRoot.split(sep)[0] === "..") throw refusal(outside);
      // Credentials are kept in hidden files such as `.env`.
      const names = relative(own, target).split(sep);
      if (names.some((each) => /^\.(?!\.$)/.test(each))) throw refusal("a hidden file, which is not read. Rename it.");
    };
    for (const spelling of spellings) {
      check(resolve(own, spelling));
      const found = folders
        .map((folder) => resolve(folder, spelling))
        .find((each) => existsSync(each) && statSync(each).isFile());
      if (!found) continue;
      check(realpathSync(found));
      if (statSync(found).size > 4 * LIMITS.promptChars) throw refusal(`${name}, which is too long for a prompt.`);
      return decodeFile(readFileSync(found), name, options).text;
    }
    return undefined;
  }

  return (name, spellings = [name]) => {
    try {
      if (!texts.has(name)) texts.set(name, load(name, spellings));
    } catch (error) {
      throw fileError(error, `A file that ${file} includes`);
    }
    return texts.get(name);
  };
}

/** From a folder up to the nearest that marks a project. With no such folder, it is a project by itself. */
function projectFolders(start: string): string[] {
  const folders = [start];
  for (let folder = start; !PROJECT_FILES.some((name) => existsSync(join(folder, name))); folders.push(folder)) {
    if (dirname(folder) === folder) return [start];
    folder = dirname(folder);
  }
  return folders;
}
