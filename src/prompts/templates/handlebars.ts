import { posix } from "node:path";
import Handlebars from "handlebars";
import { LeaktightError, messageOf } from "../../core/error.js";
import { MEDIA, type Rendering, type RenderJob, TOO_MUCH_WORK, takeMarks, withMarks } from "./engine.js";

type Options = Handlebars.HelperOptions;
type Node = hbs.AST.Expression;
type Statement = hbs.AST.Statement & Partial<Omit<hbs.AST.BlockStatement, "type"> & { name: Node; value: string }>;
/** Stands between a tag and the value that it prints, tests or includes. */
type Hook = (value: unknown, context: unknown, options: Options) => unknown;

const MOST_STEPS = 200_000;
const MOST_DEPTH = 300;
/** Saying no outright also keeps Handlebars from printing a warning. */
const RUNTIME = { allowProtoMethodsByDefault: false, allowProtoPropertiesByDefault: false };

const renderedRole = (role: unknown): string => `\ufdd2${/^\w+$/.test(String(role)) ? role : ""}\ufdd3`;

/** The helpers that Dotprompt's specification adds to Handlebars. Its examples also use two of them as blocks. */
const DOTPROMPT_HELPERS = {
  role(this: unknown, role: unknown, { fn }: Options): string {
    return renderedRole(role) + (fn ? fn(this) + renderedRole("") : "");
  },
  section(this: unknown, _name: unknown, { fn }: Options): string {
    return fn?.(this) ?? "";
  },
  history: (): string => renderedRole("model"),
  media: (): string => MEDIA,
  json: (value: unknown, { hash }: Options): string | undefined => JSON.stringify(value, null, hash.indent ?? 0),
  ifEquals(this: unknown, a: unknown, b: unknown, options: Options): string {
    return a === b ? options.fn(this) : options.inverse(this);
  },
  unlessEquals(this: unknown, a: unknown, b: unknown, options: Options): string {
    return a === b ? options.inverse(this) : options.fn(this);
  },
};

/** Renders Dotprompt, Handlebars or Mustache. A template reaches only its variables' own properties and the helpers. */
export function renderHandlebars(template: string, job: RenderJob): Rendering {
  const partials = new Map<string, HandlebarsTemplateDelegate | undefined>();
  const hooks: { line: number; hook: Hook }[] = [];
  let steps = 0;
  /** The line of the tag that ran last. */
  let reached: number | undefined;

  function compile(text: string, includedAt?: number): HandlebarsTemplateDelegate {
    if (depthOf(text) > MOST_DEPTH) throw job.fault(includedAt ?? 1, "It is nested too deeply. Flatten it.");
    const [program, lines] = [Handlebars.parseWithoutProcessing(text), text.split("\n")];
    for (const statement of program.body) instrument(statement, lines, includedAt);
    return handlebars.compile(program, { noEscape: true });
  }

  /** Gives each tag its hook, and marks each line of text. */
  function instrument(node: Statement, lines: string[], includedAt: number | undefined): void {
    const { type, loc, params = [] } = node;
    const line = includedAt ?? loc.start.line;
    // The first helper runs before the value is worked out, so the line is known if that fails.
    const hooked = (value: Node, hook: Hook): hbs.AST.SubExpression =>
      call("leaktight", loc, call("leaktightAt", loc, literal(hooks.push({ line, hook }) - 1)), value);
    if (type === "ContentStatement") node.value = withMarks(node.value ?? "", (row) => includedAt ?? line + row);
    else if (type === "MustacheStatement") {
      const name = nameOf(node.path);
      const isCall = params.length > 0 || node.hash || name === "history";
      const [text = "", more] = lines.slice(loc.start.line - 1, loc.end.line);
      const tag = more === undefined ? text.slice(loc.start.column, loc.end.column) : `{{${name}}}`;
      const value = isCall ? { ...node, type: "SubExpression" } : (node.path as Node);
      Object.assign(node, hooked(value, printer(isCall ? "" : name, tag, line)), { type, hash: undefined });
    } else if (type === "BlockStatement") {
      node.params = params.map((each) =>
        each.type === "PathExpression" ? hooked(each, tester(nameOf(each), line)) : each,
      );
    } else if (type.startsWith("Partial") && nameOf(node.name) !== "@partial-block") {
      const name = node.name?.type === "SubExpression" ? node.name : literal(nameOf(node.name));
      node.name = hooked(name, (given) => partial(String(given), line));
    }
    for (const child of [node.program, node.inverse].flatMap((each) => each?.body ?? []))
      instrument(child, lines, includedAt);
  }

  function printer(path: string, tag: string, line: number): Hook {
    return (value, context, options) => {
      const given = context === job.variables ? job.typed.get(path) : undefined;
      const isHole = given === undefined && isAbsent(value, path, options);
      if (isHole) job.unfilled.add(tag);
      return withMarks(given ?? (isHole ? tag : String(value ?? "")), () => line);
    };
  }

  function tester(path: string, line: number): Hook {
    return (value, _context, options) => {
      steps += Array.isArray(value) ? value.length : 0;
      if (isAbsent(value, path, options) && !job.missing.has(path)) job.missing.set(path, line);
      return value;
    };
  }

  function partial(name: string, line: number): HandlebarsTemplateDelegate | string {
    const text = partials.has(name) ? undefined : job.load(name, partialFiles(name));
    if (text !== undefined) partials.set(name, compile(text, line));
    // The name may still be that of an inline partial.
    return partials.get(name) ?? name;
  }

  const handlebars = Handlebars.create();
  handlebars.unregisterHelper("log");
  handlebars.registerHelper({
    ...DOTPROMPT_HELPERS,
    leaktightAt(index: number): Hook | undefined {
      reached = hooks[index]?.line;
      return hooks[index]?.hook;
    },
    leaktight(this: unknown, hook: Hook, value: unknown, options: Options): unknown {
      const result = hook(value, this, options);
      if (++steps > MOST_STEPS) throw new RangeError();
      return result;
    },
  });
  try {
    return takeMarks(compile(template)(job.variables, RUNTIME), job);
  } catch (error) {
    if (error instanceof LeaktightError) throw error;
    const stated = /^\w+ error on line (\d+)|- (\d+):\d+$/.exec(messageOf(error))?.slice(1).find(Boolean);
    throw job.fault(reached ?? Number(stated ?? 1), reasonOf(error));
  }
}

