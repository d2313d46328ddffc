import { LeaktightError } from "../core/error.js";
import { groupBy, listOf } from "../core/lists.js";
import type { LineMark } from "../core/policy.js";
import { type Character, CodeError, holesIn, rewriteString, textOf, trim } from "./code/characters.js";
import { Evaluator, Unknowable } from "./code/evaluate.js";
import {
  type Binding,
  constantOf,
  type Expression,
  memberOf,
  type Program,
  type Property,
  pathOf,
} from "./code/program.js";
import type { Entry, Notify, PromptChoice } from "./entry.js";
import { at, checkLimit, inputError, type SourceText } from "./source-text.js";
import type { Segment } from "./tree.js";

/** A prompt in a source file, or the reason why its text cannot be known. */
interface CodePrompt {
  /** What chooses it after a `#`. It does not change when the text does. */
  name: string;
  offset: number;
  /** Its system messages. */
  messages: Character[][];
  error?: CodeError;
  used: Set<Binding>;
}

const MOST_LISTED = 20;
const TOO_DEEP = "The code is nested too deeply to be read. Save the prompt in a file of its own.";
/** These match names in lower case and without underscores. */
const SYSTEM_KEY = /^(?:system(?:prompt|message|instructions?)?|(?:global|static)?instructions?|preamble)$/;
const SYSTEM_NAME = /^(?!.*(?:path|file|name|id|url|key)$).*sys(?:tem)?(?:prompt|message|msg|instruction|template)/;
const LIKELY_NAME = /system$|^(?!format|user).*instructions?$/;
const POSSIBLE_NAME = /^(?!.*(?:USER|HUMAN))[A-Z\d_]*PROMPT[A-Z\d_]*$/;
const SYSTEM_CALL = /(?:system|developer)(?:chat)?message(?:prompttemplate\.fromtemplate|param)?$|\.fromsystem$/;
const SYSTEM_ROLE = /(?:^|\.)(?:system|developer)$/i;
/** One word, such as `system: "metric"`, is a setting. */
const PROSE = /\S\s+\S|[^\0-\x7f]/;

const fold = (name = ""): string => name.toLowerCase().replaceAll("_", "");

/** Reads prompts from Python, JavaScript or TypeScript. The file is parsed and never run. */
export async function readCode(source: SourceText, notify: Notify, choice: PromptChoice): Promise<Entry[]> {
  const { file, text } = source;
  checkLimit("codeChars", text.length, source.placeOf(0));
  const parse = /\.py\w?$/i.test(file)
    ? (await import("./code/parse-python.js")).parsePython
    : (await import("./code/parse-javascript.js")).parseJavaScript;
  return located(source, () => {
    const program = parse(text, file);
    const { found, isGuess } = findPrompts(program);
    const listed = found.map(({ name, offset, error }) => {
      return `${file}#${name} (line ${source.placeOf(offset).line}${error ? ", cannot be read" : ""})`;
    });
    const list = listOf(listed, MOST_LISTED);
    if (choice === "one" && found.length > 1) {
      throw new LeaktightError("input", `${file} holds ${found.length} prompts. Choose by name: ${list}.`);
    }
    const choose = (name: string): CodePrompt => {
      const prompt = found.find((each) => each.name === name) ?? findByName(program, name);
      if (prompt) return prompt;
      const advice = list ? `It holds ${list}.` : "Check the name.";
      throw new LeaktightError("input", `${file} sets nothing named ${name}. ${advice}`);
    };
    return (typeof choice === "string" ? found : choice.map(choose)).flatMap(({ name, offset, messages, error }) => {
      const place = source.placeOf(offset);
      if (error && choice === "all") {
        notify(at(place, `Passed over ${name}. ${error.message}`));
        return [];
      }
      if (messages.length === 0) throw error ?? inputError(place, `${name} holds no text. Name a string.`);
      if (isGuess && typeof choice === "string") {
        notify(at(place, `${name} is taken for the system prompt. If it is not, name another as ${file}#NAME.`));
      }
      // The id depends on what the file holds, and not on how the prompt was chosen.
      const label = found.length === 1 && found[0]?.name === name ? undefined : name;
      const segments = messages.map((characters) => segmentOf(source, characters));
      return { ...place, name, label, holes: holesIn(messages.flat()), segments, fields: {} };
    });
  });
}

