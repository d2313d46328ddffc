import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/python";
import { CodeError, pythonCharacters } from "./characters.js";
import {
  appended,
  constantOf,
  type Expression,
  memberOf,
  Program,
  type Property,
  type Scope,
  type Surroundings,
} from "./program.js";

const OPENING = /[a-z]*(?:"""|'''|"|')/iy;
const PUNCTUATION = /^(?:Comment|[()[\]{}])$/;
const PROMPT_DECORATOR = /\.(system_prompt|instructions)\b/;

const STRING = ['"""', "'''", '"', "'"].map((quote) => String.raw`${quote}(?:\\.|[^\\])*?(?:${quote}|$)`).join("|");
const TOKEN = new RegExp(
  String.raw`#[^\n]*|${STRING}|(?<=\w)\(\)|[()[\]{},:\n]|async[ \t]+with\b|[\p{L}\p{N}_]+`,
  "gsu",
);

export function parsePython(source: string): Program {
  const tree = parser.parse(respell(source));
  tree.iterate({
    enter({ type, from }) {
      if (type.isError) throw new CodeError(from, "This cannot be parsed as Python. Check the syntax.");
    },
  });
  const reader = new PythonReader(source);
  reader.readBody(tree.topNode, { scope: reader.program.open("module") });
  return reader.program.close();
}

class PythonReader {
  readonly program = new Program("python");
  readonly #source: string;
  /** The names that each function declares `global` or `nonlocal`. */
  readonly #outer = new Map<Scope, string[]>();

  constructor(source: string) {
    this.#source = source;
  }

  readBody(body: SyntaxNode, context: Surroundings): void {
    for (const statement of childrenOf(body)) this.#read(statement, { ...context, isCertain: true });
  }

  #read(node: SyntaxNode | undefined, outer: Surroundings): Expression {
    if (!node) return { kind: "unknown", start: 0, end: 0 };
    const context = { ...outer, isCertain: false };
    const range = { start: node.from, end: node.to };
    const children = childrenOf(node);
    const read = (child: SyntaxNode | undefined): Expression => this.#read(child, context);
    const [first, second, third] = children;
    switch (node.name) {
      case "String":
      case "FormatString":
        return this.#string(node, context);
      case "ContinuedString": {
        const strings = children.map(read);
        if (strings.some(({ kind }) => kind !== "template")) break;
        return { ...range, kind: "template", parts: strings.flatMap((each) => ("parts" in each ? each.parts : [])) };
      }
      case "Number":
        return { ...range, kind: "number", text: this.#text(node) };
      case "None":
      case "Boolean":
        return { ...range, kind: "keyword" };
      case "VariableName":
        return { ...range, kind: "name", name: this.#text(node), scope: context.scope };
      case "ParenthesizedExpression":
        return read(first);
      case "MemberExpression":
        return memberOf(range, read(first), third ? this.#text(third) : constantOf(read(second && onlyChild(second))));
      case "BinaryExpression": {
        const operands: [Expression, Expression] = [read(first), read(children.at(-1))];
        if (this.#text(second) === "as") this.#bind(operands[1], context, node.to);
        if (this.#text(second) === "+") return { ...range, kind: "sum", operands };
        return { ...range, kind: "unknown", inner: operands[0] };
      }
      case "CallExpression": {
        const callee = read(first);
        return this.program.site({ ...range, kind: "call", callee, ...this.#items(second, context) }, context.owner);
      }
      case "ArrayExpression":
      case "TupleExpression":
        return this.program.site({ ...range, kind: "list", items: this.#items(node, context).items }, context.owner);
      case "DictionaryExpression":
        return this.program.site(
          { ...range, kind: "object", fields: this.#items(node, context).fields },
          context.owner,
        );
      case "FunctionDefinition":
      case "ClassDefinition":
      case "LambdaExpression":
        return this.#definition(node, outer);
      case "DecoratedStatement": {
        const value = this.#read(children.at(-1), outer);
        const key = PROMPT_DECORATOR.exec(this.#text(first))?.[1];
        const owner = this.#text(children.at(-1)?.getChild("VariableName"));
        return key ? this.program.site({ ...range, kind: "object", fields: [{ key, value }] }, owner) : value;
      }
      case "AssignStatement":
      case "NamedExpression":
      case "UpdateStatement":
        this.#assignment(node, outer);
        break;
      case "ReturnStatement":
        context.scope.results.push(children.length === 2 ? read(second) : this.#other(node, context));
        break;
      case "ScopeStatement":
        this.#outer.set(context.scope, [...(this.#outer.get(context.scope) ?? []), ...children.map(this.#text)]);
        break;
      default:
        return this.#other(node, context);
    }
    return { ...range, kind: "unknown" };
  }

  /** Looks inside any other node, and records the names that it imports, loops over or binds with `as`. */
  #other(node: SyntaxNode, context: Surroundings): Expression {
    const scope = node.name.includes("Comprehension") ? this.program.open("block", context.scope) : context.scope;
    let binds = false;
    for (const child of childrenOf(node)) {
      const expression = this.#read(child, { ...context, scope });
      if (binds) this.#bind(expression, { scope }, child.to);
      if (/^(?:for|as|import)$/.test(child.name)) binds = true;
      else if (child.name === "in") binds = false;
    }
    return { kind: "unknown", start: node.from, end: node.to };
  }

  #assignment(node: SyntaxNode, context: Surroundings): void {
    const children = childrenOf(node).filter(({ name }) => name !== "TypeDef");
    const sides = splitAt(children, /^(?:Assign|Update)Op$/);
    const right = sides.length > 1 ? sides.pop() : undefined;
    if (!right) return;
    const owner = sides[0]?.length === 1 ? /\w+$/.exec(this.#text(sides[0][0]))?.[0] : undefined;
    const inner = { scope: context.scope, owner: owner ?? context.owner };
    const [value, ...more] = right.map((child) => this.#read(child, inner));
    const operator = node.name === "UpdateStatement" ? this.#text(node.getChild("UpdateOp")) : "=";
    for (const side of sides) {
      for (const target of side.map((child) => this.#read(child, inner))) {
        const isWhole = side.length === 1 && more.length === 0 && value;
        const sum = isWhole && operator === "+=" ? appended(target, value) : undefined;
        this.#bind(target, context, node.to, isWhole && operator === "=" ? value : sum);
      }
    }
  }

  #bind(target: Expression, { scope, isCertain }: Surroundings, at: number, value?: Expression): void {
    if (target.kind === "list") for (const item of target.items) this.#bind(item, { scope }, at);
    else if (target.kind === "name" && !this.#outer.get(scope)?.includes(target.name)) {
      this.program.declare(scope, { name: target.name, at, value, isCertain });
    } else this.program.assign(target, { at, value });
  }

  #definition(node: SyntaxNode, context: Surroundings): Expression {
    const kind = node.name === "ClassDefinition" ? "class" : "function";
    const scope = this.program.open(kind, context.scope);
    const body = node.getChild("Body");
    const name = body ? this.#text(node.getChild("VariableName")) : undefined;
    const parameters = node.getChild("ParamList");
    for (const parts of splitAt(parameters ? childrenOf(parameters) : [], /^,$/)) {
      const parameter = parts.find((part) => part.name === "VariableName");
      const value = parts.at(-2)?.name === "AssignOp" ? this.#read(parts.at(-1), { scope: context.scope }) : undefined;
      const binding = { name: this.#text(parameter), at: node.from, value, isCertain: true, isParameter: true };
      if (parameter) this.program.declare(scope, binding);
    }
    if (body) this.readBody(body, { scope, owner: name });
    else scope.results.push(this.#read(node.lastChild ?? undefined, { scope, owner: context.owner }));
    const range = { start: node.from, end: node.to };
    const value: Expression = kind === "class" ? { ...range, kind, scope } : { ...range, kind, results: scope.results };
    if (name) this.program.declare(context.scope, { name, at: node.to, value, isCertain: context.isCertain });
    return value;
  }

  /** The contents of an argument list, a list or a dictionary. */
  #items(node: SyntaxNode | undefined, context: Surroundings): { items: Expression[]; fields: Property[] } {
    const [items, fields]: [Expression[], Property[]] = [[], []];
    for (const parts of splitAt(node ? childrenOf(node) : [], /^,$/)) {
      const [first, separator, last] = parts;
      if (!first) continue;
      if (parts.length === 1) items.push(this.#read(first, context));
      else if (parts.length === 3 && /^(?:AssignOp|:)$/.test(separator?.name ?? "")) {
        const key = separator?.name === ":" ? constantOf(this.#read(first, context)) : this.#text(first);
        fields.push({ key, value: this.#read(last, context) });
      } else {
        for (const part of parts) this.#read(part, context);
        const value: Expression = { kind: "unknown", start: first.from, end: first.to };
        if (first.name === "**") fields.push({ value });
        else items.push(value);
      }
    }
    return { items, fields };
  }

  #string(node: SyntaxNode, context: Surroundings): Expression {
    OPENING.lastIndex = node.from;
    const opening = OPENING.exec(this.#source)?.[0] ?? "";
    const range = { start: node.from, end: node.to };
    if (/b/i.test(opening)) return { ...range, kind: "unknown" };
    const quote = opening.replace(/^\w+/, "");
    if (node.to - node.from < opening.length + quote.length || !this.#source.endsWith(quote, node.to)) {
      throw new CodeError(node.from, "The string that starts here is not closed. Check the syntax.");
    }
    const literal = (start: number, end: number): Expression => ({
      kind: "literal",
      start,
      end,
      characters: () => pythonCharacters(this.#source, opening, [start, end]),
    });
    const parts: Expression[] = [];
    let start = node.from + opening.length;
    for (const hole of node.getChildren("FormatReplacement")) {
      const [value, ...formatting] = childrenOf(hole);
      const inner = this.#read(value, context);
      const format = formatting.map(this.#text).join("");
      const place = { start: hole.from, end: hole.to };
      parts.push(literal(start, hole.from), format ? { ...place, kind: "unknown", inner, format } : inner);
      start = hole.to;
    }
    return { ...range, kind: "template", parts: [...parts, literal(start, node.to - quote.length)] };
  }

  readonly #text = (node: SyntaxNode | null | undefined): string =>
    node ? this.#source.slice(node.from, node.to) : "";
}

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (!PUNCTUATION.test(child.name)) children.push(child);
  }
  return children;
}

function onlyChild(node: SyntaxNode): SyntaxNode {
  const [child, second] = childrenOf(node);
  return child && !second ? child : node;
}

function splitAt(nodes: readonly SyntaxNode[], separator: RegExp): SyntaxNode[][] {
  const groups: SyntaxNode[][] = [[]];
  for (const node of nodes) {
    if (separator.test(node.name)) groups.push([]);
    else groups.at(-1)?.push(node);
  }
  return groups;
}

/**
 * Respells what Lezer's grammar lacks, keeping every offset: a bare `yield`, a pattern such as `case Point():`, and the
 * brackets that a `with` may have. `with a as b, c:` becomes `if a ** b| c:`. Text is always read from the real source.
 */
function respell(source: string): string {
  let [depth, header, startsLine] = [0, "", true];
  return source.replace(TOKEN, (token, offset: number) => {
    const wasFirst = startsLine;
    startsLine = depth === 0 && token === "\n" && source[offset - 1] !== "\\";
    if (/^[([{]$/.test(token)) depth++;
    else if (/^[)\]}]$/.test(token)) depth--;
    else if (startsLine || (depth === 0 && token === ":")) header = "";
    else if (wasFirst && token === "case" && /^[ \t]+[^\s=.]|^\(/.test(source.slice(offset + 4, offset + 40)))
      header = token;
    else if (/^(?:async\s+)?with$/.test(token)) {
      header = "with";
      return "if".padEnd(token.length);
    }
    if (header === "with" && token === "as") return "**";
    if (header === "with" && token === "," && depth === 0) return "|";
    if (header === "case" && token === "()") return "  ";
    return token === "yield" && /^[ \t]*(?:[\n#);]|$)/.test(source.slice(offset + 5, offset + 85)) ? "value" : token;
  });
}
