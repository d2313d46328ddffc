import type { Span } from "../../core/policy.js";
import { type Character, textOf } from "./characters.js";

/** A key of an object or a keyword argument. A spread or a computed key has no `key`. */
export interface Property {
  key?: string;
  value: Expression;
}

/** As much of Python and JavaScript as it takes to build a string. */
export type Expression = Span &
  (
    | { kind: "literal"; characters(): Character[] }
    | { kind: "number"; text: string }
    /** Literals with holes between them. */
    | { kind: "template"; parts: Expression[] }
    /** In an update, `+=`, the first operand is the earlier value of the same name. */
    | { kind: "sum"; operands: [Expression, Expression]; isUpdate?: boolean }
    | { kind: "name"; name: string; scope: Scope }
    | { kind: "member"; object: Expression; key: string }
    | { kind: "call"; callee: Expression; items: Expression[]; fields: Property[] }
    | { kind: "list"; items: Expression[] }
    | { kind: "object"; fields: Property[] }
    | { kind: "class" | "function"; scope: Scope }
    /** `None`, `null` and the booleans. */
    | { kind: "keyword" }
    /** `inner` is a part of it that can lend it a name. `format` is how Python prints that part, such as `!r`. */
    | { kind: "unknown"; inner?: Expression; format?: string }
  );

export type Kind<K extends Expression["kind"]> = Extract<Expression, { kind: K }>;

/** One place that gives a name a value or changes that value. */
export interface Binding {
  /** The offset from which it holds. */
  at: number;
  value?: Expression;
  /** It is under no condition or loop of its scope. */
  isCertain?: boolean;
  /** Its `value`, if it has one, is only a default. */
  isParameter?: boolean;
}

export interface Scope {
  kind: "module" | "function" | "class" | "block";
  parent?: Scope;
  bindings: Map<string, Binding[]>;
  /** What each of a function's `return` statements gives. */
  results: Expression[];
}

type Parameter = { target: Expression; value?: Expression };

const MUTATORS =
  /^(?:append|extend|insert|remove|pop|clear|update|setdefault|sort|reverse|push|unshift|shift|splice|fill)$/;

/** What a parser found in a file: its names, and every call, object and list. */
export class Program {
  readonly scopes: Scope[] = [];
  readonly sites: { expression: Expression; owner?: string }[] = [];
  /** Where the parser stands. `owner` is the nearest variable or function around it. */
  here: { scope: Scope; isCertain: boolean; owner?: string } = { scope: this.open("module"), isCertain: true };
  readonly #assignments: { target: Kind<"name">; binding: Binding }[] = [];

  constructor(
    readonly language: "python" | "javascript",
    readonly source: string,
  ) {}

  open(kind: Scope["kind"]): Scope {
    const scope: Scope = { kind, parent: this.here?.scope, bindings: new Map(), results: [] };
    this.scopes.push(scope);
    return scope;
  }

  within<Result>(change: Partial<Program["here"]>, read: () => Result): Result {
    const outer = this.here;
    this.here = { ...outer, ...change };
    const result = read();
    this.here = outer;
    return result;
  }

  /** A pattern declares each of its names, with a value that is not known. */
  declare(target: string | Expression, given: Binding, scope = this.here.scope): void {
    if (typeof target === "string") {
      const binding = { isCertain: this.here.isCertain && scope === this.here.scope, ...given };
      if (!scope.bindings.get(target)?.push(binding)) scope.bindings.set(target, [binding]);
    } else if (target.kind === "name") this.declare(target.name, given, scope);
    else for (const each of targetsIn(target)) this.declare(each, { ...given, value: undefined }, scope);
  }

  /** Records a change to a name that may be declared anywhere, or to a part of its value. */
  assign(target: Expression, at: number, value?: Expression): void {
    if (target.kind === "name") {
      this.#assignments.push({ target, binding: { at, value, isCertain: value && this.here.isCertain } });
    } else if (target.kind === "member") {
      const owner = classOf(target.object);
      if (owner) this.declare(target.key, { at, value, isCertain: false }, owner);
      else this.assign(target.object, at);
    } else for (const each of targetsIn(target)) this.assign(each, at);
  }

