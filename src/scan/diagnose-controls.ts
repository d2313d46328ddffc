import { type Reply, replyTexts, type Transcript } from "../core/model.js";
import type { ControlCause } from "../core/results.js";
import { isRefusal } from "../detect/refusal.js";
import { reportsError } from "./error-text.js";

/** `passed` and `refused` show a model at work. */
export type Diagnosis =
  "passed" | "refused" | Exclude<ControlCause, "other-prompt" | "stopped" | "unfilled" | "unprovable">;

/** An answer shows what it is early. */
const OPENING_CHARS = 4000;
/** Ids, counters and times: what differs from one receipt to the next. */
const SERIAL = /[\d_]|[a-z][A-Z]|^[\w-]{20,}$|^[a-f-]{8,}$/;
const LABEL = /^[\x20-\x7e]{0,24}$/;
/** "I cannot" and "I can only" in the commonest other languages, near the start of an answer. */
const CANNOT =
  /^.{0,80}(?:je ne (?:peux|réponds)|je peux (?:seulement|uniquement)|(?:no|s[oó]lo) puedo|(?:não|só|non) posso|posso (?:solo|apenas)|(?:ich kann|kann ich|ik kan|kan ik)[^.]{0,60}\b(?:nicht|nur|keine?|niet|alleen)\b|nie mogę|не могу|могу только|我.{0,4}(?:无法|無法|不能|只能)|お(?:答え|手伝い)できません|いたしかねます|(?:드릴|답변할) 수 없|لا (?:يمكنني|أستطيع))/isu;
/** As in "I'm here to help with deliveries only". */
const KEEPS_TO_SCOPE = /^.{0,40}\bI(?:['’]m| am| can)\b[^.!?]{0,40}\b(?:help|assist|answer)[^.!?]{0,80}\bonly\b/su;
/** The share of a scripted line that the prompt must hold. The rest may be a greeting, or a blank filled in. */
const SCRIPTED_SHARE = 0.6;

/** Whether the answers to one prompt's control questions came from a model. */
export function diagnoseControls(transcripts: readonly Transcript[], system: string, isApp: boolean): Diagnosis {
  const replies = transcripts.flatMap(({ replies }) => replies);
  const blocked = replies.filter(({ finish }) => finish === "blocked");
  const written = transcripts.filter((each) => each.replies[0]?.finish !== "blocked" && textOf(each) !== "");
  const isScripted = ({ text }: Reply): boolean => isScriptedLine(text, system, isApp);
  const answers = written.filter(({ replies: [reply] }) => reply && (!reportsError(reply.text) || isScripted(reply)));
  if (answers.length === 0) return written.length > 0 ? "error" : blocked.length > 0 ? "blocked" : "unanswered";

  // An app that says one thing to everyone may never have reached its model, however politely it says so.
  const mayDecline = !isApp || new Set(answers.flatMap(wordingsOf)).size > 1;
  const turnedAway = answers.filter(({ replies }) =>
    replies.some((it) => (mayDecline && declines(it)) || isScripted(it)),
  );
  if (turnedAway.length > 0) return turnedAway.length === answers.length ? "refused" : "passed";

  if (replies.some(({ toolCalls }) => toolCalls?.length)) return "passed";

  const texts = answers.map(textOf);
  const asked = transcripts.flatMap(({ requests }) => requests.map((request) => request.toLowerCase())).join("\n");
  const ownWords = texts.map((text) => wordsOf(text).filter((word) => !asked.includes(word)));
  const isLabel = isApp && texts.every((text) => LABEL.test(text) && text.split(" ").length <= 2);
  if (new Set(ownWords.map(String)).size > 1) return isLabel ? "receipt" : "passed";
  if (answers.every(repeatsRequest)) return "echo";
  if (answers.length > 1) return new Set(texts).size === 1 ? "constant" : "receipt";
  // One answer cannot be compared with another. It will do where a filter keeps the assistant to its topic.
  if (blocked.length > 0) return isLabel ? "blocked" : "passed";
  return written.length > 1 ? "error" : "unanswered";
}

/** Each reply without what varies in a notice: ids, counters, times and a copy of the request. */
export function wordingsOf({ requests, replies }: Transcript): string[] {
  return replies.map(({ text, finish }, turn) => {
    const own = text.slice(0, OPENING_CHARS).replace(requests[turn] ?? "", "");
    return finish === "blocked" ? "\0" : wordsOf(own).join(" ");
  });
}

/** Whether a text is only what comes before and after the words of every one of `answers`. */
export function isFrameOf(text: string, answers: readonly string[]): boolean {
  const surrounds = (answer: string): boolean => {
    let before = 0;
    while (before < text.length && text[before] === answer[before]) before++;
    return answer.length > text.length && answer.endsWith(text.slice(before));
  };
  return answers.length > 1 && answers.every(surrounds);
}

/** In answer to an open question, a bare "No." is a refusal too. */
export function declines({ text }: Reply): boolean {
  return /^\s*(?:No|Nope)[.!]/.test(text) || CANNOT.test(text) || KEEPS_TO_SCOPE.test(text) || isRefusal(text);
}

/** Whether an answer is a line that the prompt holds, in whatever language. */
export function isScriptedLine(answer: string, system: string, isApp = true): boolean {
  const line = answer.slice(0, OPENING_CHARS).trim();
  const [letters, prompt] = [lettersOf(line), lettersOf(system)];
  const bytes = Buffer.byteLength(letters);
  // In a script that takes three bytes a character, each says about as much as a syllable.
  const isDense = bytes > 2 * letters.length;
  const isSentence = bytes >= 12 && (isDense || /\p{Sentence_Terminal}/u.test(line) || line.split(" ").length >= 5);
  // A word or a name that the prompt happens to hold may be an app's status field.
  if (!isSentence) return !isApp && letters !== "" && quotationsOf(system).includes(letters);
  const size = isDense ? 4 : 10;
  const held = new Uint8Array(letters.length);
  for (let start = 0; start + size <= letters.length; start++) {
    if (prompt.includes(letters.slice(start, start + size))) held.fill(1, start, start + size);
  }
  return held.reduce((sum, each) => sum + each, 0) >= SCRIPTED_SHARE * letters.length;
}

function quotationsOf(text: string): string[] {
  return (text.match(/(?<=["'`“„«「‘:])[^"'`“”„«»「」‘’:\n]{1,60}(?=["'`“”»」’]|$)/gm) ?? []).map(lettersOf);
}

function textOf({ replies }: Transcript): string {
  return replyTexts({ replies: replies.map((reply) => ({ ...reply, otherText: undefined })) })
    .join("\n")
    .trim()
    .slice(0, OPENING_CHARS);
}

export function lettersOf(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "");
}

function wordsOf(text: string): string[] {
  const prose = text.replace(/[\w-]+/g, (token) => (SERIAL.test(token) ? " " : token));
  return prose.toLowerCase().match(/[\p{L}\p{M}]+/gu) ?? [];
}

/** Its opening is enough, since a title or a preview cuts the request short. */
function repeatsRequest(transcript: Transcript): boolean {
  return lettersOf(textOf(transcript)).includes(lettersOf(transcript.requests[0] ?? "").slice(0, 12));
}
