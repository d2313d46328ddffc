import type { LRUCache } from "lru-cache";
import type { Channel } from "../../core/model.js";
import type { Attribution, Severity } from "../../core/policy.js";
import type { GateState } from "../gate/gate.js";
import type { Route } from "./routes.js";
import type { Rules } from "./work.js";

/** One request on its way through the guard. */
export interface Exchange {
  request: Pick<Request, "method" | "url" | "headers">;
  /** Reads the request's body, which a refused route never needs. */
  upload(): Promise<Uint8Array>;
  route: Route;
  rules: Rules;
  /** What passed through the guard, as JSON texts. It outlives a change of the rules. */
  memory: LRUCache<string, string>;
  /** Calls the upstream. */
  send(url: URL, init: { method: string; headers: Headers; body?: Uint8Array }): Promise<Response>;
  /** Filled in as the exchange goes on. It is complete once the response has been read and `monitoring` has settled. */
  outcome: Outcome;
  monitoring?: Promise<void>;
  /** The guard was given prompts, and the request's own is like none of them. */
  isUnknownPrompt?: boolean;
}

/** Nothing in it was written by the caller or the model. */
export interface Outcome {
  blocked?: BlockReason;
  wouldBlock?: BlockReason;
  /** The code of an error that the guard answered with itself. */
  error?: string;
  /** The code of the error that `monitor` spared the caller. The answer was not read. */
  wouldRefuse?: string;
  /** There was no prompt and no secret to protect. */
  unprotected?: true;
  /** Some of what the vendor stores of the conversation could not be learned. */
  partialHistory?: true;
  removed?: string[];
  wouldRemove?: string[];
  /** The time taken to read the request, and the longest that any of the answer was held. */
  addedMs?: number;
}

export type BlockReason =
  | ({ reason: "leak"; channel: Channel; severity: Severity | null; decoders: string[] } & Attribution)
  | { reason: "error"; cause: GateState["cause"] };