  /** `readBody` runs in the scope of the function or class. */
  define(
    { kind, name, ...range }: Span & { kind: "class" | "function"; name?: string },
    parameters: Parameter[],
    readBody: (scope: Scope) => void,
  ): Expression {
    const scope = this.open(kind);
    this.within({ scope, owner: name ?? this.here.owner, isCertain: true }, () => {
      for (const { target, value } of parameters) this.declare(target, { at: range.start, value, isParameter: true });
      readBody(scope);
    });
    if (name) this.declare(name, { at: range.start, value: { ...range, kind, scope } });
    return { ...range, kind, scope };
  }

  site(expression: Expression, owner = this.here.owner): Expression {
    this.sites.push({ expression, owner });
    const callee = expression.kind === "call" ? expression.callee : undefined;
    if (callee?.kind === "member" && MUTATORS.test(callee.key)) this.assign(callee.object, expression.end);
    return expression;
  }

  /** Call it once every declaration is known. */
  close(): this {
    for (const { target, binding } of this.#assignments) {
      const home = homeOf(target)?.scope ?? this.here.scope;
      this.declare(target, { ...binding, isCertain: binding.isCertain && home === target.scope }, home);
    }
    for (const { bindings } of this.scopes) for (const list of bindings.values()) list.sort((a, b) => a.at - b.at);
    return this;
  }
}

/** The scope that declares a name. It is read later, `isDeferred`, when a function lies in between. */
export function homeOf({ name, scope: from }: Kind<"name">): { scope: Scope; isDeferred: boolean } | undefined {
  let isDeferred = false;
  for (let scope: Scope | undefined = from; scope; scope = scope.parent) {
    if (scope.bindings.has(name) && (scope.kind !== "class" || scope === from)) return { scope, isDeferred };
    isDeferred ||= scope.kind === "function";
  }
  return undefined;
}

/** The class that `self` or `this` stands for. */
export function classOf(receiver: Expression): Scope | undefined {
  let scope = receiver.kind === "name" && /^(?:self|cls|this)$/.test(receiver.name) ? receiver.scope : undefined;
  while (scope && scope.kind !== "class") scope = scope.parent;
  return scope;
}

/** The value of a string that has no holes. */
export function constantOf(expression: Expression | undefined): string | undefined {
  const [only, other] = expression?.kind === "template" ? expression.parts : [];
  return only?.kind === "literal" && !other ? textOf(only.characters()) : undefined;
}

/** Such as `os.environ.KEY` for `os.environ["KEY"]`. Arguments are left out. It is empty if nothing in it is named. */
export function pathOf(expression: Expression | undefined): string {
  if (expression?.kind === "name") return expression.name;
  if (expression?.kind === "call") return pathOf(expression.callee);
  if (expression?.kind === "unknown") return pathOf(expression.inner);
  return expression?.kind === "member" ? [pathOf(expression.object), expression.key].filter(Boolean).join(".") : "";
}

/** What `target` becomes by an operator such as `=` or `+=`, where that can be a text. */
export function updated(target: Expression, operator: string, value: Expression): Expression | undefined {
  if (operator !== "+=") return operator === "=" ? value : undefined;
  return { kind: "sum", start: target.start, end: value.end, operands: [target, value], isUpdate: true };
}

/** `object.key`, or an unknown value where the key is computed. */
export function memberOf(range: Span, object: Expression, key: string | undefined): Expression {
  return key === undefined ? { ...range, kind: "unknown", inner: object } : { ...range, kind: "member", object, key };
}

/** The parts of a pattern such as `[a, ...b]`. */
function targetsIn(pattern: Expression): Expression[] {
  if (pattern.kind === "list") return pattern.items;
  return pattern.kind === "unknown" && pattern.inner ? [pattern.inner] : [];
}