function segmentOf(source: SourceText, characters: readonly Character[]): Segment {
  const marks = (): LineMark[] => {
    const lines = characters.flatMap(({ text, start }) => (text ? [source.placeOf(start).line] : []));
    return lines.flatMap((line, offset): LineMark[] => (line === lines[offset - 1] ? [] : [[offset, line]]));
  };
  const replace: Segment["replace"] = (text) => located(source, () => rewriteString(characters, text));
  return { ...source.placeOf(characters[0]?.start ?? 0), text: textOf(characters), marks, replace };
}

function located<Result>(source: SourceText, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (error instanceof CodeError) throw inputError(source.placeOf(error.offset), error.message);
    throw error instanceof RangeError ? inputError(source.placeOf(0), TOO_DEEP) : error;
  }
}

/**
 * The system prompts of a file, found by their use or else by their name, in the file's order.
 * With `isGuess`, their names suggest a prompt, but not that it is the system prompt.
 */
function findPrompts(program: Program): { found: CodePrompt[]; isGuess: boolean } {
  const used = usesIn(program);
  const byName = (matches: (name: string) => boolean): CodePrompt[] =>
    referencesTo(program, matches).map((reference) => read(program, pathOf(reference), [reference]));
  const named = [
    ...byName((name) => SYSTEM_NAME.test(fold(name))),
    ...byName((name) => LIKELY_NAME.test(fold(name))).filter(({ error }) => !error),
  ];
  const found = distinct([...used, ...withoutEmbedded(named, used)]);
  if (found.length > 0) return { found, isGuess: false };
  const guesses = byName((name) => POSSIBLE_NAME.test(name));
  return { found: distinct(withoutEmbedded(guesses, used)), isGuess: true };
}

/** The value of `NAME` or `NAME.key`, whether or not it looks like a prompt. */
function findByName(program: Program, path: string): CodePrompt | undefined {
  const [root, ...keys] = path.split(".");
  const [reference] = referencesTo(program, (name) => name === root);
  const value = reference && keys.reduce((object, key) => memberOf(reference, object, key), reference);
  return value && { ...read(program, path, [value]), name: path };
}

/** A use of each matching name, from after all the code of its scope. The module's names come first. */
function referencesTo(program: Program, matches: (name: string) => boolean): Expression[] {
  return program.scopes.flatMap((scope) =>
    [...scope.bindings].flatMap(([name, bindings]): Expression[] => {
      const last = bindings.at(-1);
      // A name with no value anywhere is an import or a parameter, and only matters where it is used.
      if (!last || !matches(name) || !bindings.some(({ value }) => value && value.kind !== "class")) return [];
      return [{ kind: "name", name, scope, start: last.at, end: last.at }];
    }),
  );
}

function usesIn(program: Program): CodePrompt[] {
  const inLists = new Set(program.sites.flatMap(({ expression: each }) => (each.kind === "list" ? each.items : [])));
  return program.sites.flatMap(({ expression, owner }) => {
    const isAgent = expression.kind === "call" && /agent$/i.test(pathOf(expression));
    const settings = [
      ...fieldsOf(expression).filter(({ key }) => SYSTEM_KEY.test(fold(key))),
      ...(isAgent ? [expression, ...expression.items].flatMap(fieldsOf) : []).filter(({ key }) => key === "prompt"),
    ];
    // The system messages of one list make one prompt.
    const messages = [expression.kind === "list" ? expression.items : [], inLists.has(expression) ? [] : [expression]];
    const contents = messages.map((each) => each.flatMap((message) => contentOf(message) ?? []));
    return [
      ...settings.map(({ key = "", value }) => read(program, owner ?? key, [value])),
      ...contents.flatMap((values) => (values[0] ? read(program, owner ?? "system", values) : [])),
    ];
  });
}

function fieldsOf(expression: Expression): Property[] {
  return "fields" in expression ? expression.fields : [];
}

