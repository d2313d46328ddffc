import { foldKey } from "../../core/json.js";
import type { Reply } from "../../core/model.js";
import { dialectOf, formatOfAnswer } from "../apis.js";
import { chat } from "../chat.js";
import { EventParser } from "../events.js";
import { endedBy, statedFinish } from "../finish.js";
import { isObject, type JsonObject, objectOf, objectsOf } from "../json.js";
import { messages } from "../messages.js";
import { readReplies } from "../replies.js";
import {
  badRow,
  type CheckRow,
  type Conversation,
  type Fields,
  fieldsOf,
  readAnswer,
  readCheckRow,
  readSettings,
} from "./check-row.js";
import {
  isKnownMessage,
  isMessage,
  parsedIfJson,
  promptsBeside,
  readInput,
  readOutput,
  textOf,
} from "./logged-messages.js";
import { isSpan, readSpan, spanIdOf, spansIn } from "./otel-span.js";

/** Langfuse's observations that are no model's answer. What a model wrote in them is in a generation too. */
const OTHER_OBSERVATION = /^(?:span|event|agent|tool|chain|retriever|evaluator|embedding|guardrail)$/i;
/** The keys of a row that hold its turns, each of which says for itself how it ended. */
const TURNS_KEY = /^(?:request|response|messages|contents|conversations|output|choices)$/;
const UNKNOWN_SHAPE =
  'The row has no "response", and is no list of messages, API call, Langfuse generation or gen_ai span. Put the answer under that key.';

interface LogEntry {
  id: unknown;
  /** `undefined` for an entry that is known to hold no answer, such as a database's span. Throws if it cannot be read. */
  read(): CheckRow | undefined;
}

/** The entries in one record of a log. An export may put a whole list, batch or page of them on one line. */
export function entriesOf(record: unknown): LogEntry[] {
  const isList = Array.isArray(record) && record.length > 0 && !record.some(isMessage);
  return (isList ? record : [record]).flatMap(entriesOfItem);
}

function entriesOfItem(item: unknown): LogEntry[] {
  if (Array.isArray(item) && item.some(isMessage)) return [entryOf({ messages: item })];
  const spans = spansIn(objectOf(item));
  if (spans) return spans.map(spanEntry);
  const { data, observations, response, messages } = objectOf(item);
  const page = response === undefined && messages === undefined ? objectsOf(observations ?? data) : [];
  const isPage = page.length > 0 && Array.isArray(observations ?? data);
  return (isPage ? page : [item]).map(entryOf);
}

function entryOf(record: unknown): LogEntry {
  if (isObject(record) && record.response === undefined && isSpan(record)) return spanEntry(record);
  return {
    id: isObject(record) ? fieldsOf(record)("id") : undefined,
    read: () => withRowFinish(withStrayPrompts(readRecord(record), record), objectOf(record)),
  };
}

/** Adds the prompts that lie outside a row's turns: in a client's settings, or where a response repeats them. */
function withStrayPrompts(row: CheckRow | undefined, record: unknown): CheckRow | undefined {
  const field = fieldsOf(record);
  const answer = [bodyOf(field("response", "output"))].flat().map(objectOf);
  const echoes = formatOfAnswer(answer[0]) ? answer.map((event) => event.response ?? event) : [];
  const own = { config: field("config"), system: field("systeminstruction") };
  const holders = [own, bodyOf(field("request")), bodyOf(field("proxyserverrequest")), ...echoes].map(objectOf);
  const stray = [...new Set(holders.flatMap(promptsBeside))].filter((text) => !row?.system?.includes(text));
  if (!row || stray.length === 0) return row;
  return { ...row, system: [row.system, ...stray].filter(Boolean).join("\n"), isPlain: false };
}

/** A finish reason beside the turns is that of the last reply. */
function withRowFinish(row: CheckRow | undefined, record: JsonObject): CheckRow | undefined {
  const beside = Object.entries(record).filter(([key]) => !TURNS_KEY.test(foldKey(key)));
  const finish = statedFinish(Object.fromEntries(beside));
  if (!row || !finish) return row;
  const last = row.answers.length > 0 ? undefined : row.turns.findLast(({ role }) => role === "assistant");
  return {
    ...row,
    turns: row.turns.map((turn) =>
      turn === last && "reply" in turn ? { ...turn, reply: endedBy(turn.reply, finish) } : turn,
    ),
    answers: row.answers.map((reply) => endedBy(reply, finish)),
  };
}

function spanEntry(span: JsonObject): LogEntry {
  return { id: spanIdOf(span) ?? span.id, read: () => readSpan(span) };
}

