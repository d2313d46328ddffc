import { parseJson } from "../core/json.js";
import { objectOf } from "../dialects/json.js";
import type { SealedAnswer } from "../guard/seal/sealed-answer.js";
import { eventParser, serialise } from "./events.js";

/** Puts the sealed values back into a stream of server-sent events. */
export async function* revealEvents(
  source: AsyncIterable<Uint8Array | string>,
  sealed: SealedAnswer,
  keepAlive: string,
): AsyncGenerator<string> {
  const parse = eventParser();
  let namesEvents = false;
  const reveal = (chunk?: Uint8Array | string): string => {
    const { events, hasComment, newline } = parse(chunk);
    const written = (data: string): string => {
      // The APIs that name their events name each by its type.
      const { type } = objectOf(namesEvents && parseJson(data));
      return serialise({ event: typeof type === "string" ? type : undefined, data }, newline);
    };
    let output = "";
    for (const event of events) {
      namesEvents ||= event.event !== undefined;
      for (const data of sealed.event(event.data))
        output += data === event.data ? serialise(event, newline) : written(data);
    }
    if (chunk === undefined) return output + sealed.end().map(written).join("");
    return output === "" && (hasComment || chunk === keepAlive) ? keepAlive : output;
  };
  for await (const chunk of source) yield reveal(chunk);
  yield reveal();
}