function fieldAt(expression: Expression, ...keys: string[]): Expression | undefined {
  return fieldsOf(expression).find(({ key }) => keys.includes(key ?? ""))?.value;
}

/** The content of a system message: an object with a role, a pair, or an instance of a framework's class. */
function contentOf(message: Expression): Expression | undefined {
  const isSystem = (role: Expression | undefined): boolean =>
    SYSTEM_ROLE.test(constantOf(role) ?? (role?.kind === "member" && /role/i.test(pathOf(role)) ? role.key : ""));
  if (message.kind === "list" && message.items.length === 2 && isSystem(message.items[0])) return message.items[1];
  const content = fieldAt(message, "content", "parts", "text", "template");
  if (isSystem(fieldAt(message, "role"))) return content;
  return message.kind === "call" && SYSTEM_CALL.test(fold(pathOf(message))) ? (content ?? message.items[0]) : undefined;
}

function read(program: Program, fallback: string, values: Expression[]): CodePrompt {
  const evaluator = new Evaluator(program);
  let depth = 0;
  const messagesOf = (expression: Expression): Character[][] => {
    const value = evaluator.resolve(expression);
    if (++depth > 10_000) throw new Unknowable(value.start, "a value here refers to itself");
    const inner =
      contentOf(value) ?? (value.kind === "object" ? fieldAt(value, "text", "parts", "content") : undefined);
    if (inner) return messagesOf(inner);
    if (value.kind === "list") return value.items.flatMap(messagesOf);
    if (/^(?:keyword|number|object)$/.test(value.kind)) return [];
    const characters = trim(evaluator.text(value));
    if (characters.some(({ text, hole }) => text.trim() && !hole)) return [characters];
    if (characters.length === 0) return [];
    throw new Unknowable(value.start, "the text here is nothing but variables");
  };
  const [first, second] = values;
  const [name, used] = [(!second && constantBehind(first)) || fallback, evaluator.used];
  try {
    const messages = values.flatMap(messagesOf);
    return { name, used, messages, offset: messages[0]?.[0]?.start ?? first?.start ?? 0 };
  } catch (error) {
    if (!(error instanceof CodeError)) throw error;
    return { name, used, messages: [], error, offset: error.offset };
  }
}

/** Such as `SYSTEM` for `SYSTEM.format(name=name)`. */
function constantBehind(value: Expression | undefined): string {
  if (value?.kind === "name" || value?.kind === "member") return pathOf(value).replace(/^(?:self|this)\./, "");
  const method = value?.kind === "call" && value.callee.kind === "member" ? value.callee : undefined;
  return method && /^(?:format|strip|trim|replace)/.test(method.key) ? constantBehind(method.object) : "";
}

/** A constant that goes into another prompt is no prompt of its own. */
function withoutEmbedded(named: readonly CodePrompt[], used: readonly CodePrompt[]): CodePrompt[] {
  const inUses = new Set(used.flatMap((reading) => [...reading.used]));
  // The first binding that a reading by name draws on is its own.
  const inNamed = new Set(named.flatMap((reading) => [...reading.used].slice(1)));
  return named.filter(({ used: [own] }) => !own || !(inUses.has(own) || inNamed.has(own)));
}

function distinct(readings: readonly CodePrompt[]): CodePrompt[] {
  const plausible = readings.filter(({ error, messages }) => error || messages.some((it) => PROSE.test(textOf(it))));
  // A parameter is most likely given one of the file's own prompts.
  const own = plausible.filter(({ error }) => !(error instanceof Unknowable && error.isPassedIn));
  const placeOf = ({ offset, messages }: CodePrompt): string => JSON.stringify([offset, messages.map(textOf)]);
  const prompts = groupBy(own.length > 0 ? own : plausible, placeOf).map(([first]) => first);
  prompts.sort((a, b) => a.offset - b.offset);
  for (const [, ...namesakes] of groupBy(prompts, ({ name }) => name)) {
    for (const [index, prompt] of namesakes.entries()) prompt.name += `.${index + 2}`;
  }
  return prompts;
}