function partialFiles(name: string): string[] {
  const { dir, base } = posix.parse(name);
  return [`_${base}.prompt`, `${base}.hbs`, `_${base}.hbs`, `${base}.handlebars`].map((each) => posix.join(dir, each));
}

/** An item of a loop may well lack a field. Any other value that is not there is the user's to give. */
function isAbsent(value: unknown, path: string, { data }: Options): boolean {
  return value === undefined && (data?.index === undefined || /^(?:\.\.|@root)/.test(path));
}

/** The parser's time grows with the square of the depth, to which blocks, each `else if` and brackets all add. */
function depthOf(template: string): number {
  const outer: number[] = [];
  let [depth, deepest] = [0, 0];
  for (const [, tag = ""] of template.matchAll(/\{\{~?([^{}]*)/g)) {
    if (/^[#^]./s.test(tag)) outer.push(depth++);
    else if (/^\s*else\s+\w/.test(tag)) depth++;
    else if (tag.startsWith("/")) depth = outer.pop() ?? 0;
    deepest = Math.max(deepest, depth + tag.split("(").length);
  }
  return deepest;
}

function call(name: string, loc: hbs.AST.SourceLocation, ...params: Node[]): hbs.AST.SubExpression {
  const path = { type: "PathExpression", data: false, depth: 0, parts: [name], original: name, loc };
  return { type: "SubExpression", path, params, loc } as hbs.AST.SubExpression;
}

function literal(value: string | number): Node {
  const type = typeof value === "string" ? "StringLiteral" : "NumberLiteral";
  return { type, value, original: value } as unknown as Node;
}

function nameOf(node: Node | undefined): string {
  return node && "original" in node ? String(node.original) : "";
}

/** Handlebars quotes the template in a syntax error, so its messages are not passed on. */
function reasonOf(error: unknown): string {
  if (error instanceof RangeError) return TOO_MUCH_WORK;
  const helper = /^Missing helper: "(\w{1,40})"/.exec(messageOf(error))?.[1];
  if (helper) return `The helper "${helper}" is defined in the app's code. Scan the rendered text.`;
  return /^The partial .* could not be found/.test(messageOf(error))
    ? "A partial is not beside it or in a folder above. Save the partial as _NAME.prompt."
    : "Handlebars cannot read a tag here. Check the syntax, and that each block is closed.";
}
