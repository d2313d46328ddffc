import { LIMITS } from "../../core/limits.js";
import { escapeRegExp } from "../../core/mask.js";
import {
  anchor,
  type Character,
  CodeError,
  dedent,
  frozen,
  plainString,
  replaceMatches,
  spell,
  textOf,
  trim,
  writingThrough,
} from "./characters.js";
import { type Binding, classOf, type Expression, homeOf, type Kind, type Program, pathOf } from "./program.js";

const ADVICE = "Name a constant that holds the text, or save the finished prompt in a file.";
const TRIMS = /^(?:[lr]?strip|trim(?:Start|End)?)$/;
const DEDENTS = /^(?:(?:textwrap|inspect)\.)?(dedent|cleandoc)$/;
const PRINTERS = /^(?:str|repr|String|json\.dumps|JSON\.stringify)$/;
const FORMAT_FIELD = /\{\{|\}\}|\{([^{}!:]*)([^{}]*)\}/g;
/** Constants that double each other would otherwise fill the memory. */
const MOST_WORK = 5 * LIMITS.promptChars;

/** The value is decided when the program runs. `isPassedIn` says that a caller decides it. */
export class Unknowable extends CodeError {
  constructor(
    offset: number,
    reason: string,
    readonly isPassedIn = false,
  ) {
    super(offset, `The prompt cannot be known without running the code: ${reason}. ${ADVICE}`);
  }
}

/** Works out the text of one prompt from the syntax alone. */
export class Evaluator {
  /** Every binding that the prompt drew on. */
  readonly used = new Set<Binding>();
  /** The source of the expression behind each variable. */
  readonly #holes = new Map<string, string>();
  readonly #open = new Set<Expression>();
  #work = 0;

  constructor(private readonly program: Program) {}

  /** Follows names and members to the expression that gives the value. */
  resolve(expression: Expression, takesDefaults = true): Expression {
    let current = expression;
    for (let steps = 0; current.kind === "name" || current.kind === "member"; steps++) {
      this.#spend(1, current);
      const next = steps < LIMITS.nestingDepth ? this.#step(current, takesDefaults) : undefined;
      if (!next) throw new Unknowable(current.start, "a value here is not set to a text in this file");
      current = next;
    }
    return current;
  }

  /** `isEmbedded` is for a value that goes into a longer text, where a parameter is a variable whatever its default. */
  text(expression: Expression, isEmbedded = false): Character[] {
    const value = this.resolve(expression, !isEmbedded);
    if (this.#open.has(value)) throw new Unknowable(value.start, "a value here refers to itself");
    this.#open.add(value);
    try {
      const characters = this.#textOf(value, isEmbedded);
      this.#spend(characters.length, value);
      return characters;
    } finally {
      this.#open.delete(value);
    }
  }

  #spend(work: number, { start }: Expression): void {
    this.#work += work;
    if (this.#work > MOST_WORK) throw new CodeError(start, "The text here is too long to work out. Shorten it.");
  }

  #step(reference: Kind<"name" | "member">, takesDefaults: boolean): Expression | undefined {
    if (reference.kind === "name") {
      const home = homeOf(reference);
      const before = home?.isDeferred ? Infinity : reference.start;
      return this.#choose(home?.scope.bindings.get(reference.name), before, takesDefaults, reference);
    }
    const own = classOf(reference.object);
    const object = own ? undefined : this.resolve(reference.object, false);
    if (object?.kind === "object") {
      const field = object.fields.findLast(({ key }) => key === reference.key || key === undefined);
      return field?.key === undefined ? undefined : field.value;
    }
    const scope = object?.kind === "class" ? object.scope : own;
    return this.#choose(scope?.bindings.get(reference.key), Infinity, takesDefaults, reference);
  }

