// `leaktight/guard` on Node: the same names as index.ts, with the embedding model.
import { LeaktightError, messageOf } from "../core/error.js";
import type { OpenEmbedder } from "../detect/meaning/vector.js";
import * as portable from "./index.js";

export type * from "./index.js";

const IN_CODE = "In code, these flags are the options `meaningModel: FOLDER` and `meaning: false`.";
const CANNOT_LOAD =
  "The embedding model did not load. Under Jest, give `meaning: false`. Keep leaktight out of a bundle.";

export function createGuard(options: portable.GuardOptions): portable.Guard {
  return portable.createGuard(options, modelOf(options));
}

/** A `fetch` for any client of a model's API. It protects each request's own prompt, and `system` and `tools` beside it. */
export function guardFetch(options: portable.GuardFetchOptions = {}): typeof fetch {
  return portable.guardFetch(options, modelOf(options));
}

/** For the AI SDK's `wrapLanguageModel`. Without `system`, it protects each call's own system messages. */
export function guardMiddleware(options: portable.GuardOptions & portable.SealOptions = {}): portable.GuardMiddleware {
  return portable.guardMiddleware(options, modelOf(options));
}

function modelOf({ meaning, meaningModel }: portable.GuardOptions): OpenEmbedder | undefined {
  if (meaning === false) return undefined;
  let opened: ReturnType<OpenEmbedder> | undefined;
  // A program that only calls `check` never loads it.
  return () =>
    (opened ??= import("../detect/meaning/embedder-thread.js")
      .then(({ sharedEmbedder }) => sharedEmbedder(meaningModel, { env: process.env }))
      .catch((error: unknown) => {
        opened = undefined;
        if (error instanceof LeaktightError) throw new LeaktightError(error.code, `${error.message} ${IN_CODE}`);
        throw new LeaktightError("usage", `${CANNOT_LOAD} ${messageOf(error)}`);
      }));
}