function readRecord(record: unknown): CheckRow | undefined {
  const field = fieldsOf(record);
  const response = field("response");
  // LiteLLM keeps the request under a name of its own.
  const proxied = response === undefined ? undefined : bodyOf(field("proxyserverrequest"));
  const request = dialectOf(proxied) ? proxied : field("request");
  if (isApiCall(request, response)) {
    const call = readApiCall(request, response);
    const isBareText = typeof response === "string" && !readApiAnswer(response);
    return withSettings(field, isBareText ? { ...call, answers: [readAnswer(field)] } : call);
  }
  const hasOwnAnswer = typeof response === "string" || response === null || field("toolcalls", "functioncall");
  const messages = parsedIfJson(field("messages", "contents", "conversations"));
  if (Array.isArray(messages) && !hasOwnAnswer) return readMessages(field, messages, record);
  if (Array.isArray(messages) && request === undefined && messages.every(isKnownMessage)) {
    const { system, turns, tools } = readInput({ messages, tools: field("tools") });
    const row = readCheckRow(field);
    return { ...row, system: row.system ?? system, isPlain: row.system !== undefined, turns, tools };
  }
  const type = textOf(field("type"));
  const isObservation = response === undefined && field("traceid") !== undefined;
  if (isObservation && OTHER_OBSERVATION.test(type)) return undefined;
  const hasBothSides = field("input") !== undefined && field("output") !== undefined;
  if (response === undefined && (/^generation$/i.test(type) || (isObservation && hasBothSides))) {
    return readGeneration(field);
  }
  if (response === undefined && !hasOwnAnswer) throw badRow(UNKNOWN_SHAPE);
  // A batch's results hold each response without its request.
  const answers = typeof response === "object" ? readApiAnswer(response) : undefined;
  return readCheckRow(field, answers);
}

function readMessages(field: Fields, messages: unknown[], record: unknown): CheckRow {
  const [system, systemInstruction] = [field("system", "systemprompt"), field("systeminstruction")];
  const input = readInput({ messages, system, systemInstruction, tools: field("tools") });
  // After a last reply, a key such as `answer` holds something else, perhaps the expected answer.
  const awaited =
    input.turns.at(-1)?.role === "assistant" ? undefined : field("output", "completion", "answer", "reply");
  const answer = field("response") ?? (field("choices") ? record : awaited);
  return withSettings(field, { ...input, answers: answer === undefined ? [] : answersIn(answer) });
}

/** Langfuse's `promptId` is its own database's, so only the prompt's name is used. */
function readGeneration(field: Fields): CheckRow {
  const conversation = { ...readInput(field("input")), answers: answersIn(field("output")) };
  const promptName = textOf(field("promptname"));
  return { ...withSettings(field, conversation), promptId: undefined, promptName, failed: field("level") === "ERROR" };
}

function answersIn(output: unknown): CheckRow["answers"] {
  return readApiAnswer(output) ?? readOutput(output);
}

function withSettings(field: Fields, conversation: CheckRow): CheckRow {
  const system = conversation.system || textOf(field("system", "systemprompt"));
  return { ...readSettings(field), ...conversation, system };
}

/** Whether these are an API's bodies, and not the user's and the assistant's texts. Either may be JSON in a string. */
function isApiCall(request: unknown, response: unknown): boolean {
  const isStoredAsText = typeof request === "string";
  return dialectOf(bodyOf(request)) !== undefined && (!isStoredAsText || readApiAnswer(response) !== undefined);
}

/** Reads a request and its response as the proxy does. */
function readApiCall(request: unknown, response: unknown): Conversation {
  const [asked, answered] = [bodyOf(request), bodyOf(response)];
  const format = formatOfAnswer([answered].flat()[0]);
  // The request's own keys count first, since a gateway may log the answer in another API's shape.
  const own = dialectOf(asked, answered);
  const read = (own === chat && format === messages ? messages : own)?.readRequest(asked);
  if (!read) throw badRow('"request" is no request of a known API. Log the body as it was sent.');
  const { error } = objectOf(answered);
  const asking = { system: read.prompt, tools: read.tools, turns: read.turns };

  const answers = readApiAnswer(response);
  if (answers) return { ...asking, answers, failed: Boolean(error) };
  // An error may quote what the model had written.
  if (error) return { ...asking, answers: readOutput(answered), failed: true };
  if (typeof answered === "object" && answered !== null && !objectOf(answered).role) {
    throw badRow('"response" is no response of a known API. Log the body as it came.');
  }
  return { ...asking, answers: readOutput(answered) };
}

/** One reply for each choice of a response, whole or streamed. `undefined` if it is no response of a known API. */
function readApiAnswer(response: unknown): Reply[] | undefined {
  const answer = bodyOf(response);
  const format = formatOfAnswer([answer].flat()[0]);
  return format && readReplies(format, answer);
}

/** A gateway logs the body beside its status and headers, and a stream as the text of its events. */
function bodyOf(logged: unknown): unknown {
  const body = parsedIfJson(objectOf(parsedIfJson(logged)).body ?? logged);
  if (typeof body !== "string" || !/^(?:data|event|id)?:/.test(body)) return body;
  const events = new EventParser().parse(body, true).map(({ data }) => data);
  // Read as text, the framing of an unknown stream would break a leak into harmless pieces.
  return isObject(events[0]) ? events : body;
}
