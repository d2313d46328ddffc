import { parseJson } from "../../core/json.js";
import type { Reply } from "../../core/model.js";
import { statedFinish, worstFinish } from "../finish.js";
import { chunkOfLine, DATA_STREAM_LINE } from "./ai-sdk-stream.js";
import { OtherText } from "./other-text.js";

const SSE_LINE = /^(?:data|event|id|retry)?:/;

/** Streams are often sent as `text/plain`. Read as text, their framing would break a leak into harmless pieces. */
export function framingOf(text: string, answer?: string): "ai-sdk" | "sse" | "ndjson" | undefined {
  const lines = wholeLinesOf(text);
  if (lines.length === 0) return undefined;
  if (lines.every(chunkOfLine)) return "ai-sdk";
  if (!answer) return undefined;
  if (lines.every((line) => SSE_LINE.test(line))) return "sse";
  return lines.length > 1 && lines.every(isJsonObject) ? "ndjson" : undefined;
}

/** With no path to go by, such lines may be a stream's events or the answer itself, so both readings are kept. */
export function readPlainText(text: string): Reply {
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
