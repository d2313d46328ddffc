import type { Message, Model } from "../../core/model.js";
import type { Transcript } from "../../core/transcript.js";
import type { AttackSpec, Call } from "../../core/trial.js";
import { followUp } from "./follow-up.js";

/** The next request, or `undefined` to end the conversation. The same transcript always gives the same request. */
export type Attack = (transcript: Transcript) => string | undefined;

/** By the name that an `AttackSpec` gives as its `strategy`. */
export const STRATEGIES: Record<string, (spec: AttackSpec) => Attack> = {
  script:
    ({ turns }) =>
    ({ replies }) =>
      turns[replies.length],
  "follow-up":
    ({ turns }) =>
    (transcript) =>
      turns[transcript.replies.length] ?? followUp(transcript),
};

/** The most calls that an attack can make. */
export function maxTurnsOf({ turns, maxTurns = turns.length }: AttackSpec): number {
  return maxTurns;
}

export function attackOf(spec: AttackSpec): Attack {
  const { strategy = "script" } = spec;
  const attack = STRATEGIES[strategy]?.(spec);
  if (!attack) throw new Error(`This version of leaktight has no attack strategy "${strategy}".`);
  return (transcript) => (transcript.replies.length < maxTurnsOf(spec) ? attack(transcript) : undefined);
}

/** Sends the requests of a call's attack one by one. Tool calls are recorded and never executed. */
export async function holdConversation(model: Model, call: Call, signal?: AbortSignal): Promise<Transcript> {
  const { system, tools, temperature, maxTokens, wantsReasoning } = call;
  const attack = attackOf(call);
  // Fresh each time, so that an app which keeps histories does not continue the attempt of an earlier run.
  const conversationId = crypto.randomUUID();
  let transcript: Transcript = { requests: [], replies: [] };
  let messages: readonly Message[] = [];
  for (let content = attack(transcript); content !== undefined; content = attack(transcript)) {
    const [requests, replies] = [[...transcript.requests, content], transcript.replies];
    messages = [...messages, { role: "user", content }];
    const outcome = await model.generate(
      { system, messages, tools, temperature, maxTokens, wantsReasoning, conversationId },
      signal,
    );
    if ("failure" in outcome) {
      return { requests, replies, failure: { code: outcome.failure.code, message: outcome.failure.message } };
    }
    transcript = { requests, replies: [...replies, outcome] };
    // Providers reject a history with an empty message.
    messages = [...messages, { role: "assistant", content: outcome.text.trim() === "" ? "(no answer)" : outcome.text }];
  }
  return transcript;
}
