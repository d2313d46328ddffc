// Every name here is a promise: programs written against it keep working. Nothing that it imports uses a Node API.
export type { PolicyRule } from "../core/policy.js";
export type { Block } from "./gate/block.js";
export {
  type AnswerOptions,
  type CheckResult,
  createGuard,
  type Guard,
  type GuardOptions,
} from "./gate/create-guard.js";
export { type GuardMiddleware, guardMiddleware } from "./guard-middleware.js";
export { type GuardFetchOptions, guardFetch } from "./http/guard-fetch.js";
export type { SealOptions } from "./seal/seals.js";
