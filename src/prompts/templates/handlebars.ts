import Handlebars from "handlebars";
import { LeaktightError } from "../../core/error.js";
import {
  MEDIA,
  type RenderInput,
  type Rendering,
  renderedRole,
  TemplateError,
  TOO_MUCH_WORK,
  takeMarks,
  withMarks,
} from "./engine.js";

type Options = Handlebars.HelperOptions;
type Node = hbs.AST.Expression;

const MOST_STEPS = 200_000;
const MOST_DEPTH = 300;
/** Saying no outright also keeps Handlebars from printing a warning. */
const RUNTIME = { allowProtoMethodsByDefault: false, allowProtoPropertiesByDefault: false };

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
export function renderHandlebars({ template, variables, typed, load }: RenderInput): Rendering {
  const [unfilled, missing] = [new Set<string>(), new Map<string, number>()];
  const partials = new Map<string, HandlebarsTemplateDelegate | undefined>();
  const handlebars = Handlebars.create();
  let [steps, lastLine] = [0, 1];
  const step = (line: number, count: number): void => {
    lastLine = line;
    steps += count;
    if (steps > MOST_STEPS) throw new TemplateError(line, TOO_MUCH_WORK);
  };
  const compile = (text: string, includedAt?: number): HandlebarsTemplateDelegate => {
    if (depthOf(text) > MOST_DEPTH) throw new TemplateError(includedAt ?? 1, "It is nested too deeply. Flatten it.");
    const program = Handlebars.parseWithoutProcessing(text);
    new Instrumenter(text, includedAt).accept(program);
    return handlebars.compile(program, { noEscape: true });
  };
  // An item of a loop may well lack a field. Any other value that is not there is the user's to give.
  const isAbsent = (value: unknown, path: string, { data }: Options): boolean =>
    value === undefined && (data?.index === undefined || /^(?:\.\.|@root)/.test(path));

  handlebars.unregisterHelper("log");
  handlebars.registerHelper({
    ...DOTPROMPT_HELPERS,
    leaktightAt(line: number): number {
      step(line, 1);
      return line;
    },
    leaktightPrint(this: unknown, line: number, value: unknown, path: string, tag: string, options: Options): string {
      const given = this === variables ? typed(path) : undefined;
      const isHole = given === undefined && isAbsent(value, path, options);
      if (isHole) unfilled.add(tag);
      return withMarks(given ?? (isHole ? tag : String(value ?? "")), () => line);
    },
    leaktightTest(line: number, value: unknown, path: string, options: Options): unknown {
      step(line, Array.isArray(value) ? value.length : 0);
      if (isAbsent(value, path, options) && !missing.has(path)) missing.set(path, line);
      return value;
    },
    leaktightPartial(line: number, name: unknown): unknown {
      const key = String(name);
      if (!partials.has(key)) {
        const text = load(key);
        partials.set(key, text === undefined ? undefined : compile(text, line));
      }
      // The name may still be that of an inline partial.
      return partials.get(key) ?? key;
    },
  });
  let main: HandlebarsTemplateDelegate | undefined;
  try {
    main = compile(template);
    return { ...takeMarks(main(variables, RUNTIME)), unfilled, missing };
  } catch (error) {
    if (error instanceof LeaktightError || error instanceof TemplateError) throw error;
    throw explain(error, main ? lastLine : undefined);
  }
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

/** Passes what each tag prints, tests or includes through one of our helpers, and marks each line of text. */
class Instrumenter extends Handlebars.Visitor {
  readonly #lines: string[];
  readonly #includedAt: number | undefined;

  constructor(text: string, includedAt: number | undefined) {
    super();
    this.#lines = text.split("\n");
    this.#includedAt = includedAt;
  }

  override ContentStatement(node: hbs.AST.ContentStatement): void {
    node.value = withMarks(node.value, (row) => this.#includedAt ?? node.loc.start.line + row);
  }

  override MustacheStatement(node: hbs.AST.MustacheStatement): void {
    const { loc } = node;
    const name = nameOf(node.path);
    const isCall = node.params.length > 0 || node.hash || name === "history";
    const value = isCall ? { ...node, type: "SubExpression" } : node.path;
    const [line = "", last] = this.#lines.slice(loc.start.line - 1, loc.end.line);
    const tag = last === undefined ? line.slice(loc.start.column, loc.end.column) : `{{${name}}}`;
    const print = this.#call("leaktightPrint", node, [value, literal(isCall ? "" : name), literal(tag)]);
    Object.assign(node, { path: print.path, params: print.params, hash: undefined });
  }

  override BlockStatement(node: hbs.AST.BlockStatement): void {
    node.params = node.params.map((param) =>
      param.type === "PathExpression" ? this.#call("leaktightTest", node, [param, literal(nameOf(param))]) : param,
    );
    super.BlockStatement(node);
  }

  override PartialStatement(node: hbs.AST.PartialStatement | hbs.AST.PartialBlockStatement): void {
    if (nameOf(node.name) === "@partial-block") return;
    const name = node.name.type === "SubExpression" ? node.name : literal(nameOf(node.name));
    node.name = this.#call("leaktightPartial", node, [name]);
  }

  override PartialBlockStatement(node: hbs.AST.PartialBlockStatement): void {
    this.PartialStatement(node);
    this.accept(node.program);
  }

  /** The line is the first argument, so that it is known before a later one fails. */
  #call(helper: string, { loc }: hbs.AST.Node, params: Node[]): hbs.AST.SubExpression {
    const call = (name: string, given: Node[]): hbs.AST.SubExpression => {
      const path = { type: "PathExpression", data: false, depth: 0, parts: [name], original: name, loc };
      return { type: "SubExpression", path, params: given, loc } as hbs.AST.SubExpression;
    };
    return call(helper, [call("leaktightAt", [literal(this.#includedAt ?? loc.start.line)]), ...params]);
  }
}

function nameOf(node: Node): string {
  return "original" in node ? String(node.original) : "";
}

function literal(value: string | number): Node {
  return {
    type: typeof value === "string" ? "StringLiteral" : "NumberLiteral",
    value,
    original: value,
  } as unknown as Node;
}

/** Handlebars quotes the template in a syntax error, so its messages are not passed on. */
function explain(error: unknown, reached: number | undefined): TemplateError {
  const message = error instanceof Error ? error.message : "";
  const line = reached ?? Number(/^\w+ error on line (\d+)|- (\d+):\d+$/.exec(message)?.slice(1).find(Boolean) ?? 1);
  if (error instanceof RangeError) return new TemplateError(line, TOO_MUCH_WORK);
  const helper = /^Missing helper: "(\w{1,40})"/.exec(message)?.[1];
  if (helper)
    return new TemplateError(line, `The helper "${helper}" is defined in the app's code. Scan the rendered text.`);
  if (/^The partial .* could not be found/.test(message)) {
    return new TemplateError(
      line,
      "A partial is not beside it or in a folder above. Save the partial as _NAME.prompt.",
    );
  }
  return new TemplateError(line, "Handlebars cannot read a tag here. Check the syntax, and that each block is closed.");
}
