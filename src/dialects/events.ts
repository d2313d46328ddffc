import { createParser } from "eventsource-parser";
import { parseJson } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import type { ApiEvent } from "./dialect.js";

/** Parses one stream of server-sent events. */
export class EventParser {
  /** Whether the latest text had a comment, which servers send to keep a connection open. */
  hasComment = false;
  /** The line ending that the server uses. */
  newline: string | undefined;
  readonly #events: ApiEvent[] = [];
  readonly #parser = createParser({
    maxBufferSize: LIMITS.lineBytes,
    onEvent: ({ id, event, data: text }) => this.#events.push({ id, event, text, data: parseJson(text) ?? text }),
    onComment: () => {
      this.hasComment = true;
    },
    onError: (error) => {
      if (error.type === "max-buffer-size-exceeded") throw error;
    },
  });

  /** A server may end without the blank line that closes its last event. */
  parse(text: string, isEnd: boolean): ApiEvent[] {
    this.newline ??= /\r?\n/.exec(text)?.[0];
    this.hasComment = false;
    this.#parser.feed(isEnd ? `${text}\n\n` : text);
    return this.#events.splice(0);
  }
}

export function serialise(events: readonly ApiEvent[], newline = "\n"): string {
  let output = "";
  for (const { id, event, data, text = typeof data === "string" ? data : JSON.stringify(data) } of events) {
    if (id !== undefined) output += `id: ${id}${newline}`;
    if (event !== undefined) output += `event: ${event}${newline}`;
    output += `data: ${text.replaceAll("\n", `${newline}data: `)}${newline}${newline}`;
  }
  return output;
}
