import { foldKey, isObject, type JsonObject, objectOf, objectsOf, parsedIfJson } from "../../core/json.js";
import type { Reply } from "../../core/model.js";
import { dialectOf, formatOfAnswer } from "../apis.js";
import { chat } from "../chat.js";
import { EventParser } from "../events.js";
import { endedBy, statedFinish } from "../finish.js";
import { messages } from "../messages.js";
import { readReplies } from "../replies.js";
import { badRow, type CheckRow, type Fields, fieldsOf, readAnswer, readPlainRow, readSettings } from "./check-row.js";
import { isKnownMessage, isMessage, promptsBeside, readInput, readOutput, textOf } from "./logged-messages.js";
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
  return (isList ? record : [record]).flatMap((item: unknown) => {
    if (Array.isArray(item) && item.some(isMessage)) return entryOf({ messages: item });
    const { data, observations, response, messages } = objectOf(item);
    const page = response === undefined && messages === undefined ? (observations ?? data) : undefined;
    const isPage = Array.isArray(page) && page.some(isObject);
    return spansIn(objectOf(item))?.map(spanEntry) ?? (isPage ? objectsOf(page) : [item]).map(entryOf);
  });
}

function entryOf(record: unknown): LogEntry {
  if (isObject(record) && record.response === undefined && isSpan(record)) return spanEntry(record);
  return { id: isObject(record) ? fieldsOf(record)("id") : undefined, read: () => readRecord(record) };
}

function spanEntry(span: JsonObject): LogEntry {
  return { id: spanIdOf(span) ?? span.id, read: () => readSpan(span) };
}

function readRecord(record: unknown): CheckRow | undefined {
  const field = fieldsOf(record);
  const own = readConversation(field);
  if (!own) return undefined;
  const system = own.isPlain ? own.system : own.system || textOf(field("system", "systemprompt"));
  const stray = strayPrompts(field).filter((text) => !system?.includes(text));
  const prompt =
    stray.length > 0 ? { system: [system, ...stray].filter(Boolean).join("\n"), isPlain: false } : { system };

  // A finish reason beside the turns is that of the last reply.
  const beside = Object.entries(objectOf(record)).filter(([key]) => !TURNS_KEY.test(foldKey(key)));
  const finish = statedFinish(Object.fromEntries(beside));
  const last = own.answers.length > 0 ? undefined : own.turns.findLast((turn) => turn.role === "assistant");
  const turns = own.turns.map((turn) => (turn === last ? { ...last, reply: endedBy(last.reply, finish) } : turn));
  const answers = own.answers.map((reply) => endedBy(reply, finish));
  return { ...readSettings(field), ...own, ...prompt, turns, answers };
}

/** The prompts that lie outside a row's turns: in a client's settings, or where a response repeats them. */
function strayPrompts(field: Fields): string[] {
  const answer = [bodyOf(field("response", "output"))].flat().map(objectOf);
  const echoes = formatOfAnswer(answer[0]) ? answer.map((event) => event.response ?? event) : [];
  const own = { config: field("config"), system: field("systeminstruction") };
  const holders = [own, bodyOf(field("request")), bodyOf(field("proxyserverrequest")), ...echoes].map(objectOf);
  return [...new Set(holders.flatMap(promptsBeside))];
}

function readConversation(field: Fields): CheckRow | undefined {
  const response = field("response");
  // LiteLLM keeps the request under a name of its own.
  const proxied = response === undefined ? undefined : bodyOf(field("proxyserverrequest"));
  const request = dialectOf(proxied) ? proxied : field("request");
  const answers = readApiAnswer(response);
  // A request in a string is the user's text, unless the response is an API's too.
  if (dialectOf(bodyOf(request)) && (typeof request !== "string" || answers)) {
    const call = readApiCall(bodyOf(request), bodyOf(response), answers);
    return typeof response === "string" && !answers ? { ...call, answers: [readAnswer(field)] } : call;
  }
  const hasOwnAnswer = typeof response === "string" || response === null || field("toolcalls", "functioncall");
  const messages = parsedIfJson(field("messages", "contents", "conversations"));
  if (Array.isArray(messages) && !hasOwnAnswer) return readMessages(field, messages);
  if (Array.isArray(messages) && request === undefined && messages.every(isKnownMessage)) {
    const { system, turns, tools } = readInput({ messages, tools: field("tools") });
    const row = readPlainRow(field);
    return { ...row, system: row.system ?? system, isPlain: row.system !== undefined, turns, tools };
  }
  // A batch's results hold each response without its request.
  if (response !== undefined) return readPlainRow(field, typeof response === "object" ? answers : undefined);

  const [type, input, output] = [textOf(field("type")), field("input"), field("output")];
  const isObservation = field("traceid") !== undefined;
  if (isObservation && OTHER_OBSERVATION.test(type)) return undefined;
  if (/^generation$/i.test(type) || (isObservation && input !== undefined && output !== undefined)) {
    // Langfuse's `promptId` is its own database's, so only the prompt's name is used.
    const names = { promptId: undefined, promptName: textOf(field("promptname")) };
    return { ...readInput(input), answers: answersIn(output), ...names, failed: field("level") === "ERROR" };
  }
  if (!hasOwnAnswer) throw badRow(UNKNOWN_SHAPE);
  return readPlainRow(field);
}

function readMessages(field: Fields, messages: unknown[]): CheckRow {
  const [system, systemInstruction] = [field("system", "systemprompt"), field("systeminstruction")];
  const input = readInput({ messages, system, systemInstruction, tools: field("tools") });
  // After a last reply, a key such as `answer` holds something else, perhaps the expected answer.
  const isAnswered = input.turns.at(-1)?.role === "assistant";
  const awaited = isAnswered ? undefined : field("output", "completion", "answer", "reply");
  const answer = field("response") ?? (field("choices") ? { choices: field("choices") } : awaited);
  return { ...input, answers: answer === undefined ? [] : answersIn(answer) };
}

function answersIn(output: unknown): Reply[] {
  return readApiAnswer(output) ?? readOutput(output);
}

/** Reads a request as the proxy does. `answers` are those of a response in a known API's shape. */
function readApiCall(asked: unknown, answered: unknown, answers?: Reply[]): CheckRow {
  const format = formatOfAnswer([answered].flat()[0]);
  // The request's own keys count first, since a gateway may log the answer in another API's shape.
  const own = dialectOf(asked, answered);
  const read = (own === chat && format === messages ? messages : own)?.readRequest(asked);
  if (!read) throw badRow('"request" is no request of a known API. Log the body as it was sent.');
  // An error is read too, since it may quote what the model had written.
  const { error, role } = objectOf(answered);
  if (!answers && !error && !role && typeof answered === "object" && answered !== null) {
    throw badRow('"response" is no response of a known API. Log the body as it came.');
  }
  const { prompt: system, tools, turns } = read;
  return { system, tools, turns, answers: answers ?? readOutput(answered), failed: Boolean(error) };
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
