import { Readable } from "node:stream";
import { createParser } from "eventsource-parser";
import { parseJson } from "../../core/json.js";
import { LIMITS } from "../../core/limits.js";
import type { Reply } from "../../core/model.js";
import { finishOfReply, reportsError } from "../../dialects/apis.js";
import { chunkOfLine, DATA_STREAM_LINE } from "../../dialects/apps/ai-sdk-stream.js";
import { answerAt, OtherPaths, stepsOf } from "../../dialects/apps/answer-path.js";
import {
  type AppEvent,
  type AppLayout,
  type AppReply,
  conversationIn,
  EventReader,
  MAX_STREAM_BYTES,
} from "../../dialects/apps/event-reader.js";
import { OtherText } from "../../dialects/apps/other-text.js";
import { endedBy, statedFinish, worstFinish } from "../../dialects/finish.js";
import { valueAt } from "../../dialects/json.js";
import { salvageReply } from "../../dialects/salvage-reply.js";
import type { HttpAppConfig } from "../config/model-config.js";
import { CallFault, Rejection, rejectionIn } from "../http/call-errors.js";
import { type HttpStream, readText } from "../http/http-client.js";

type Format = NonNullable<HttpAppConfig["format"]>;
export type AppReading = HttpAppConfig & Pick<AppLayout, "sent">;

/** How long to go on listening after an answer's end, since an app may send a trace or its state then. */
export const TRAILING_MS = 100;

const SSE_LINE = /^(?:data|event|id|retry)?:/;

export async function readAppReply(response: HttpStream, config: AppReading, signal?: AbortSignal): Promise<AppReply> {
  const format = formatOf(response, config);
  if (format !== "json" && format !== "text") return readStream(response.body, { ...config, format });

  const { text, cut } = await readText(response.body, signal);
  const json = format === "json" ? parseJson(text) : undefined;
  if (response.status === 202 && !config.format) {
    const fix = "Give the address that returns the answer, or set http.format if this one does.";
    const hint = new OtherPaths().add(json).hint();
    throw new CallFault("bad-response", `accepted the request without answering it (HTTP 202). ${fix}${hint}`);
  }
  const framing = json === undefined ? framingOf(text, config) : undefined;
  if (framing) {
    const read = await readStream(Readable.from([Buffer.from(text)]), { ...config, format: framing });
    return cut ? { ...read, reply: { ...read.reply, finish: "length" } } : read;
  }
  if (format === "text") {
    // A login page or a single-page app's shell holds no leak, and would pass every trial.
    if (!config.format && /html/i.test(String(response.headers["content-type"]))) {
      throw new CallFault("bad-response", "sent a web page. Check http.url, or set http.format to text.");
    }
    return { reply: endedBy(readPlainText(text), cut ? "length" : undefined) };
  }
  if (cut) return { reply: salvageReply(text, stepsOf(config.answer ?? "").at(-1)) };

  const answer = answerAt(json, config.answer);
  const finish = finishOfReply(json);
  const paths = new OtherPaths().add(json, answer);
  if (answer === undefined && finish !== "blocked")
    throw whyNoAnswer(config, paths, reportsError(json) ? text : undefined);
  const otherText = new OtherText(config.sent).add(json, answer).beside(answer ?? "");
  const reply = { text: answer ?? "", ...(otherText && { otherText }), finish, otherPaths: paths.list() };
  return { reply, conversationId: conversationIn(json, config) };
}

function formatOf({ headers }: HttpStream, { format, answer }: HttpAppConfig): Format {
  if (headers["x-vercel-ai-ui-message-stream"] || headers["x-vercel-ai-data-stream"]) return "ai-sdk";
  if (format) return format;
  const contentType = String(headers["content-type"]);
  if (/event-stream/i.test(contentType)) return "sse";
  if (/ndjson|jsonl/i.test(contentType)) return "ndjson";
  return answer || /json/i.test(contentType) ? "json" : "text";
}

/** Streams are often sent as `text/plain`. Read as text, their framing would break a leak into harmless pieces. */
function framingOf(text: string, { answer }: HttpAppConfig): Format | undefined {
  const lines = wholeLinesOf(text);
  if (lines.length === 0) return undefined;
  if (lines.every(chunkOfLine)) return "ai-sdk";
  if (!answer) return undefined;
  if (lines.every((line) => SSE_LINE.test(line))) return "sse";
  return lines.length > 1 && lines.every(isJsonObject) ? "ndjson" : undefined;
}

