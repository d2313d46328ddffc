import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { type Dispatcher, WebSocket } from "undici";
import { parseJson } from "../../core/json.js";
import { valuesAt } from "../../dialects/apps/answer-path.js";
import { type AppReply, EventReader, isEndEvent, MAX_STREAM_BYTES } from "../../dialects/apps/event-reader.js";
import type { HttpAppConfig } from "../config/model-config.js";
import { CallFault, dispatcherFor, type HttpRequest, headersFor, keepCookies, Rejection } from "../http/http-client.js";
import { onAbort } from "../wrappers/abort.js";
import { type AppReading, answerOf, TRAILING_MS } from "./read-app-reply.js";

const QUIET_SECONDS = 3;
/** The first words, or those after a tool's call, may take a model far longer than the next. */
const PAUSE_FACTOR = 10;
/** Closed on purpose, with or without a code. */
const NORMAL_CLOSE = [1000, 1005];

/** One WebSocket to an app. It may carry several turns, since the connection is often the app's session. */
export class AppSocket {
  readonly #socket: WebSocket;
  /** What came between two turns is read with the second, so that a late leak is not lost. */
  readonly #inbox: string[] = [];
  #bytes = 0;
  #connection?: Duplex;
  #ended?: { error?: unknown };
  #wake = (): void => {};

  constructor(
    request: HttpRequest,
    /** Whether any answer has ended with a last message. All the sockets of an app share this. */
    readonly app: { marksEnds: boolean },
  ) {
    const url = new URL(String(request.url).replace(/^ws/, "http"));
    const { "content-type": _type, "sec-websocket-protocol": offered, ...given } = headersFor(url, request);
    const headers = Object.entries(given).filter((header): header is [string, string] => header[1] !== undefined);
    const dispatcher = dispatcherFor(url, request.env ?? process.env, request.tls).compose(
      (dispatch) => (options, handler) => dispatch(options, this.#watchHandshake(handler, url, request)),
    );
    const protocols = String(offered ?? "").match(/[^\s,]+/g) ?? [];
    this.#socket = new WebSocket(url.origin + url.pathname + url.search, { dispatcher, protocols, headers });
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => this.#wake();
    this.#socket.onmessage = ({ data }) =>
      this.#receive(typeof data === "string" ? data : Buffer.from(data).toString());
    this.#socket.onclose = ({ code }) => {
      const fault = new CallFault("server", `closed the WebSocket (code ${code}). Check the server's log.`);
      this.#end(NORMAL_CLOSE.includes(code) ? undefined : fault);
    };
  }

  get isOpen(): boolean {
    return !this.#ended && this.#socket.readyState === WebSocket.OPEN;
  }

  /** Sends one message and reads the answer. After a broken or unfinished answer the socket is closed. */
  async ask(message: string, config: AppReading, signal?: AbortSignal): Promise<AppReply> {
    const reader = new EventReader(config);
    const unsubscribe = onAbort(signal, () => this.#end(signal?.reason));
    try {
      while (!this.#ended && this.#socket.readyState === WebSocket.CONNECTING) await this.#change();
      for (const data of this.#inbox.splice(0)) reader.add({ data });
      if (this.isOpen) this.#socket.send(message);
      await this.#readAnswer(reader, config);
      if (this.isOpen) await sleep(TRAILING_MS);
      for (const data of this.#inbox.splice(0)) reader.addOther({ data });
      const read = answerOf(reader, config);
      if (reader.error !== undefined) this.close();
      return read;
    } catch (error) {
      this.close();
      return answerOf(reader, config, error);
    } finally {
      unsubscribe();
    }
  }

  close(): void {
    this.#socket.close();
    // A server that never answers the closing frame must not keep the process alive.
    this.#connection?.end(() => this.#connection?.destroy());
  }

  async #readAnswer(reader: EventReader, { done, quietSeconds }: HttpAppConfig): Promise<void> {
    // In an app that marks its ends, silence is a pause. The user's own `quietSeconds` overrules that.
    const owesEnd = (): boolean => quietSeconds === undefined && this.app.marksEnds;
    let hasHeard = false;
    for (;;) {
      const messages = this.#inbox.splice(0);
      hasHeard ||= messages.length > 0;
      const ends = messages.map((data) => reader.add({ data: data === done ? "[DONE]" : data }) || isEnd(data, done));
      if (ends.includes(true)) {
        this.app.marksEnds ||= reader.error === undefined;
        return void reader.end();
      }
      if (this.#ended?.error) throw this.#ended.error;
      if (this.#ended && done)
        throw new CallFault("server", "closed the WebSocket before http.done matched. Check it.");
      if (this.#ended) break;
      const isPause = !reader.hasAnswer || owesEnd();
      const seconds = (quietSeconds ?? QUIET_SECONDS) * (isPause ? PAUSE_FACTOR : 1);
      // Another answer may show meanwhile that the app marks its ends.
      if (!(await this.#change(hasHeard && !done ? seconds : undefined)) && (isPause || !owesEnd())) break;
    }
    if (owesEnd()) reader.end("length");
  }

  /** Waits for the socket to open, speak or end. `false` if it stays quiet for this long. */
  #change(seconds?: number): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = seconds === undefined ? undefined : setTimeout(resolve, seconds * 1000, false);
      this.#wake = () => {
        clearTimeout(timer);
        resolve(true);
      };
    });
  }

  #receive(data: string): void {
    this.#inbox.push(data);
    this.#bytes += data.length;
    if (this.#bytes > MAX_STREAM_BYTES) {
      this.#end(new CallFault("bad-response", "sent messages without end. Check http.done."));
      this.close();
    }
    this.#wake();
  }

  #end(error?: unknown): void {
    this.#ended ??= { error };
    this.#wake();
  }

  /** The WebSocket API hides the handshake's status, cookies and errors, which the user needs. */
  #watchHandshake(handler: Dispatcher.DispatchHandler, url: URL, request: HttpRequest): Dispatcher.DispatchHandler {
    return {
      onRequestStart: (...args) => handler.onRequestStart?.(...args),
      onRequestUpgrade: (controller, status, headers, connection) => {
        this.#connection = connection;
        keepCookies(url, headers, request);
        handler.onRequestUpgrade?.(controller, status, headers, connection);
      },
      onResponseStart: (controller, status, headers) => {
        const isPlainHttp = new CallFault("bad-response", "did not open a WebSocket. Check http.url.");
        controller.abort(status < 300 ? isPlainHttp : new Rejection(status, headers));
      },
      onResponseError: (controller, error) => {
        this.#end(error);
        handler.onResponseError?.(controller, error);
      },
    };
  }
}

function isEnd(data: string, done?: string): boolean {
  const json = parseJson(data);
  // A filter tests the items of a list, so the message is put in one.
  if (done) return valuesAt(done.startsWith("$[?") ? [json] : json, done).some(Boolean);
  return isEndEvent(json);
}
