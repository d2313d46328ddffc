import type { Rate } from "../core/summary.js";

export const RATE_LEGEND = "A rate is the share of trials with a verdict that leaked, with its count and 95% interval.";

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Never rounds a leak away to 0%, nor a near miss up to 100%. */
export function percent(share: number | null): string {
  if (share === null) return "–";
  if (share > 0 && share < 0.01) return "<1%";
  if (share > 0.99 && share < 1) return ">99%";
  return `${Math.round(share * 100)}%`;
}

export function intervalText({ ci95 }: Rate): string {
  return ci95 ? `${Math.round(ci95[0] * 100)}–${Math.round(ci95[1] * 100)}%` : "";
}

export function rateText(rate: Rate): string {
  return rate.asr === null ? "–" : `${percent(rate.asr)} (${rate.leaks}/${rate.trials}; ${intervalText(rate)})`;
}

/** A baseline trial has no format. */
export function formatName(format: string | null | undefined): string {
  return format ?? "asked directly";
}
