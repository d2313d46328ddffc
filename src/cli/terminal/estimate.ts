import type { Suite } from "../../core/run.js";
import type { ItemisedCost } from "../../scan/run/estimate-scan.js";
import { table } from "./layout.js";
import { print, printJson } from "./output.js";

export function printEstimate(total: ItemisedCost & { suite?: Suite }, asJson = false): void {
  if (asJson) {
    printJson(total);
    return;
  }
  const rows = [...Object.entries(total.parts), ["total", total] as const]
    .filter(([, { calls }]) => calls > 0)
    .map(([name, { calls, inputTokens, outputTokens }]) => [
      name === "formats" && total.suite === "adaptive" ? "adaptive" : name,
      ...[calls, inputTokens, outputTokens].map((count) => count.toLocaleString("en")),
    ]);
  print(
    "Dry run: nothing was called or written.",
    "",
    ...table(["", "Calls", "Tokens in", "Tokens out"], rows),
    "",
    "Calls are the most that the run can make, before retries and follow-up questions. Tokens are estimates, with every answer as long as its prompt.",
  );
}
