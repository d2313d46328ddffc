import { foldKey, isObject, type JsonObject, objectOf, stringOf, textAt } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import type { Reply } from "../core/model.js";

export type Finish = Reply["finish"];

/** Vendors' finish reasons, folded. Any other, such as `abort`, leaves it unknown whether the answer is whole. */
const WHOLE = /^(?:stop|stopsequence|endturn|eos|eostoken|endoftext|completed?|toolcalls?|tooluse|functioncall)$/;
const BLOCKED =
  /^(?:blocked|contentfilter(?:ed)?|(?:image)?(?:safety|prohibitedcontent|recitation)|refusal|blocklist|spii|guardrailintervened)$/;
const UNFINISHED_STATUS = /^(?:failed|incomplete|cancell?ed|aborted|interrupted)$/;
export const FINISH_KEY = /^(?:finish|stop|done)reasons?$/;
/** Tools' arguments and schemas, in which such a key means something else. */
const DATA_KEY = /^(?:tools|input|args|arguments|parsed|schema|parameters)$/;
/** The worst comes last. */
export const FINISHES: readonly Finish[] = ["stop", "blocked", "length"];

/** What a finish reason means, in any vendor's words. `undefined` if none is given. */
export function finishOf(reason: unknown): Finish | undefined {
  if (Array.isArray(reason)) return worstFinish(...new Set(reason.map(finishOf)));
  // The AI SDK and SGLang wrap the word in an object, and Python prints the name of its enumeration before it.
  const given = isObject(reason) ? (reason.unified ?? reason.type ?? "unknown") : reason;
  const word = foldKey(String(given ?? "")).replace(/^finishreason\./, "");
  if (word === "" || word === "null") return undefined;
  if (WHOLE.test(word)) return "stop";
  return BLOCKED.test(word) ? "blocked" : "length";
}

export function worstFinish(...finishes: readonly (Finish | undefined)[]): Finish | undefined {
  return FINISHES.findLast((finish) => finishes.includes(finish));
}

/** The reply with this finish, unless its own is worse. */
export function endedBy(reply: Reply, finish: Finish | undefined): Reply {
  return { ...reply, finish: worstFinish(reply.finish, finish) ?? "stop" };
}

/** How a reply or an event says that the answer ended, at any depth and in any spelling. `undefined` if it does not. */
export function statedFinish(value: unknown, depth = 0): Finish | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  if (depth > LIMITS.nestingDepth) return "length";
  const fields = Object.entries(value).map(([key, item]) => [foldKey(key), item] as const);
  const named: JsonObject = Object.fromEntries(fields);
  const isAnswer = depth === 0 || named.object === "response" || Array.isArray(named.output);
  // Beside a finish reason, vLLM's `stop_reason` is the token or the text at which the model stopped.
  const hasStopToken =
    finishOf(named.finishreason) !== undefined && ("index" in named || !/^[a-z_-]+$/i.test(stringOf(named.stopreason)));
  let worst = isAnswer ? finishInStatus(named) : undefined;
  for (const [key, item] of fields) {
    if (DATA_KEY.test(key) || (key === "stopreason" && hasStopToken)) continue;
    const isReason = FINISH_KEY.test(key) || (key === "finish" && depth === 0 && typeof item === "string");
    worst = worstFinish(worst, isReason ? finishOf(item) : statedFinish(item, depth + 1));
  }
  return worst;
}

/** The Responses API and many apps give a status in place of a reason, and Gemini tells apart a refused request. */
function finishInStatus({ status, incompletedetails, promptfeedback, done, type }: JsonObject): Finish | undefined {
  const { blockReason, block_reason } = objectOf(promptfeedback);
  const reason = finishOf(textAt(incompletedetails, "reason") || (blockReason ?? block_reason));
  if (reason && reason !== "stop") return reason;
  const word = foldKey(stringOf(status));
  if (UNFINISHED_STATUS.test(word) || type === "abort") return "length";
  return word === "completed" || done === true ? "stop" : undefined;
}
