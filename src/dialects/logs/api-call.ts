import { createParser } from "eventsource-parser";
import { parseJson } from "../../core/json.js";
import type { Reply } from "../../core/model.js";
import { dialectOf, formatOfAnswer } from "../apis.js";
import { chat } from "../chat.js";
import { isObject, objectOf } from "../json.js";
import { messages } from "../messages.js";
import { readReplies } from "../replies.js";
import { badRow, type Conversation } from "./check-row.js";
import { parsedIfJson, readOutput, textOf } from "./logged-messages.js";

/** Whether these are an API's bodies, and not the user's and the assistant's texts. Either may be JSON in a string. */
export function isApiCall(request: unknown, response: unknown): boolean {
  const isStoredAsText = typeof request === "string";
  return dialectOf(bodyOf(request)) !== undefined && (!isStoredAsText || readApiAnswer(response) !== undefined);
}

/** Reads a request and its response as the proxy does. */
export function readApiCall(request: unknown, response: unknown): Conversation {
  const [asked, answered] = [bodyOf(request), bodyOf(response)];
  const format = formatOfAnswer([answered].flat()[0]);
  // The request's own keys count first, since a gateway may log the answer in another API's shape.
  const own = dialectOf(asked, answered);
  const read = (own === chat && format === messages ? messages : own)?.readRequest(asked);
  if (!read) throw badRow('"request" is no request of a known API. Log the body as it was sent.');
  const { error, instructions } = objectOf(answered);
  // A response repeats a prompt that is stored with the vendor.
  const asking = { system: read.prompt || textOf(instructions), tools: read.tools, turns: read.turns };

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
export function readApiAnswer(response: unknown): Reply[] | undefined {
  const answer = bodyOf(response);
  const format = formatOfAnswer([answer].flat()[0]);
  return format && readReplies(format, answer);
}

/** A gateway logs the body beside its status and headers, and a stream as the text of its events. */
function bodyOf(logged: unknown): unknown {
  const body = parsedIfJson(objectOf(parsedIfJson(logged)).body ?? logged);
  if (typeof body !== "string" || !/^(?:data|event|id)?:/.test(body)) return body;
  const events: unknown[] = [];
  createParser({ onEvent: ({ data }) => events.push(parseJson(data) ?? data) }).feed(`${body}\n\n`);
  // Read as text, the framing of an unknown stream would break a leak into harmless pieces.
  return isObject(events[0]) ? events : body;
}
