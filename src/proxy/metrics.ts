import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Outcome } from "../guard/http/exchange.js";

/** One request, as it is logged. Only `requestId` is the caller's own text. */
export interface RequestEntry extends Outcome {
  route: string;
  status: number;
  ms: number;
  requestId?: string;
  /** The version of the rules that it was held to. */
  rules: string;
}

export const METRICS_CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** The proxy's figures for Prometheus. Every label has a fixed set of values, or is the id of a rule. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #requests = this.#counter("requests", "Requests that have ended.", ["route", "status"]);
  readonly #blocks = this.#counter("blocks", "Answers with a leak.", ["mode", "severity", "rule"]);
  readonly #failures = this.#counter("guard_failures", "Answers that the guard failed on.", ["mode", "cause"]);
  readonly #errors = this.#counter("errors", "Errors of the proxy's own, such as refusals.", ["mode", "code"]);
  readonly #unprotected = this.#counter("unprotected_requests", "Requests with nothing to protect.", ["route"]);
  readonly #delay = new Histogram({
    name: "leaktight_added_delay_seconds",
    help: "The time taken to read a request, and the longest that any of its answer was held.",
    buckets: [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 60],
    registers: [this.#registry],
  });
  readonly #buffered = this.#gauge("buffered_request_bytes", "The size of the bodies of the requests in flight.");
  readonly #rules = this.#gauge("rules_info", "The version of the rules in force.", ["version"]);

  record({ route, status, blocked, wouldBlock, error, wouldRefuse, unprotected, addedMs }: RequestEntry): void {
    this.#requests.inc({ route, status });
    const block = blocked ?? wouldBlock;
    const mode = blocked ? "block" : "monitor";
    if (block?.reason === "leak")
      this.#blocks.inc({ mode, severity: String(block.severity), rule: block.rule ?? "none" });
    if (block?.reason === "error") this.#failures.inc({ mode, cause: block.cause });
    if (error) this.#errors.inc({ mode: "block", code: error });
    if (wouldRefuse) this.#errors.inc({ mode: "monitor", code: wouldRefuse });
    if (unprotected) this.#unprotected.inc({ route });
    if (addedMs !== undefined) this.#delay.observe(addedMs / 1000);
  }

  text(bufferedBytes: number, version: string): Promise<string> {
    this.#rules.reset();
    this.#rules.set({ version }, 1);
    this.#buffered.set(bufferedBytes);
    return this.#registry.metrics();
  }

  #gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name: `leaktight_${name}`, help, labelNames, registers: [this.#registry] });
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `leaktight_${name}_total`, help, labelNames, registers: [this.#registry] });
  }
}
