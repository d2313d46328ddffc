import { LIMITS } from "../../core/limits.js";
import type { ApiEvent, Dialect } from "../../dialects/dialect.js";
import { EventParser, serialise } from "../../dialects/events.js";
import { unguardable } from "./proxy-error.js";

/** While events are held back, the client is sent a keep-alive after this long without a byte. */
const KEEP_ALIVE_MS = 3000;
const ENCODER = new TextEncoder();

/** One step on a body's way to the client. */
export interface Stage<Input, Output> {
  pass(input: Input, isEnd: boolean): Output | Promise<Output>;
  /** Whether to end the body now, and cancel its source. */
  isOver?(): boolean;
  /** Is called once, however the body ends. */
  close?(): void;
}

/** The same answer, with each chunk passed through a stage. It reads its source no faster than it is read itself. */
export function mapBody(answer: Response, stage: Stage<Uint8Array, Uint8Array>): Response {
  const reader = (answer.body ?? new Blob([]).stream()).getReader();
  let isClosed = false;
  const cancel = (): void => {
    if (isClosed) return;
    isClosed = true;
    reader.cancel().catch(() => undefined);
    stage.close?.();
  };
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    try {
      for (let isEmpty = true; isEmpty && !isClosed; ) {
        const { value = new Uint8Array(), done } = await reader.read();
        if (isClosed) return;
        const output = await stage.pass(value, done);
        isEmpty = output.length === 0;
        if (!isEmpty) controller.enqueue(output);
        if (done || stage.isOver?.()) cancel();
      }
      if (isClosed) controller.close();
    } catch (error) {
      cancel();
      throw error;
    }
  };
  if (!answer.body) cancel();
  return withBody(answer, new ReadableStream({ pull, cancel }, { highWaterMark: 0 }));
}

/** The same for server-sent events. Those of one chunk are passed together, and parsed when the stage asks for them. */
export function mapEvents(
  answer: Response,
  { keepAlive }: Dialect,
  stage: Stage<() => ApiEvent[], ApiEvent[]>,
): Response {
  const [decoder, parser] = [new TextDecoder(), new EventParser()];
  let lastOutput = performance.now();
  const pass = async (chunk: Uint8Array, isEnd: boolean): Promise<Uint8Array> => {
    const events = await stage.pass(() => parser.parse(decoder.decode(chunk, { stream: true }), isEnd), isEnd);
    const now = performance.now();
    // The upstream's own comments are not read, so they are not passed on.
    const isIdle = parser.hasComment || (events.length === 0 && !isEnd && now - lastOutput > KEEP_ALIVE_MS);
    const output = (isIdle ? keepAlive : "") + serialise(events, parser.newline);
    if (output !== "") lastOutput = now;
    return ENCODER.encode(output);
  };
  return mapBody(answer, { ...stage, pass });
}

export async function wholeText({ body }: Response): Promise<string> {
  const decoder = new TextDecoder();
  let [text, bytes] = ["", 0];
  const write = (chunk: Uint8Array): void => {
    bytes += chunk.length;
    if (bytes > LIMITS.answerBytes) throw unguardable("The upstream's answer is too long.");
    text += decoder.decode(chunk, { stream: true });
  };
  await body?.pipeTo(new WritableStream({ write }));
  return text + decoder.decode();
}

/** The same answer with another body. */
export function withBody(answer: Response, body: string | Response["body"], status = answer.status): Response {
  const headers = new Headers(answer.headers);
  headers.delete("content-length");
  return new Response(answer.body && body, { status, headers });
}

export function isEventStream({ ok, headers }: Response): boolean {
  return ok && /^text\/event-stream/i.test(headers.get("content-type") ?? "");
}
