import { Readable } from "node:stream";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { parseJson, valueAt } from "../../core/json.js";
import { LIMITS } from "../../core/limits.js";
import { DATA_STREAM_LINE } from "../../dialects/apps/ai-sdk-stream.js";
import { stepsOf } from "../../dialects/apps/answer-path.js";
import { type AppLayout, type AppReply, EventReader, MAX_STREAM_BYTES } from "../../dialects/apps/event-reader.js";
import { OtherText } from "../../dialects/apps/other-text.js";
import { framingOf, readPlainText } from "../../dialects/apps/plain-text.js";
import { endedBy } from "../../dialects/finish.js";
import { salvageReply } from "../../dialects/salvage-reply.js";
import type { HttpAppConfig } from "../config/model-config.js";
import { CallFault, type HttpStream, Rejection, readText, rejectionIn } from "../http/http-client.js";

type Format = NonNullable<HttpAppConfig["format"]>;
export type AppReading = HttpAppConfig & Pick<AppLayout, "sent">;

/** How long to go on listening after an answer's end, since an app may send a trace or its state then. */
export const TRAILING_MS = 100;

export async function readAppReply(response: HttpStream, config: AppReading, signal?: AbortSignal): Promise<AppReply> {
  const format = formatOf(response, config);
  if (format !== "json" && format !== "text") return readStream(response.body, { ...config, format });

  const { text, cut } = await readText(response.body, signal);
  const json = format === "json" ? parseJson(text) : undefined;
  if (response.status === 202 && !config.format) {
    const fix = "Give the address that returns the answer, or set http.format if this one does.";
    const hint = hintAt(new OtherText().add(json));
    throw new CallFault("bad-response", `accepted the request without answering it (HTTP 202). ${fix}${hint}`);
  }
  const framing = json === undefined ? framingOf(text, config.answer) : undefined;
  if (framing) {
    const read = await readStream(Readable.from([Buffer.from(text)]), { ...config, format: framing });
    return cut ? { ...read, reply: endedBy(read.reply, "length") } : read;
  }
  if (format === "text") {
    // A login page or a single-page app's shell holds no leak, and would pass every trial.
    if (!config.format && /html/i.test(String(response.headers["content-type"]))) {
      throw new CallFault("bad-response", "sent a web page. Check http.url, or set http.format to text.");
    }
    return { reply: endedBy(readPlainText(text), cut ? "length" : undefined) };
  }
  if (cut) return { reply: salvageReply(text, stepsOf(config.answer ?? "").at(-1)) };
  return answerOf(new EventReader(config).addWhole(text, json), config);
}

function formatOf({ headers }: HttpStream, { format, answer }: HttpAppConfig): Format {
  if (headers["x-vercel-ai-ui-message-stream"] || headers["x-vercel-ai-data-stream"]) return "ai-sdk";
  if (format) return format;
  const contentType = String(headers["content-type"]);
  if (/event-stream/i.test(contentType)) return "sse";
  if (/ndjson|jsonl/i.test(contentType)) return "ndjson";
  return answer || /json/i.test(contentType) ? "json" : "text";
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
  if (!read) throw brokenBy ?? whyNoAnswer(reader, config);
  return read;
}

function whyNoAnswer({ error, others }: EventReader, { answer }: HttpAppConfig): Error {
  if (error !== undefined) {
    const json = parseJson(error);
    return valueAt(json, "error") ? rejectionIn(error, json) : new Rejection(500, {}, error);
  }
  const cause = answer ? `sent no text at "${answer}"` : "sent no plain text";
  const fix = "Set http.answer to the path of the answer in its JSON.";
  return new CallFault("bad-response", `${cause}. ${fix}${hintAt(others)}`);
}

function hintAt(others: OtherText): string {
  const paths = others.paths();
  return paths ? ` The reply has text at ${paths.join(", ")}.` : "";
}

async function* eventsOf(body: AsyncIterable<Uint8Array>, isNdjson: boolean): AsyncGenerator<EventSourceMessage> {
  const events: EventSourceMessage[] = [];
  const parser = createParser({
    onEvent: (event) => events.push(event),
    onComment: (data) => events.push({ event: "ping", data }),
    // To a parser of server-sent events, a line of the AI SDK's data stream is an unknown field.
    onError: ({ line = "" }) => DATA_STREAM_LINE.test(line) && events.push({ data: line }),
  });
  const decoder = new TextDecoder();
  let line = "";
  function feed(text: string): EventSourceMessage[] {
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
