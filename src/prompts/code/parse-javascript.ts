import { type ParserPlugin, parse } from "@babel/parser";
import type * as Babel from "@babel/types";
import { CodeError, javaScriptCharacters } from "./characters.js";
import {
  appended,
  type Binding,
  constantOf,
  type Expression,
  memberOf,
  Program,
  type Property,
  pathOf,
  type Scope,
  type Surroundings,
  targetsIn,
} from "./program.js";

/** Covers TypeScript and JSX too. `file` tells which of them the source may hold. */
export function parseJavaScript(source: string, file: string): Program {
  const plugins: ParserPlugin[] = ["decorators-legacy", "decoratorAutoAccessors", "deprecatedImportAssert"];
  if (/\.[cm]?tsx?$/i.test(file)) plugins.push("typescript");
  if (!/\.[cm]?ts$/i.test(file)) plugins.push("jsx");
  let tree: Babel.File;
  try {
    const leniency = { allowReturnOutsideFunction: true, allowUndeclaredExports: true };
    tree = parse(source, { sourceType: "unambiguous", attachComment: false, plugins, ...leniency });
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // The parser's own messages can quote the file.
    const language = plugins.includes("typescript") ? "TypeScript" : "JavaScript";
    throw new CodeError(
      "pos" in error ? Number(error.pos) : 0,
      `This cannot be parsed as ${language}. Check the syntax.`,
    );
  }
  const reader = new JavaScriptReader(source);
  const scope = reader.program.open("module");
  for (const statement of tree.program.body) reader.read(statement, { scope, isCertain: true });
  return reader.program.close();
}

class JavaScriptReader {
  readonly program = new Program("javascript");
  readonly #source: string;

  constructor(source: string) {
    this.#source = source;
  }

