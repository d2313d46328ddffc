// The public entry. index.test.ts pins the list, so that a name cannot leave it without an upgrade step in CHANGELOG.md.
export { type HardenResult, harden, type ReportOptions, report, type ScanResult, scan } from "./api.js";
export { LeaktightError } from "./core/error.js";
export type { CustomFormat } from "./core/format.js";
export type { Model, ModelRequest, Outcome } from "./core/model.js";
export type {
  Detection,
  Detector,
  Evidence,
  PolicyRule,
  ProtectedContent,
  Severity,
  SpanClass,
} from "./core/policy.js";
export type { ProgressEvent } from "./core/run.js";
export { createDetector } from "./detect/create-detector.js";
export type { HardenOptions } from "./harden/plan-hardening.js";
export type { ModelConfig } from "./models/config/model-config.js";
export type { Finding } from "./report/render/trial-reports.js";
export type { PromptInput, ScanOptions } from "./scan/run/scan-options.js";
