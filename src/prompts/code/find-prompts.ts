import { type Character, CodeError, textOf, trim } from "./characters.js";
import { Evaluator, Unknowable } from "./evaluate.js";
import { type Binding, constantOf, type Expression, type Program, type Property, pathOf } from "./program.js";

/** A prompt in a source file, or the reason why its text cannot be known. */
export interface CodePrompt {
  /** What chooses it after a `#`. It does not change when the text does. */
  name: string;
  offset: number;
  /** Its system messages. */
  messages: Character[][];
  error?: CodeError;
  /** Its name suggests a prompt, but not that it is the system prompt. */
  isGuess?: boolean;
}

interface Reading extends CodePrompt {
  used: Set<Binding>;
}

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

/** The system prompts of a file, found by their use or else by their name, in the file's order. */
export function findPrompts(program: Program, source: string): CodePrompt[] {
  const used = usesIn(program).map(({ name, values }) => read(program, source, name, values));
  const byName = (matches: (name: string) => boolean): Reading[] =>
    referencesTo(program, matches).map((reference) => read(program, source, pathOf(reference) ?? "", [reference]));
  const named = [
    ...byName((name) => SYSTEM_NAME.test(fold(name))),
    ...byName((name) => LIKELY_NAME.test(fold(name))).filter(({ error }) => !error),
  ];
  const found = distinct([...used, ...withoutEmbedded(named, used)]);
  if (found.length > 0) return found;
  const guesses = withoutEmbedded(
    byName((name) => POSSIBLE_NAME.test(name)),
    used,
  );
  return distinct(guesses).map((prompt) => ({ ...prompt, isGuess: true }));
}

/** The value of `NAME` or `NAME.key`, whether or not it looks like a prompt. */
export function findByName(program: Program, source: string, path: string): CodePrompt | undefined {
  const [root, ...keys] = path.split(".");
  const [reference] = referencesTo(program, (name) => name === root);
  if (!reference) return undefined;
  const { start, end } = reference;
  const value = keys.reduce((object, key): Expression => ({ start, end, kind: "member", object, key }), reference);
  return { ...read(program, source, path, [value]), name: path };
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

function usesIn(program: Program): { name: string; values: Expression[] }[] {
  const inLists = new Set(
    program.sites.flatMap(({ expression }) => (expression.kind === "list" ? expression.items : [])),
  );
  return program.sites.flatMap(({ expression, owner }) => {
    const isAgent = expression.kind === "call" && /agent$/i.test(pathOf(expression.callee) ?? "");
    const fields = isAgent ? [expression, ...expression.items].flatMap(fieldsOf) : [];
    const settings = [
      ...fieldsOf(expression).filter(({ key }) => SYSTEM_KEY.test(fold(key))),
      ...fields.filter(({ key }) => key === "prompt"),
    ];
    // The system messages of one list make one prompt.
    const listed = expression.kind === "list" ? expression.items.flatMap((item) => contentOf(item) ?? []) : [];
    const alone = inLists.has(expression) ? undefined : contentOf(expression);
    return [
      ...settings.map(({ key = "", value }) => ({ name: owner ?? key, values: [value] })),
      ...[listed, alone ? [alone] : []].flatMap((values) => (values[0] ? [{ name: owner ?? "system", values }] : [])),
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
    SYSTEM_ROLE.test(constantOf(role) ?? (role?.kind === "member" && /role/i.test(pathOf(role) ?? "") ? role.key : ""));
  if (message.kind === "list")
    return message.items.length === 2 && isSystem(message.items[0]) ? message.items[1] : undefined;
  const content = fieldAt(message, "content", "parts", "text", "template");
  if (isSystem(fieldAt(message, "role"))) return content;
  return message.kind === "call" && SYSTEM_CALL.test(fold(pathOf(message.callee)))
    ? (content ?? message.items[0])
    : undefined;
}

function read(program: Program, source: string, fallback: string, values: Expression[]): Reading {
  const evaluator = new Evaluator(program.language, source);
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
  const [first] = values;
  const reading = { offset: first?.start ?? 0, used: evaluator.used };
  const name = (values.length === 1 && first && constantBehind(first)) || fallback;
  try {
    const messages = values.flatMap(messagesOf);
    return { ...reading, name, messages, offset: messages[0]?.[0]?.start ?? reading.offset };
  } catch (error) {
    if (!(error instanceof CodeError)) throw error;
    return { ...reading, name, messages: [], error, offset: error.offset };
  }
}

/** Such as `SYSTEM` for `SYSTEM.format(name=name)`. */
function constantBehind(expression: Expression): string | undefined {
  if (expression.kind === "name" || expression.kind === "member")
    return pathOf(expression)?.replace(/^(?:self|this)\./, "");
  const isMethod =
    expression.kind === "call" &&
    expression.callee.kind === "member" &&
    /^(?:format|strip|trim|replace)/.test(expression.callee.key);
  return isMethod && expression.callee.kind === "member" ? constantBehind(expression.callee.object) : undefined;
}

/** A constant that goes into another prompt is no prompt of its own. */
function withoutEmbedded(named: readonly Reading[], used: readonly Reading[]): Reading[] {
  const inUses = new Set(used.flatMap((reading) => [...reading.used]));
  // The first binding that a reading by name draws on is its own.
  const inNamed = new Set(named.flatMap((reading) => [...reading.used].slice(1)));
  return named.filter(({ used: [own] }) => !own || !(inUses.has(own) || inNamed.has(own)));
}

function distinct(readings: readonly Reading[]): CodePrompt[] {
  const isPassedIn = ({ error }: Reading): boolean => error instanceof Unknowable && error.isPassedIn;
  const plausible = readings.filter(
    ({ error, messages }) => error || messages.some((each) => PROSE.test(textOf(each))),
  );
  // A parameter is most likely given one of the file's own prompts.
  const own = plausible.filter((reading) => !isPassedIn(reading));
  const byPlace = new Map<string, Reading>();
  for (const reading of own.length > 0 ? own : plausible) {
    const key = JSON.stringify([reading.offset, reading.messages.map(textOf)]);
    if (!byPlace.has(key)) byPlace.set(key, reading);
  }
  const counts = new Map<string, number>();
  return [...byPlace.values()]
    .sort((a, b) => a.offset - b.offset)
    .map(({ used: _used, ...prompt }) => {
      const count = (counts.get(prompt.name) ?? 0) + 1;
      counts.set(prompt.name, count);
      return { ...prompt, name: count > 1 ? `${prompt.name}.${count}` : prompt.name };
    });
}