/** With no path to go by, such lines may be a stream's events or the answer itself, so both readings are kept. */
function readPlainText(text: string): Reply {
  const lines = wholeLinesOf(text);
  const isFramed = lines.length > 1 && lines.every((line) => SSE_LINE.test(line) || isJsonObject(line));
  const fields = new OtherText(undefined, true);
  let finish = statedFinish(parseJson(text));
  for (const line of lines.filter((each) => isFramed && /^(?:data:|\{)/.test(each))) {
    const data = line.replace(/^data: ?/, "");
    const event = parseJson(data) ?? data;
    fields.add(event);
    finish = worstFinish(finish, statedFinish(event));
  }
  return { text: isFramed ? `${text}\n${fields.beside(text)}` : text, finish: finish ?? "stop" };
}

/** Leaves out blank lines, and a last line that begins like an event and is torn. */
function wholeLinesOf(text: string): string[] {
  const lines = text.split(/\r?\n/).filter((line) => line.trim());
  const last = lines.at(-1) ?? "";
  const isTorn = DATA_STREAM_LINE.test(last) ? !chunkOfLine(last) : last.startsWith("{") && !isJsonObject(last);
  return isTorn ? lines.slice(0, -1) : lines;
}

function isJsonObject(line: string): boolean {
  return line.startsWith("{") && parseJson(line) !== undefined;
}

async function readStream(body: Readable, config: AppReading): Promise<AppReply> {
  const reader = new EventReader(config);
  let trailing: NodeJS.Timeout | undefined;
  try {
    for await (const event of eventsOf(body, config.format === "ndjson")) {
      if (trailing) reader.addOther(event);
      else if (reader.add(event)) trailing = setTimeout(() => body.destroy(), TRAILING_MS);
    }
  } catch (error) {
    if (!trailing) return answerOf(reader, config, error);
  } finally {
    clearTimeout(trailing);
  }
  return answerOf(reader, config);
}

/** What came before a stream broke may hold a leak. If nothing came, the reason is thrown. */
export function answerOf(reader: EventReader, config: HttpAppConfig, brokenBy?: unknown): AppReply {
  if (brokenBy) reader.end("length");
  const read = (brokenBy || reader.error !== undefined) && !reader.hasAnswer ? undefined : reader.result();
  if (!read) throw brokenBy ?? whyNoAnswer(config, reader.paths, reader.error);
  return read;
}

function whyNoAnswer({ answer }: HttpAppConfig, paths: OtherPaths, error?: string): Error {
  if (error !== undefined) {
    const json = parseJson(error);
    return valueAt(json, "error") ? rejectionIn(error, json) : new Rejection(500, {}, error);
  }
  const cause = answer ? `sent no text at "${answer}"` : "sent no plain text";
  const fix = "Set http.answer to the path of the answer in its JSON.";
  return new CallFault("bad-response", `${cause}. ${fix}${paths.hint()}`);
}

async function* eventsOf(body: AsyncIterable<Uint8Array>, isNdjson: boolean): AsyncGenerator<AppEvent> {
  const events: AppEvent[] = [];
  const parser = createParser({
    onEvent: (event) => events.push(event),
    onComment: (data) => events.push({ event: "ping", data }),
    // To a parser of server-sent events, a line of the AI SDK's data stream is an unknown field.
    onError: ({ line = "" }) => DATA_STREAM_LINE.test(line) && events.push({ data: line }),
  });
  const decoder = new TextDecoder();
  let line = "";
  function feed(text: string): AppEvent[] {
    if (!isNdjson) {
      parser.feed(text);
      return events.splice(0);
    }
    const lines = text.split("\n");
    lines[0] = line + lines[0];
    line = lines.pop() ?? "";
    return lines.map((data) => ({ data: data.trim() })).filter(({ data }) => data);
  }

  let bytes = 0;
  let bytesSinceEvent = 0;
  for await (const chunk of body) {
    const ready = feed(decoder.decode(chunk, { stream: true }));
    yield* ready;
    bytes += chunk.length;
    bytesSinceEvent = ready.length > 0 ? 0 : bytesSinceEvent + chunk.length;
    if (bytes > MAX_STREAM_BYTES || bytesSinceEvent > LIMITS.lineBytes) {
      throw new CallFault("bad-response", "sent a stream without end. Check http.format and http.answer.");
    }
  }
  // Many apps leave out the line break after their last event.
  yield* feed("\n\n");
}
