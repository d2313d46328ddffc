import { createParser, type EventSourceMessage } from "eventsource-parser";
import { LIMITS } from "../../core/limits.js";
import type { SealedAnswer } from "../seal/sealed-answer.js";

export interface EventBatch {
  events: EventSourceMessage[];
  /** Whether the server sent a comment, as servers do to keep a connection open. */
  hasComment: boolean;
  /** The line ending that the server uses. */
  newline: string;
}

/** Returns the function that parses the next chunk of server-sent events, or without a chunk, their end. */
export function eventParser(): (chunk?: Uint8Array | string) => EventBatch {
  const decoder = new TextDecoder();
  const events: EventSourceMessage[] = [];
  let hasComment = false;
  let newline: string | undefined;
  const parser = createParser({
    maxBufferSize: LIMITS.lineBytes,
    onEvent: (event) => events.push(event),
    onComment: () => {
      hasComment = true;
    },
    onError: (error) => {
      if (error.type === "max-buffer-size-exceeded") throw error;
    },
  });
  return (chunk) => {
    // A server may end without the blank line that closes its last event.
    const text = typeof chunk === "object" ? decoder.decode(chunk, { stream: true }) : (chunk ?? "\n\n");
    newline ??= /\r?\n/.exec(text)?.[0];
    hasComment = false;
    parser.feed(text);
    return { events: events.splice(0), hasComment, newline: newline ?? "\n" };
  };
}

export function serialise({ id, event, data }: EventSourceMessage, newline: string): string {
  const line = (name: string, value: string | undefined): string =>
    value === undefined ? "" : `${name}: ${value}${newline}`;
  return line("id", id) + line("event", event) + line("data", data.replaceAll("\n", `${newline}data: `)) + newline;
}

/** Puts the sealed values back into a stream of server-sent events. */
export async function* revealEvents(
  source: AsyncIterable<Uint8Array | string>,
  sealed: SealedAnswer,
  keepAlive: string,
): AsyncGenerator<string> {
  const parse = eventParser();
  const held: EventSourceMessage[] = [];
  const reveal = (chunk?: Uint8Array | string): string => {
    const { events, hasComment, newline } = parse(chunk);
    for (const event of events) held.push(event);
    const released = [
      ...events.flatMap(({ data }) => sealed.event(data)),
      ...(chunk === undefined ? sealed.end() : []),
    ];
    const output = released.map((data, at) => serialise({ ...held[at], data }, newline)).join("");
    held.splice(0, released.length);
    return output === "" && (hasComment || chunk === keepAlive) ? keepAlive : output;
  };
  for await (const chunk of source) yield reveal(chunk);
  yield reveal();
}
