import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/python";
import { CodeError, pythonCharacters } from "./characters.js";
import { constantOf, type Expression, memberOf, Program, type Property, type Scope, updated } from "./program.js";

const OPENING = /^[a-z]*("""|'''|"|')/i;
const PUNCTUATION = /^(?:Comment|[()[\]{}])$/;
const PROMPT_DECORATOR = /\.(system_prompt|instructions)\b/;

const STRING = ['"""', "'''", '"', "'"].map((quote) => String.raw`${quote}(?:\\.|[^\\])*?(?:${quote}|$)`).join("|");
const TOKEN = new RegExp(
  String.raw`#[^\n]*|${STRING}|(?<=\w)\(\)|[()[\]{},:\n]|async[ \t]+with\b|[\p{L}\p{N}_]+`,
  "gsu",
);

export function parsePython(source: string): Program {
  const program = new Program("python", source);
  /** The names that each function declares `global` or `nonlocal`. */
  const outerNames = new Map<Scope, string[]>();
  const textOf = (node: SyntaxNode | null | undefined): string => (node ? source.slice(node.from, node.to) : "");

  function read(node: SyntaxNode | undefined): Expression {
    if (!node) return { kind: "unknown", start: 0, end: 0 };
    const range = { start: node.from, end: node.to };
    const { scope } = program.here;
    const children = childrenOf(node);
    const [first, second, third] = children;
    switch (node.name) {
      case "String":
      case "FormatString":
      case "ContinuedString": {
        const strings = node.name === "ContinuedString" ? children : [node];
        if (strings.some((each) => /^r?b/i.test(textOf(each)))) break;
        return { ...range, kind: "template", parts: strings.flatMap(partsOf) };
      }
      case "Number":
        return { ...range, kind: "number", text: textOf(node) };
      case "None":
      case "Boolean":
        return { ...range, kind: "keyword" };
      case "VariableName":
        return { ...range, kind: "name", name: textOf(node), scope };
      case "ParenthesizedExpression":
      case "Subscript":
        return second ? readChildren(node) : read(first);
      case "MemberExpression":
        return memberOf(range, read(first), third ? textOf(third) : constantOf(read(second)));
      case "BinaryExpression": {
        const [left, right] = [read(first), read(children.at(-1))];
        if (textOf(second) === "as") bind(right, node.to);
        if (textOf(second) === "+") return { ...range, kind: "sum", operands: [left, right] };
        return { ...range, kind: "unknown", inner: left };
      }
      case "CallExpression":
        return program.site({ ...range, kind: "call", callee: read(first), ...contentsOf(second) });
      case "ArrayExpression":
      case "TupleExpression":
        return program.site({ ...range, kind: "list", items: contentsOf(node).items });
      case "DictionaryExpression":
        return program.site({ ...range, kind: "object", fields: contentsOf(node).fields });
      case "FunctionDefinition":
      case "ClassDefinition":
      case "LambdaExpression":
        return readDefinition(node);
      case "DecoratedStatement": {
        const [key, value] = [PROMPT_DECORATOR.exec(textOf(first))?.[1], read(children.at(-1))];
        const owner = textOf(children.at(-1)?.getChild("VariableName"));
        return key ? program.site({ ...range, kind: "object", fields: [{ key, value }] }, owner) : value;
      }
      case "AssignStatement":
      case "UpdateStatement":
        readAssignment(node);
        break;
      case "NamedExpression":
        program.within({ isCertain: false }, () => readAssignment(node));
        break;
      case "ReturnStatement":
        scope.results.push(children.length === 2 ? read(second) : readChildren(node));
        break;
      case "ScopeStatement":
        outerNames.set(scope, [...(outerNames.get(scope) ?? []), ...children.map(textOf)]);
        break;
      default:
        return readChildren(node);
    }
    return { ...range, kind: "unknown" };
  }

  /** Looks inside any other node, and records the names that it imports, loops over or binds with `as`. */
  function readChildren(node: SyntaxNode): Expression {
    const scope = node.name.includes("Comprehension") ? program.open("block") : program.here.scope;
    let binds = false;
    program.within({ scope, isCertain: false }, () => {
      for (const child of childrenOf(node)) {
        const expression = read(child);
        if (binds) bind(expression, child.to);
        if (/^(?:for|as|import|in)$/.test(child.name)) binds = child.name !== "in";
      }
    });
    return { kind: "unknown", start: node.from, end: node.to };
  }

  function readAssignment(node: SyntaxNode): void {
    const sides = splitAt(node, /^(?:Assign|Update)Op$/);
    const right = sides.length > 1 ? sides.pop() : undefined;
    if (!right) return;
    const name = sides[0]?.length === 1 ? /\w+$/.exec(textOf(sides[0][0]))?.[0] : undefined;
    const [value, other] = program.within({ owner: name ?? program.here.owner }, () => right.map(read));
    const operator = textOf(node.getChild("UpdateOp")) || "=";
    for (const side of sides) {
      const isWhole = value && !other && side.length === 1;
      for (const target of side.map(read))
        bind(target, node.to, isWhole ? updated(target, operator, value) : undefined);
    }
  }

  function bind(target: Expression, at: number, value?: Expression): void {
    if (target.kind === "list") for (const item of target.items) bind(item, at);
    else if (target.kind === "name" && !outerNames.get(target.scope)?.includes(target.name)) {
      program.declare(target, { at, value });
    } else program.assign(target, at, value);
  }

  function readDefinition(node: SyntaxNode): Expression {
    const kind = node.name === "ClassDefinition" ? "class" : "function";
    const body = node.getChild("Body");
    const name = body ? textOf(node.getChild("VariableName")) : undefined;
    const parameters = splitAt(node.getChild("ParamList"), /^,$/).map((parts) => ({
      target: read(parts.find((part) => part.name === "VariableName")),
      value: parts.at(-2)?.name === "AssignOp" ? read(parts.at(-1)) : undefined,
    }));
    return program.define({ start: node.from, end: node.to, kind, name }, parameters, ({ results }) =>
      body ? childrenOf(body).forEach(read) : results.push(read(node.lastChild ?? undefined)),
    );
  }

  /** Of an argument list, a list or a dictionary. */
  function contentsOf(node: SyntaxNode | undefined): { items: Expression[]; fields: Property[] } {
    const [items, fields]: [Expression[], Property[]] = [[], []];
    for (const parts of splitAt(node, /^,$/)) {
      const [first, separator, last] = parts;
      if (!first) continue;
      if (parts.length === 1) items.push(read(first));
      else if (parts.length === 3 && /^(?:AssignOp|:)$/.test(separator?.name ?? "")) {
        fields.push({ key: separator?.name === ":" ? constantOf(read(first)) : textOf(first), value: read(last) });
      } else {
        parts.forEach(read);
        const value: Expression = { kind: "unknown", start: first.from, end: first.to };
        if (first.name === "**") fields.push({ value });
        else items.push(value);
      }
    }
    return { items, fields };
  }

  /** The texts and holes of one string. */
  function partsOf(node: SyntaxNode): Expression[] {
    const [opening = "", quote = ""] = OPENING.exec(textOf(node)) ?? [];
    if (!textOf(node).slice(opening.length).endsWith(quote)) {
      throw new CodeError(node.from, "The string that starts here is not closed. Check the syntax.");
    }
    const literal = (start: number, end: number): Expression => {
      return { kind: "literal", start, end, characters: () => pythonCharacters(source, opening, [start, end]) };
    };
    const parts: Expression[] = [];
    let start = node.from + opening.length;
    for (const hole of node.getChildren("FormatReplacement")) {
      const [value, ...formatting] = childrenOf(hole);
      const [inner, format] = [read(value), formatting.map(textOf).join("")];
      const place = { start: hole.from, end: hole.to };
      parts.push(literal(start, hole.from), format ? { ...place, kind: "unknown", inner, format } : inner);
      start = hole.to;
    }
    return [...parts, literal(start, node.to - quote.length)];
  }

  const tree = parser.parse(respell(source));
  for (const cursor = tree.cursor(); cursor.next(); ) {
    if (cursor.type.isError) throw new CodeError(cursor.from, "This cannot be parsed as Python. Check the syntax.");
  }
  childrenOf(tree.topNode).forEach(read);
  return program.close();
}

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (!PUNCTUATION.test(child.name)) children.push(child);
  }
  return children;
}

/** The children between separators, less their types. */
function splitAt(parent: SyntaxNode | null | undefined, separator: RegExp): SyntaxNode[][] {
  const groups: SyntaxNode[][] = [[]];
  for (const node of parent ? childrenOf(parent) : []) {
    if (separator.test(node.name)) groups.push([]);
    else if (node.name !== "TypeDef") groups.at(-1)?.push(node);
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