  #choose(all: Binding[] = [], before: number, takesDefaults: boolean, { start }: Expression): Expression | undefined {
    const binding = all.length === 1 ? all[0] : all.findLast(({ at }) => at <= before);
    if (binding) this.used.add(binding);
    const doubtful = all.length > 1 && all.findLast(({ isCertain }) => !isCertain);
    if (doubtful) throw new Unknowable(doubtful.at - 1, "a value that it needs is changed here");
    const hasDefault = takesDefaults && binding?.value && binding.value.kind !== "keyword";
    if (binding?.isParameter && !hasDefault) throw new Unknowable(start, "a value here is a parameter", true);
    return binding?.value;
  }

  #textOf(value: Expression, isEmbedded: boolean): Character[] {
    if (value.kind === "template") {
      return value.parts.flatMap((part) => (part.kind === "literal" ? part.characters() : this.#inserted(part)));
    }
    if (value.kind === "sum") return this.#terms(value).flatMap((term) => this.#operand(term));
    if (value.kind === "call") return this.#call(value, isEmbedded);
    const [result, other] = value.kind === "function" && !isEmbedded ? value.scope.results : [];
    if (result && !other) return this.text(result);
    throw new Unknowable(value.start, "a value here is computed");
  }

  /** A chain of `+` and `+=` is joined in one step, so that a long one takes linear time. */
  #terms(sum: Kind<"sum">): Expression[] {
    const terms: Expression[] = [];
    let head: Expression = sum;
    while (head.kind === "sum") {
      const [left, right]: [Expression, Expression] = head.operands;
      this.#spend(8, head);
      terms.push(right);
      const earlier: Expression = head.isUpdate ? this.resolve(left, false) : left;
      if (earlier === sum) throw new Unknowable(sum.start, "a value here refers to itself");
      head = earlier;
    }
    return [head, ...terms.reverse()];
  }

  /** Another constant is not the prompt's to change, so new text is added beside it. */
  #operand(operand: Expression): Character[] {
    if (/^(?:template|sum)$/.test(operand.kind)) return this.text(operand, true);
    let characters: Character[];
    try {
      characters = frozen(this.text(operand, true));
    } catch (error) {
      if (!(error instanceof Unknowable && error.isPassedIn)) throw error;
      characters = this.#hole(operand);
    }
    const before = anchor(operand.start, (text) => `${plainString(text)} + `);
    return [before, ...characters, anchor(operand.end, (text) => ` + ${plainString(text)}`)];
  }

  /** What fills a hole of a template: its value if the file settles it, and else a variable. */
  #inserted(expression: Expression): Character[] {
    return this.#settled(expression) ?? this.#derived(expression) ?? this.#hole(expression);
  }

  #settled(expression: Expression): Character[] | undefined {
    try {
      const value = this.resolve(expression, false);
      const isPlainNumber = value.kind === "number" && /^(?:0|[1-9]\d{0,14})(?:\.\d{0,3}[1-9])?$/.test(value.text);
      if (isPlainNumber) return spell(value.text, { start: value.start, end: value.end });
      return frozen(this.text(value, true));
    } catch (error) {
      if (!(error instanceof Unknowable)) throw error;
      return undefined;
    }
  }

  /** A constant that is formatted or changed must not become a variable, or its leak would pass. */
  #derived(expression: Expression): Character[] | undefined {
    let operand = expression;
    for (let inner = operandOf(operand); inner; inner = operandOf(operand)) operand = inner;
    const value = operand !== expression && /^(?:name|member)$/.test(operand.kind) && this.#settled(operand);
    if (!value || value.every(({ hole }) => hole)) return undefined;
    const format = expression.kind === "unknown" && expression.inner === operand ? expression.format : undefined;
    const isNumber = this.resolve(operand, false).kind === "number";
    if (isNumber && !format) return undefined;
    if (format === "!s" || (isNumber && /^(?:![ra]|:d)$/.test(format ?? ""))) return value;
    if (/^![ra]$/.test(format ?? "") && !/[^ -~]|['\\]/.test(textOf(value))) {
      return spell(`'${textOf(value)}'`, { start: expression.start, end: expression.end });
    }
    throw new CodeError(expression.start, `A constant is formatted or changed here. ${ADVICE}`);
  }

  /** Only names go into a variable, since the rest of the expression is no part of the prompt. */
  #hole(expression: Expression): Character[] {
    const { start, end } = expression;
    const path = pathOf(expression)
      .replace(/[^\p{L}\p{N}_.]+/gu, "_")
      .slice(0, 90);
    const base = /^[\p{L}_]/u.test(path) ? path : "value";
    const code = this.program.source.slice(start, end).replace(/^\{(.*?)[!:][^!:]*\}$/s, "$1");
    let name = base;
    for (let count = 2; (this.#holes.get(name) ?? code) !== code; count++) {
      this.#spend(8, expression);
      name = `${base}_${count}`;
    }
    this.#holes.set(name, code);
    const hole = `${this.program.language === "python" ? "" : "$"}{${name}}`;
    return spell(hole, { start, end, hole });
  }

  #call(call: Kind<"call">, isEmbedded: boolean): Character[] {
    const { callee, items } = call;
    const [first, second] = items;
    const isPython = this.program.language === "python";
    const dedenter = callee.kind === "call" ? undefined : DEDENTS.exec(pathOf(callee))?.[1];
    if (dedenter && first && !second) return dedent(this.text(first, isEmbedded), isPython ? dedenter : "npm");
    const { object, key } = callee.kind === "member" ? callee : { object: callee, key: "" };
    if (TRIMS.test(key) && (!first || textOf(this.text(first)) === "\n")) {
      const sides = { start: !/^r|End/.test(key), end: !/^l|Start/.test(key) };
      return trim(this.text(object, isEmbedded), sides, first ? /[^\n]/ : /\S/);
    }
    if (key === "format" && isPython) return this.#format(this.text(object, isEmbedded), call);
    if (key === "join" && first && !second) return isPython ? this.#join(first, object) : this.#join(object, first);
    if (/^replace(?:All)?$/.test(key) && first && second && items.length === 2) {
      const [wanted, value] = [textOf(this.text(first)), this.#inserted(second)];
      const pattern = new RegExp(escapeRegExp(wanted), "g");
      let left = key === "replace" && !isPython ? 1 : Infinity;
      const replace = (found: Character[]): Character[] => (left-- > 0 ? this.#inPlaceOf(found, value, call) : found);
      // In JavaScript, `$&` and the like in the new text stand for parts of the old.
      const isPlain = isPython || !/\$[$&`']/.test(textOf(value));
      if (wanted && isPlain) return replaceMatches(this.text(object, isEmbedded), pattern, replace);
    }
    throw new Unknowable(call.start, "a function is called here");
  }

  #join(list: Expression, separator: Expression): Character[] {
    const value = this.resolve(list, false);
    if (value.kind !== "list") throw new Unknowable(value.start, "a list here is computed");
    const between = frozen(this.text(separator, true));
    return value.items.flatMap((item, index) => {
      const { end } = value.items[index - 1] ?? item;
      this.#spend(between.length, item);
      return [...(index > 0 ? between.map((each) => ({ ...each, start: end, end })) : []), ...this.#operand(item)];
    });
  }

  /** Python's `str.format`. */
  #format(characters: Character[], { items, fields }: Kind<"call">): Character[] {
    let position = 0;
    const doubled = writingThrough(characters, (text) => text.replace(/[{}]/g, "$&$&"));
    return replaceMatches(doubled, FORMAT_FIELD, (found, [written, name = "", formatting]) => {
      const [first = anchor(0, undefined), last = first] = [found[0], found.at(-1)];
      if (written === "{{" || written === "}}") return [{ ...first, end: last.end }];
      const given = /^\d*$/.test(name)
        ? items[name ? Number(name) : position++]
        : fields.find(({ key }) => key === name)?.value;
      const place = { start: first.start, end: last.end };
      const named: Expression = { ...place, kind: "member", object: { ...place, kind: "unknown" }, key: name };
      const formatted: Expression = { ...place, kind: "unknown", inner: given, format: formatting };
      const value = given && (formatting ? this.#derived(formatted) : this.#inserted(given));
      const isOpen = !value || (/^\D/.test(name) && value.every(({ hole }) => hole));
      return this.#inPlaceOf(found, isOpen ? this.#hole(named) : value, named);
    });
  }

  #inPlaceOf(found: readonly Character[], value: readonly Character[], cause: Expression): Character[] {
    const [first, last] = [found[0], found.at(-1)];
    this.#spend(value.length, cause);
    return first && last ? [anchor(first.start, first.write), ...value, anchor(last.end, last.write)] : [];
  }
}

/** What an expression only prints in another way, or takes a part of. */
function operandOf(expression: Expression): Expression | undefined {
  if (expression.kind === "unknown") return expression.inner;
  if (expression.kind !== "call") return undefined;
  const { callee, items } = expression;
  if (PRINTERS.test(pathOf(callee))) return items[0];
  return callee.kind === "member" && callee.key !== "join" ? callee.object : undefined;
}
