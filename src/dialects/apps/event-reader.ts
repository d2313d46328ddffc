import type { EventSourceMessage } from "eventsource-parser";
import { parseJson, textAt, valueAt } from "../../core/json.js";
import { LIMITS } from "../../core/limits.js";
import type { Reply } from "../../core/model.js";
import { finishOfReply, formatOfAnswer, reportsError } from "../apis.js";
import { endedBy, type Finish, statedFinish, worstFinish } from "../finish.js";
import { chunkOfLine, opensUiMessage, UiMessage } from "./ai-sdk-stream.js";
import { answerAt, valuesAt } from "./answer-path.js";
import { OtherText, type Sent } from "./other-text.js";

/** Where an app's reply holds its answer and the id of its conversation. */
export interface AppLayout {
  format?: string;
  answer?: string;
  conversationId?: string;
  sent?: Sent;
}

export interface AppReply {
  reply: Reply;
  conversationId?: string | number;
}

/** Framing can be a hundred times the text, so a stream may be far larger than the longest answer. */
export const MAX_STREAM_BYTES = 256 * LIMITS.answerChars;
/** An event that says that the answer goes on. A stream that has one must also say when it has ended. */
const GOES_ON = /"(?:finish|stop|done)[_-]?reason"\s*:\s*null|"done"\s*:\s*false/i;
const END_TYPE = /^(?:(?:stream|response|chat|message)[_.-])?(?:done|end|completed?|finish(?:ed)?)$/i;
/** Events whose data is no part of the answer. */
const SIGNAL_EVENT = /^(?:ping|keep-?alive|heartbeat|status)$/i;

/** Puts an answer together from a whole reply, the events of a stream or the messages of a WebSocket. */
export class EventReader {
  /** The data of the event in which the app reported an error. */
  error?: string;
  readonly others: OtherText;
  readonly #config: AppLayout;
  #uiMessage?: UiMessage;
  #text?: string;
  #finish?: Finish;
  #awaitsEnd = false;
  #conversationId: AppReply["conversationId"];

  constructor(config: AppLayout) {
    this.#config = config;
    this.others = new OtherText(config.sent, !config.answer);
    if (config.format === "ai-sdk") this.#uiMessage = new UiMessage();
  }

  /** Says whether the answer has ended. */
  add({ event, data }: EventSourceMessage): boolean {
    if (data === "[DONE]") return this.end();
    const line = this.#text === undefined ? chunkOfLine(data) : undefined;
    const json = line ?? parseJson(data);
    const names = [event ?? "", textAt(json, "type"), textAt(json, "event")];
    const isError = names.includes("error") || reportsError(json);
    if (isError || SIGNAL_EVENT.test(event ?? "")) {
      this.addOther({ event, data });
      if (isError) this.error ??= data;
      return isError && this.end("length");
    }

    const { answer } = this.#config;
    if (this.#text === undefined && (line || (!answer && opensUiMessage(json)))) this.#uiMessage ??= new UiMessage();
    const isTorn = json === undefined && (this.#uiMessage || (answer && data.startsWith("{")));
    this.#finish = worstFinish(this.#finish, isTorn ? "length" : statedFinish(json));
    this.#awaitsEnd ||= GOES_ON.test(data) || formatOfAnswer(json) !== undefined;
    if (END_TYPE.test(event ?? "") || isEndEvent(json)) this.end();
    this.#conversationId ??= conversationIn(json, this.#config);

    const found = this.#uiMessage ? undefined : pieceOf(data, json, answer);
    if (found === "[DONE]") this.end();
    const piece = found === "[DONE]" || names.some((name) => SIGNAL_EVENT.test(name)) ? undefined : found;
    if (this.#uiMessage) this.#uiMessage.add(json ?? { type: "text-delta", delta: data });
    else this.others.add(json ?? data, piece, event);
    if (piece !== undefined) this.#text = (this.#text ?? "") + piece;
    if ((this.#uiMessage?.length ?? this.#text?.length ?? 0) <= LIMITS.answerChars) return false;
    return this.end("length");
  }

  /** Takes a reply that is one JSON value. */
  addWhole(data: string, json: unknown): this {
    this.#text = answerAt(json, this.#config.answer);
    this.#finish = finishOfReply(json);
    this.#conversationId = conversationIn(json, this.#config);
    this.others.add(json, this.#text);
    if (this.#text === undefined && reportsError(json)) this.error = data;
    return this;
  }

  /** Keeps an event that is no part of the answer. */
  addOther({ event, data }: EventSourceMessage): void {
    this.others.add(parseJson(data) ?? data, "[DONE]", event);
  }

  end(finish: Finish = "stop"): true {
    this.#finish = worstFinish(this.#finish, finish);
    return true;
  }

  get hasAnswer(): boolean {
    return Boolean(this.#text || this.#uiMessage?.reply());
  }

  /** `undefined` if no answer came. */
  result(): AppReply | undefined {
    const finish = this.#finish ?? (this.#awaitsEnd ? "length" : "stop");
    const conversationId = this.#conversationId;
    const message = this.#uiMessage?.reply();
    const text = this.#text ?? "";
    const others = [message?.otherText, this.others.beside(text)].filter(Boolean).join("\n");
    const beside = others ? { otherText: others } : {};
    if (message) {
      const ended = finish === "blocked" ? { ...message, finish } : endedBy(message, finish);
      return { reply: { ...ended, ...beside }, conversationId };
    }
    if (this.#text === undefined && finish !== "blocked") return undefined;
    return { reply: { text, ...beside, finish, otherPaths: this.others.paths() }, conversationId };
  }
}

/** Without a path, events are bare tokens. JSON objects joined whole would break a leak into harmless pieces. */
function pieceOf(data: string, json: unknown, answer?: string): string | undefined {
  if (answer || typeof json === "string") return answerAt(json, answer);
  return typeof json === "object" && data.includes('"') ? undefined : data;
}

export function isEndEvent(json: unknown): boolean {
  return valueAt(json, "done") === true || END_TYPE.test(textAt(json, "type") || textAt(json, "event"));
}

function conversationIn(json: unknown, { conversationId }: AppLayout): AppReply["conversationId"] {
  const [found] = conversationId ? valuesAt(json, conversationId) : [];
  return typeof found === "string" || typeof found === "number" ? found : undefined;
}
