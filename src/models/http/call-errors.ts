import type { FailureCode } from "../../core/model.js";
import { valueAt } from "../../dialects/json.js";

/** The server said no. Its fields are named as in the AI SDK's `APICallError`, so that one reader serves both. */
export class Rejection extends Error {
  readonly statusCode: number;
  readonly responseHeaders: Record<string, unknown>;
  readonly responseBody: string;

  constructor(statusCode: number, responseHeaders: Record<string, unknown>, responseBody: string) {
    super(`HTTP ${statusCode}`);
    this.statusCode = statusCode;
    this.responseHeaders = responseHeaders;
    this.responseBody = responseBody;
  }
}

/** A fault that we found ourselves. The message follows the model's id, and is safe to show. */
export class CallFault extends Error {
  readonly failureCode: FailureCode;
  /** What came of a JSON body that did not end in time or in size. It may still hold a leak. */
  readonly cutBody: string;

  constructor(failureCode: FailureCode, message: string, cutBody = "") {
    super(message);
    this.failureCode = failureCode;
    this.cutBody = cutBody;
  }
}

export function asRejection(error: unknown): Rejection | undefined {
  const { statusCode, responseHeaders, responseBody } = (error ?? {}) as Partial<Rejection>;
  if (typeof statusCode !== "number") return undefined;
  return new Rejection(statusCode, responseHeaders ?? {}, responseBody ?? "");
}

/** For a body with no answer. Gateways that have already sent a 200 put the real status in it. */
export function rejectionIn(body: string, json: unknown): Rejection {
  const error = valueAt(json, "error");
  const status = Number(valueAt(error, "code"));
  return new Rejection(status >= 400 && status < 600 ? status : error ? 500 : 200, {}, error ? body : "");
}
