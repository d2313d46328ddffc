import type { Span } from "../../core/evidence.js";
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
    | { kind: "class"; scope: Scope }
    /** `results` holds what each of its `return` statements gives. */
    | { kind: "function"; results: Expression[] }
    /** `None`, `null` and the booleans. */
    | { kind: "keyword" }
    /** `inner` is a part of it that can lend it a name. `format` is how Python prints that part, such as `!r`. */
    | { kind: "unknown"; inner?: Expression; format?: string }
  );

export type Kind<K extends Expression["kind"]> = Extract<Expression, { kind: K }>;

/** One place that gives a name a value or changes that value. */
export interface Binding {
  name: string;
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
  results: Expression[];
}

/** Where a parser stands. `owner` is the nearest variable or function around it. */
export interface Surroundings {
  scope: Scope;
  owner?: string;
  /** The node is a statement of its scope's own body. */
  isCertain?: boolean;
}

const RECEIVERS = ["self", "cls", "this"];
const MUTATORS =
  /^(?:append|extend|insert|remove|pop|clear|update|setdefault|sort|reverse|push|unshift|shift|splice|fill)$/;

/** What a parser found in a file: its names, and every call, object and list. */
export class Program {
  readonly language: "python" | "javascript";
  readonly scopes: Scope[] = [];
  /** `owner` is the nearest variable or function around the expression. */
  readonly sites: { expression: Expression; owner?: string }[] = [];
  readonly #assignments: { scope: Scope; binding: Binding }[] = [];

  constructor(language: Program["language"]) {
    this.language = language;
  }

  open(kind: Scope["kind"], parent?: Scope): Scope {
    const scope: Scope = { kind, parent, bindings: new Map(), results: [] };
    this.scopes.push(scope);
    return scope;
  }

  declare(scope: Scope, binding: Binding): void {
    const bindings = scope.bindings.get(binding.name);
    if (bindings) bindings.push(binding);
    else scope.bindings.set(binding.name, [binding]);
  }

  /** Records a change to a name that may be declared anywhere, or to a part of its value. */
  assign(target: Expression, change: Omit<Binding, "name">): void {
    if (target.kind === "name") {
      this.#assignments.push({ scope: target.scope, binding: { ...change, name: target.name } });
    } else if (target.kind === "member") {
      const owner = classOf(target.object);
      if (owner) this.declare(owner, { ...change, name: target.key, isCertain: false });
      else this.assign(target.object, { at: change.at });
    } else for (const each of targetsIn(target)) if (each !== target) this.assign(each, { at: change.at });
  }

  site(expression: Expression, owner: string | undefined): Expression {
    this.sites.push({ expression, owner });
    if (expression.kind === "call" && expression.callee.kind === "member" && MUTATORS.test(expression.callee.key)) {
      this.assign(expression.callee.object, { at: expression.end });
    }
    return expression;
  }

  /** Call it once every declaration is known. */
  close(): this {
    for (const { scope, binding } of this.#assignments) {
      const home = homeOf(binding.name, scope)?.scope ?? this.scopes[0] ?? scope;
      this.declare(home, { ...binding, isCertain: binding.isCertain && home === scope });
    }
    for (const { bindings } of this.scopes) for (const list of bindings.values()) list.sort((a, b) => a.at - b.at);
    return this;
  }
}

/** The scope that declares a name. It is read later, `isDeferred`, when a function lies in between. */
export function homeOf(name: string, from: Scope): { scope: Scope; isDeferred: boolean } | undefined {
  let isDeferred = false;
  for (let scope: Scope | undefined = from; scope; scope = scope.parent) {
    if (scope.bindings.has(name) && (scope.kind !== "class" || scope === from)) return { scope, isDeferred };
    isDeferred ||= scope.kind === "function";
  }
  return undefined;
}

/** The class that `self` or `this` stands for. */
export function classOf(receiver: Expression): Scope | undefined {
  if (receiver.kind !== "name" || !RECEIVERS.includes(receiver.name)) return undefined;
  let scope: Scope | undefined = receiver.scope;
  while (scope && scope.kind !== "class") scope = scope.parent;
  return scope;
}

/** The value of a string that has no holes. */
export function constantOf(expression: Expression | undefined): string | undefined {
  if (expression?.kind === "template" && expression.parts.length === 1) return constantOf(expression.parts[0]);
  return expression?.kind === "literal" ? textOf(expression.characters()) : undefined;
}

/** Such as `os.environ.KEY` for `os.environ["KEY"]`. Arguments are left out. */
export function pathOf(expression: Expression): string | undefined {
  if (expression.kind === "name") return expression.name;
  if (expression.kind === "call") return pathOf(expression.callee);
  if (expression.kind === "unknown") return expression.inner && pathOf(expression.inner);
  if (expression.kind !== "member") return undefined;
  return [pathOf(expression.object), expression.key].filter(Boolean).join(".");
}

/** The value of `target += value`. */
export function appended(target: Expression, value: Expression): Expression {
  return { kind: "sum", start: target.start, end: value.end, operands: [target, value], isUpdate: true };
}

/** `object.key`, or an unknown value where the key is computed. */
export function memberOf(range: Span, object: Expression, key: string | undefined): Expression {
  return key === undefined ? { ...range, kind: "unknown", inner: object } : { ...range, kind: "member", object, key };
}

/** The names and members that an assignment to a pattern such as `[a, { b }]` sets. */
export function targetsIn(pattern: Expression): Expression[] {
  if (pattern.kind === "list") return pattern.items.flatMap(targetsIn);
  if (pattern.kind === "object") return pattern.fields.flatMap(({ value }) => targetsIn(value));
  return pattern.kind === "unknown" && pattern.inner ? targetsIn(pattern.inner) : [pattern];
}
