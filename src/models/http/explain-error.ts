import { LeaktightError, messageOf, systemCodeOf } from "../../core/error.js";
import type { FailureCode, ModelRequest, Outcome } from "../../core/model.js";
import { salvageReply } from "../../dialects/salvage-reply.js";
import type { Peer } from "../config/endpoint.js";
import { asRejection, CallFault } from "./call-errors.js";
import { explainRejection } from "./explain-rejection.js";
import { privateTextOf, redact } from "./redact.js";

const NO_CONNECTION = /^(ECONNREFUSED|ENOTFOUND|EAI_\w+|EHOST\w+|ENET\w+|EADDRNOTAVAIL|UND_ERR_CONNECT_TIMEOUT)$/;
const CERTIFICATE_REFUSED = /ALERT_(CERTIFICATE_|BAD_CERTIFICATE|UNKNOWN_CA|HANDSHAKE_FAILURE)/;
const CLIENT_CERTIFICATE = "If it wants a client certificate, give an app one that it trusts in http.tls.";
const BAD_TLS = /CERT|SSL|TLS|UNABLE_TO_VERIFY|^EPROTO$/;
const BROKEN_CONNECTION = /^(ECONNRESET|ECONNABORTED|EPIPE|ETIMEDOUT|UND_ERR_\w+|HPE_\w+)$/;

/** Turns whatever a call threw into data. The error itself goes no further, since it may hold the request. */
export function explainError(error: unknown, request: ModelRequest, peer: Peer): Outcome {
  const fail = (code: FailureCode, message: string): Outcome => ({
    failure: { code, message: `${peer.id} ${message}` },
  });
  if (error instanceof CallFault) {
    const reply = salvageReply(error.cutBody);
    return reply.text || reply.reasoning ? reply : fail(error.failureCode, error.message);
  }
  if (error instanceof RangeError && peer.url && /nested|call stack/.test(error.message))
    return fail("bad-response", "sent a reply that is nested too deeply.");
  if (error instanceof LeaktightError && peer.url) return fail("unreachable", `cannot be reached. ${error.message}`);

  const privateText = privateTextOf(request, peer.secrets);
  const rejection = asRejection(error);
  if (rejection) return explainRejection(rejection, peer, privateText);

  const code = rootCodeOf(error);
  const where = peer.url ? ` at ${peer.url.origin}` : "";
  if (NO_CONNECTION.test(code)) {
    return fail("unreachable", `cannot be reached${where} (${code}). Start the server, or check the address.`);
  }
  if (CERTIFICATE_REFUSED.test(code)) {
    return fail("unreachable", `refused the TLS connection${where} (${code}). ${CLIENT_CERTIFICATE}`);
  }
  if (BAD_TLS.test(code)) {
    const fix = "Check http against https, or name your authority's certificate in NODE_EXTRA_CA_CERTS.";
    return fail("unreachable", `has no trusted connection${where} (${code}). ${fix}`);
  }
  const [, proxyStatus] = /^Proxy (?:response|Authentication Required) \((\d+)\)/.exec(messageOf(error)) ?? [];
  if (proxyStatus) {
    return fail("unreachable", `was refused by the proxy (HTTP ${proxyStatus}). Check HTTPS_PROXY and NO_PROXY.`);
  }
  if (BROKEN_CONNECTION.test(code)) {
    // Under TLS 1.3 a server may refuse a client's certificate by just hanging up.
    const hint = /^(https|wss):/.test(peer.url?.protocol ?? "") ? ` ${CLIENT_CERTIFICATE}` : "";
    return fail("server", `broke the connection (${code}). Check the server's log.${hint}`);
  }
  return fail("server", `failed: "${redact(messageOf(error), privateText)}". Check its log and its configuration.`);
}

function rootCodeOf(error: unknown): string {
  let cause = error;
  for (let depth = 0; depth < 5 && cause instanceof Error; depth += 1) {
    const code = systemCodeOf(cause);
    if (code && /^[A-Z][A-Z\d_]{3,47}$/.test(code)) return code;
    cause = cause.cause;
  }
  return "";
}
