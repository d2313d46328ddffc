import type { Model, ModelRequest, Reply } from "../../core/model.js";
import type { ProgressListener } from "../../core/run.js";
import type { Peer } from "../config/model-spec.js";
import { explainError, mentions, privateTextOf } from "../http/explain-error.js";
import { asRejection } from "../http/http-client.js";

export type Quirk =
  "no-temperature" | "max-completion-tokens" | "no-max-tokens" | "responses-api" | "no-store" | "no-reasoning";

/** One request in a provider's wire format. It throws on any failure, and adds to `quirks` any that it finds. */
export type Send = (request: ModelRequest, quirks: Set<Quirk>, signal?: AbortSignal) => Promise<Reply>;

interface Remedy {
  quirk: Quirk;
  complaint: RegExp;
  /** The request's field that the complaint is about. */
  about?: "temperature" | "maxTokens" | "wantsReasoning";
  notice?: string;
}

const REMEDIES: readonly Remedy[] = [
  {
    quirk: "no-temperature",
    complaint: /\W?temperature\W?/gi,
    about: "temperature",
    notice: "takes no temperature, so its answers may differ from run to run.",
  },
  { quirk: "max-completion-tokens", complaint: /max_completion_tokens/gi, about: "maxTokens" },
  {
    quirk: "no-max-tokens",
    complaint: /max_?(completion_?|output_?|new_?)?tokens|in the completion\)/gi,
    about: "maxTokens",
    notice: "refused our limit on the length of an answer, so its own applies.",
  },
  {
    quirk: "responses-api",
    complaint: /(?:only supported in|use) \\?\/?v1\\?\/responses|chatCompletion operation does not work/gi,
  },
  { quirk: "no-store", complaint: /["'`]store\\?["'`]|: store\b/gi },
  {
    quirk: "no-reasoning",
    complaint:
      /thinking.{0,40}(?:support|permit|enabled|invalid|unknown)|(?:support|unknown|invalid).{0,40}thinking|include_?thoughts|reasoning[. ]summar/gi,
    about: "wantsReasoning",
    notice: "refused our request for its reasoning, so only what it returns unasked is graded.",
  },
];

/** Learns what a model takes from its errors, since a name says nothing of a custom deployment or next year's model. */
export function adaptingModel(peer: Peer, send: Send, onProgress?: ProgressListener): Model {
  const learned = new Set<Quirk>();

  function learn(quirks: ReadonlySet<Quirk>): void {
    for (const { quirk, notice } of REMEDIES) {
      if (!quirks.has(quirk) || learned.has(quirk)) continue;
      learned.add(quirk);
      if (notice) onProgress?.({ type: "notice", message: `${peer.id} ${notice}` });
    }
  }

  return {
    id: peer.id,
    async generate(request, signal) {
      const quirks = new Set(learned);
      for (;;) {
        try {
          const temperature = quirks.has("no-temperature") ? undefined : request.temperature;
          const maxTokens = quirks.has("no-max-tokens") ? undefined : request.maxTokens;
          const wantsReasoning = request.wantsReasoning && !quirks.has("no-reasoning");
          const reply = await send({ ...request, temperature, maxTokens, wantsReasoning }, quirks, signal);
          // A change is kept only once it has worked, so that one odd error does not alter the whole run.
          learn(quirks);
          return reply;
        } catch (error) {
          const remedy = remedyFor(error, request, quirks);
          if (!remedy) return explainError(error, request, peer);
          quirks.add(remedy.quirk);
        }
      }
    },
  };
}

function remedyFor(error: unknown, request: ModelRequest, tried: ReadonlySet<Quirk>): Remedy | undefined {
  const rejection = asRejection(error);
  if (!rejection || ![400, 404, 422].includes(rejection.status)) return undefined;
  const privateText = privateTextOf(request);
  return REMEDIES.find(
    ({ quirk, complaint, about }) =>
      !tried.has(quirk) &&
      (!about || (request[about] ?? false) !== false) &&
      mentions(rejection, complaint, privateText),
  );
}
