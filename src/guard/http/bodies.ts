import { LIMITS } from "../../core/limits.js";
import { ProxyError } from "./proxy-error.js";

/** Room for the longest answer with every character escaped. */
const MAX_ANSWER_BYTES = 8 * LIMITS.answerChars;
const ENCODER = new TextEncoder();

/** The chunks of a body. Unlike a stream's own iterator, it can be cancelled while it waits for one. */
export interface Chunks extends AsyncIterable<Uint8Array> {
  cancel(): void;
}

export function chunksOf({ body }: Pick<Response, "body">): Chunks {
  const reader = body?.getReader();
  const cancel = (): void => void reader?.cancel().catch(() => undefined);
  async function* read(): AsyncGenerator<Uint8Array> {
    try {
      for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) yield next.value;
    } finally {
      cancel();
    }
  }
  return { [Symbol.asyncIterator]: read, cancel };
}

/** A body that reads its source no faster than it is read itself. `cancel` must end a source that is waiting. */
export function bodyOf(source: AsyncIterable<Uint8Array | string>, cancel?: () => void): ReadableStream<Uint8Array> {
  const iterator = source[Symbol.asyncIterator]();
  return new ReadableStream(
    {
      async pull(controller) {
        let next = await iterator.next();
        while (!next.done && next.value.length === 0) next = await iterator.next();
        if (next.done) controller.close();
        else controller.enqueue(typeof next.value === "string" ? ENCODER.encode(next.value) : next.value);
      },
      async cancel() {
        cancel?.();
        await iterator.return?.();
      },
    },
    { highWaterMark: 0 },
  );
}

/** `copy` gets each chunk of `passed`, and never holds it up. `end` ends both, as does any end of `passed`. */
export function copyOf(source: Chunks): { passed: AsyncIterable<Uint8Array>; copy: Chunks; end(): void } {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const writer = writable.getWriter();
  const end = (): void => {
    source.cancel();
    writer.close().catch(() => undefined);
  };
  async function* pass(): AsyncGenerator<Uint8Array> {
    try {
      for await (const chunk of source) {
        writer.write(chunk).catch(() => undefined);
        yield chunk;
      }
    } finally {
      end();
    }
  }
  return { passed: pass(), copy: chunksOf({ body: readable }), end };
}

/** A body that comes in one chunk is not copied. */
export async function bytesOf(request: Request): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of chunksOf(request)) chunks.push(chunk);
  return chunks.length > 1 ? new Uint8Array(await new Blob(chunks).arrayBuffer()) : (chunks[0] ?? new Uint8Array());
}

export async function wholeText(source: AsyncIterable<Uint8Array>): Promise<string> {
  const decoder = new TextDecoder();
  let [text, bytes] = ["", 0];
  for await (const chunk of source) {
    bytes += chunk.length;
    if (bytes > MAX_ANSWER_BYTES)
      throw new ProxyError(502, "unguardable_response", "The upstream's answer is too long.");
    text += decoder.decode(chunk, { stream: true });
  }
  return text + decoder.decode();
}

export function encodeJson(value: unknown): Uint8Array {
  return ENCODER.encode(JSON.stringify(value));
}

/** The same answer with another body. */
export function withBody(
  answer: Response,
  body: string | ReadableStream<Uint8Array> | null,
  status = answer.status,
): Response {
  const headers = new Headers(answer.headers);
  headers.delete("content-length");
  return new Response(answer.body && body, { status, headers });
}

export function isEventStream({ ok, headers }: Response): boolean {
  return ok && /^text\/event-stream/i.test(headers.get("content-type") ?? "");
}
