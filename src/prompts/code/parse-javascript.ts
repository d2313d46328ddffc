import { type ParserPlugin, parse } from "@babel/parser";
import type * as Babel from "@babel/types";
import { CodeError, javaScriptCharacters } from "./characters.js";
import { constantOf, type Expression, memberOf, Program, pathOf, type Scope, updated } from "./program.js";

const OPTIONS = { attachComment: false, allowReturnOutsideFunction: true, allowUndeclaredExports: true };

/** Covers TypeScript and JSX too. `file` tells which of them the source may hold. */
export function parseJavaScript(source: string, file: string): Program {
  const program = new Program("javascript", source);

  function read(node: Babel.Node | null | undefined): Expression {
    const range = { start: node?.start ?? 0, end: node?.end ?? 0 };
    const { scope, owner } = program.here;
    // A statement, a cast or the braces of JSX only wrap their expression.
    if (node && "expression" in node && typeof node.expression === "object") return read(node.expression);
    switch (node?.type) {
      case "StringLiteral": {
        const text = literal(source.charAt(range.start), range.start + 1, range.end - 1);
        return { ...range, kind: "template", parts: [text] };
      }
      case "TemplateLiteral":
        return { ...range, kind: "template", parts: partsOf(node, "`") };
      case "TaggedTemplateExpression": {
        const callee = read(node.tag);
        if (pathOf(callee) === "String.raw") return { ...range, kind: "template", parts: partsOf(node.quasi, "raw") };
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
      case "MemberExpression":
      case "OptionalMemberExpression":
        return memberOf(range, read(node.object), keyOf(node.property, node.computed));
      case "BinaryExpression":
      case "LogicalExpression": {
        const [left, right] = [read(node.left), program.within({ isCertain: false }, () => read(node.right))];
        if (node.operator === "+") return { ...range, kind: "sum", operands: [left, right] };
        return { ...range, kind: "unknown", inner: left };
      }
      case "CallExpression":
      case "NewExpression": {
        const [callee, items] = [read(node.callee), node.arguments.map(read)];
        if (pathOf(callee) === "Object.freeze" && items[0]) return items[0];
        return program.site({ ...range, kind: "call", callee, items, fields: [] });
      }
      case "ArrayExpression":
      case "ArrayPattern":
        return program.site({ ...range, kind: "list", items: node.elements.map(read) });
      case "ObjectPattern":
        return { ...range, kind: "list", items: node.properties.map(read) };
      case "ObjectExpression": {
        const fields = node.properties.map((each) => ({
          key: "key" in each ? keyOf(each.key, each.computed) : undefined,
          value: read(each),
        }));
        return program.site({ ...range, kind: "object", fields });
      }
      case "ObjectProperty":
        return read(node.value);
      case "JSXAttribute":
        if (node.value?.type !== "JSXExpressionContainer") break;
        return program.site({
          ...range,
          kind: "object",
          fields: [{ key: `${node.name.name}`, value: read(node.value) }],
        });
      case "AssignmentPattern":
        return { ...range, kind: "unknown", inner: read(node.left) };
      case "RestElement":
      case "TSParameterProperty":
        return { ...range, kind: "unknown", inner: read("argument" in node ? node.argument : node.parameter) };
      case "ExportNamedDeclaration":
        return read(node.declaration);
      case "ExportDefaultDeclaration":
        program.declare("default", { at: range.end, value: read(node.declaration) });
        break;
      case "VariableDeclaration":
        for (const { id, init, end } of node.declarations) {
          const value = init ? program.within({ owner: "name" in id ? id.name : owner }, () => read(init)) : undefined;
          program.declare(read(id), { at: end ?? 0, value }, node.kind === "var" ? functionOf(scope) : scope);
        }
        break;
      case "AssignmentExpression": {
        const target = read(node.left);
        const right = program.within({ owner: pathOf(target).split(".").at(-1) || undefined }, () => read(node.right));
        const value = updated(target, node.operator, right);
        const isExport = target.kind === "member" && /^(?:module\.)?exports$/.test(pathOf(target.object));
        if (isExport && right.kind !== "name") program.declare(target.key, { at: range.end, value });
        else program.assign(target, range.end, value);
        break;
      }
      case "UpdateExpression":
        program.assign(read(node.argument), range.end);
        break;
      case "ReturnStatement":
        functionOf(scope).results.push(read(node.argument));
        break;
      case "ClassProperty": {
        const name = keyOf(node.key, node.computed);
        const value = program.within({ scope: program.open("function"), owner: name }, () => read(node.value));
        if (name && node.value) program.declare(name, { at: range.end, value });
        break;
      }
      case "ClassDeclaration":
        return program.define({ ...range, kind: "class", name: node.id?.name }, [], () => node.body.body.forEach(read));
      default:
        if (node && "params" in node && "body" in node) return readFunction(node as Babel.Function);
        if (node) readChildren(node);
    }
    return { ...range, kind: "unknown" };
  }

  function readChildren(node: Babel.Node): void {
    const scope = /^(?:Block|For|Catch|Switch)/.test(node.type) ? program.open("block") : program.here.scope;
    program.within({ scope, isCertain: node.type === "BlockStatement" }, () => {
      if (node.type === "CatchClause") program.declare(read(node.param), { at: node.start ?? 0 });
      for (const child of Object.values(node).flat()) if (typeof child?.type === "string") read(child);
    });
  }

  function readFunction(node: Babel.Function): Expression {
    const { start, end, params, body } = node;
    const parameters = params.map((each) =>
      each.type === "AssignmentPattern" ? { target: read(each.left), value: read(each.right) } : { target: read(each) },
    );
    const name = "id" in node ? node.id?.name : undefined;
    return program.define({ start: start ?? 0, end: end ?? 0, kind: "function", name }, parameters, ({ results }) =>
      body.type === "BlockStatement" ? body.body.forEach(read) : results.push(read(body)),
    );
  }

  function keyOf(key: Babel.Node, isComputed: boolean): string | undefined {
    return key.type === "Identifier" && !isComputed ? key.name : constantOf(read(key));
  }

  function partsOf({ quasis, expressions }: Babel.TemplateLiteral, opening: string): Expression[] {
    const texts = quasis.map(({ start, end }) => literal(opening, start ?? 0, end ?? 0));
    return texts.flatMap((text, index) => (expressions[index] ? [text, read(expressions[index])] : text));
  }

  function literal(opening: string, start: number, end: number): Expression {
    return { kind: "literal", start, end, characters: () => javaScriptCharacters(source, opening, [start, end]) };
  }

  statementsOf(source, file).forEach(read);
  return program.close();
}

function statementsOf(source: string, file: string): Babel.Statement[] {
  const language = /\.[cm]?tsx?$/i.test(file) ? "TypeScript" : "JavaScript";
  const plugins: ParserPlugin[] = ["decorators-legacy", "decoratorAutoAccessors", "deprecatedImportAssert"];
  if (language === "TypeScript") plugins.push("typescript");
  if (!/\.[cm]?ts$/i.test(file)) plugins.push("jsx");
  try {
    return parse(source, { ...OPTIONS, sourceType: "unambiguous", plugins }).program.body;
  } catch (error) {
    if (!(error instanceof SyntaxError && "pos" in error)) throw error;
    // The parser's own messages can quote the file.
    throw new CodeError(Number(error.pos), `This cannot be parsed as ${language}. Check the syntax.`);
  }
}

function functionOf(scope: Scope): Scope {
  return scope.kind === "block" && scope.parent ? functionOf(scope.parent) : scope;
}