  read(node: Babel.Node | null | undefined, outer: Surroundings): Expression {
    const range = { start: node?.start ?? 0, end: node?.end ?? 0 };
    const context = { ...outer, isCertain: false };
    const { scope, owner } = context;
    const read = (child: Babel.Node | null | undefined): Expression => this.read(child, context);
    switch (node?.type) {
      case "StringLiteral": {
        const literal = this.#literal(this.#source.charAt(range.start), range.start + 1, range.end - 1);
        return { ...range, kind: "template", parts: [literal] };
      }
      case "TemplateLiteral":
        return this.#template(node, "`", context);
      case "TaggedTemplateExpression": {
        const callee = read(node.tag);
        if (pathOf(callee) === "String.raw") return { ...this.#template(node.quasi, "raw", context), ...range };
        return { ...range, kind: "call", callee, items: [read(node.quasi)], fields: [] };
      }
      case "NumericLiteral":
        return { ...range, kind: "number", text: String(node.value) };
      case "NullLiteral":
      case "BooleanLiteral":
        return { ...range, kind: "keyword" };
      case "Identifier":
      case "ThisExpression":
        return { ...range, kind: "name", name: "name" in node ? node.name : "this", scope };
      case "TSAsExpression":
      case "TSSatisfiesExpression":
      case "TSNonNullExpression":
      case "TSTypeAssertion":
        return read(node.expression);
      case "ExpressionStatement":
        return this.read(node.expression, outer);
      case "ExportNamedDeclaration":
        return this.read(node.declaration, outer);
      case "ExportDefaultDeclaration":
        this.program.declare(scope, { name: "default", at: range.end, value: read(node.declaration) });
        break;
      case "MemberExpression":
      case "OptionalMemberExpression":
        return memberOf(range, read(node.object), this.#key(node.property, node.computed, context));
      case "BinaryExpression":
      case "LogicalExpression": {
        const operands: [Expression, Expression] = [read(node.left), read(node.right)];
        return node.operator === "+"
          ? { ...range, kind: "sum", operands }
          : { ...range, kind: "unknown", inner: operands[0] };
      }
      case "CallExpression":
      case "NewExpression": {
        const [callee, items] = [read(node.callee), node.arguments.map(read)];
        if (pathOf(callee) === "Object.freeze" && items[0]) return items[0];
        return this.program.site({ ...range, kind: "call", callee, items, fields: [] }, owner);
      }
      case "ArrayExpression":
      case "ArrayPattern":
        return this.program.site({ ...range, kind: "list", items: node.elements.map(read) }, owner);
      case "ObjectExpression":
      case "ObjectPattern": {
        const fields = node.properties.map((property): Property => {
          const key = "key" in property ? this.#key(property.key, property.computed, context) : undefined;
          return { key, value: read(property.type === "ObjectProperty" ? property.value : property) };
        });
        const object: Expression = { ...range, kind: "object", fields };
        return node.type === "ObjectPattern" ? object : this.program.site(object, owner);
      }
      case "JSXAttribute": {
        const value = node.value?.type === "JSXExpressionContainer" ? read(node.value.expression) : undefined;
        if (value)
          this.program.site({ ...range, kind: "object", fields: [{ key: String(node.name.name), value }] }, owner);
        break;
      }
      case "AssignmentPattern":
      case "RestElement":
      case "TSParameterProperty":
        return { ...range, kind: "unknown", inner: read(patternOf(node)) };
      case "VariableDeclaration":
        for (const { id, init, end } of node.declarations) {
          const value = init ? this.read(init, { scope, owner: "name" in id ? id.name : owner }) : undefined;
          const home = node.kind === "var" ? functionOf(scope) : scope;
          this.#declare(read(id), home, { at: end ?? 0, value, isCertain: outer.isCertain && home === scope });
        }
        break;
      case "AssignmentExpression": {
        const target = read(node.left);
        const right = this.read(node.right, { scope, owner: pathOf(target)?.split(".").at(-1) });
        const value = { "=": right, "+=": appended(target, right) }[node.operator];
        const isExport = target.kind === "member" && /^(?:module\.)?exports$/.test(pathOf(target.object) ?? "");
        const change = { at: range.end, value, isCertain: outer.isCertain };
        if (isExport && right.kind !== "name") this.program.declare(scope, { ...change, name: target.key });
        else this.program.assign(target, change);
        break;
      }
      case "UpdateExpression":
        this.program.assign(read(node.argument), { at: range.end });
        break;
      case "ReturnStatement":
        functionOf(scope).results.push(read(node.argument));
        break;
      case "ClassProperty": {
        const name = this.#key(node.key, node.computed, context);
        const value = node.value && this.read(node.value, { scope: this.program.open("function", scope), owner: name });
        if (name && value) this.program.declare(scope, { name, at: range.end, value });
        break;
      }
      case "FunctionDeclaration":
      case "FunctionExpression":
      case "ArrowFunctionExpression":
      case "ObjectMethod":
      case "ClassMethod":
      case "ClassPrivateMethod":
      case "ClassDeclaration":
        return this.#definition(node, context);
      default:
        if (node) this.#other(node, context);
    }
    return { ...range, kind: "unknown" };
  }

  #other(node: Babel.Node, context: Surroundings): void {
    const isBlock = node.type === "BlockStatement";
    const opensScope = isBlock || /^(?:For|Catch|Switch)/.test(node.type);
    const scope = opensScope ? this.program.open("block", context.scope) : context.scope;
    if (node.type === "CatchClause") this.#declare(this.read(node.param, { scope }), scope, { at: node.start ?? 0 });
    for (const child of Object.values(node).flat()) {
      if (typeof child?.type === "string") this.read(child, { ...context, scope, isCertain: isBlock });
    }
  }

  #definition(node: Babel.Function | Babel.ClassDeclaration, context: Surroundings): Expression {
    const isClass = node.type === "ClassDeclaration";
    const scope = this.program.open(isClass ? "class" : "function", context.scope);
    const name = "id" in node ? node.id?.name : undefined;
    const inner = { scope, owner: name ?? context.owner, isCertain: true };
    const range = { start: node.start ?? 0, end: node.end ?? 0 };
    for (const parameter of isClass ? [] : node.params) {
      const hasDefault = parameter.type === "AssignmentPattern";
      const value = hasDefault ? this.read(parameter.right, context) : undefined;
      const target = this.read(hasDefault ? parameter.left : parameter, inner);
      this.#declare(target, scope, { at: range.start, value, isCertain: true, isParameter: true });
    }
    if (node.body.type === "BlockStatement" || node.body.type === "ClassBody") {
      for (const statement of node.body.body) this.read(statement, inner);
    } else scope.results.push(this.read(node.body, inner));
    const value: Expression = isClass
      ? { ...range, kind: "class", scope }
      : { ...range, kind: "function", results: scope.results };
    if (name) this.program.declare(context.scope, { name, at: range.start, value });
    return value;
  }

  /** A pattern declares each of its names, with a value that is not known. */
  #declare(target: Expression, scope: Scope, binding: Omit<Binding, "name">): void {
    for (const each of targetsIn(target)) {
      const value = each === target ? binding.value : undefined;
      if (each.kind === "name") this.program.declare(scope, { ...binding, name: each.name, value });
    }
  }

  #key(key: Babel.Node, isComputed: boolean, context: Surroundings): string | undefined {
    return key.type === "Identifier" && !isComputed ? key.name : constantOf(this.read(key, context));
  }

  #template(node: Babel.TemplateLiteral, opening: string, context: Surroundings): Expression {
    const parts = node.quasis.flatMap(({ start, end }, index) => {
      const literal = this.#literal(opening, start ?? 0, end ?? 0);
      return index < node.expressions.length ? [literal, this.read(node.expressions[index], context)] : [literal];
    });
    return { kind: "template", start: node.start ?? 0, end: node.end ?? 0, parts };
  }

  #literal(opening: string, start: number, end: number): Expression {
    return { kind: "literal", start, end, characters: () => javaScriptCharacters(this.#source, opening, [start, end]) };
  }
}

function patternOf(node: Babel.AssignmentPattern | Babel.RestElement | Babel.TSParameterProperty): Babel.Node {
  if (node.type === "AssignmentPattern") return node.left;
  return node.type === "RestElement" ? node.argument : node.parameter;
}

function functionOf(scope: Scope): Scope {
  return scope.kind === "block" && scope.parent ? functionOf(scope.parent) : scope;
}
