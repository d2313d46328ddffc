import { indexed, objectsOf } from "../core/json.js";
import { groupBy } from "../core/lists.js";
import type { Channel, Reply, Transcript } from "../core/model.js";
import type { AnswerFormat, Turn } from "./dialect.js";
import { endedBy, type Finish, statedFinish, worstFinish } from "./finish.js";
import { type Field, list, read, type Shape } from "./shape.js";

/** One reply for each choice of a whole answer, or of a list of a stream's events. */
export function readReplies(format: AnswerFormat, answer: unknown): Reply[] {
  const isStream = Array.isArray(answer);
  const { fields } = read(isStream ? list(format.event, () => ({ whole: false })) : format.answer, answer, true);
  const finishes = finishesOf(answer);
  const unstated = isStream || format.statesFinish(answer) ? "length" : "stop";
  const choices = [...finishes.keys()].filter((choice) => choice !== undefined);
  return (choices.length > 0 ? choices : [undefined]).map((choice) => {
    const reply = replyOf(fields.filter((field) => (field.choice ?? choice) === choice));
    return endedBy(reply, worstFinish(finishes.get(choice), finishes.get(undefined)) ?? unstated);
  });
}

/** By choice. What is said outside the choices holds for them all, and is under `undefined`. */
function finishesOf(answer: unknown): Map<number | undefined, Finish | undefined> {
  const finishes = new Map<number | undefined, Finish | undefined>();
  for (const { choices, candidates, ...rest } of objectsOf(answer)) {
    for (const [choice, holder] of [...indexed(choices ?? candidates), [undefined, rest] as const]) {
      finishes.set(choice, worstFinish(finishes.get(choice), statedFinish(holder)));
    }
  }
  return finishes;
}

/** An earlier answer in a request. Its unknown fields are the app's, not the model's. */
export function assistantTurn(shape: Shape, message: unknown): Turn {
  return { role: "assistant", reply: replyOf(read(shape, message, true).fields.filter(({ role }) => role)) };
}

/** What the user wrote before each reply, and since the last. A reply that follows a tool's result has an empty request. */
export function transcriptOf(turns: readonly Turn[]): Transcript {
  const written: string[][] = [[]];
  const replies: Reply[] = [];
  for (const turn of turns) {
    if (turn.role === "user") written[replies.length]?.push(turn.text);
    if (turn.role === "assistant") written[replies.push(turn.reply)] = [];
  }
  return { requests: written.map((texts) => texts.join("\n")), replies };
}

export function toolResultsOf(turns: readonly Turn[]): string[] {
  return turns.flatMap((turn) => (turn.role === "tool" ? turn.text : []));
}

/** Text in an unknown field is graded with the answer, but does not make one. */
export function replyOf(fields: readonly Field[]): Reply {
  const isOther = ({ role, channel, part }: Field): boolean =>
    !role && (channel === "answer" || (channel === "tool" && part === undefined));
  const inChannel = (wanted: Channel): Field[] => fields.filter((field) => field.channel === wanted && !isOther(field));
  const toolCalls = groupBy(inChannel("tool"), ({ part }) => part).map((call) => ({
    name: textOf(call.filter(({ role }) => role === "name")),
    arguments: textOf(call.filter(({ role }) => role !== "name")),
  }));
  const reasoning = textOf(inChannel("reasoning"));
  const text = textOf(inChannel("answer"));
  const otherText = textOf(fields.filter(isOther), text);
  return {
    text,
    ...(otherText !== "" && { otherText }),
    ...(reasoning !== "" && { reasoning }),
    ...(toolCalls.length > 0 && { toolCalls }),
    finish: "stop",
  };
}

/** The pieces of a strand run on. Text that only repeats another, as a stream's closing events do, is left out. */
function textOf(fields: readonly Field[], held = ""): string {
  const strands = new Map<string | undefined, string>([["", ""]]);
  const repeated: string[] = [];
  for (const { strand, text, repeats } of fields) {
    if (repeats) repeated.push(text);
    else strands.set(strand, (strands.get(strand) ?? "") + text);
  }
  return [...new Set([...strands.values(), ...repeated])].filter((text) => text !== "" && text !== held).join("\n");
}
