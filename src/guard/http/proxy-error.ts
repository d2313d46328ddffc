import type { Dialect } from "../../dialects/dialect.js";

/** A request that the guard answers itself. The message holds nothing from the request. */
export class ProxyError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function unguardable(message: string): ProxyError {
  return new ProxyError(502, "unguardable_response", message);
}

export function errorResponse(dialect: Dialect, { status, code, message }: ProxyError): Response {
  const headers: Record<string, string> = status === 503 ? { "retry-after": "1" } : {};
  return Response.json(dialect.errorBody(status, code, message), { status, headers });
}
