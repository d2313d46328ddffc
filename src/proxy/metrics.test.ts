import { expect, test } from "vitest";
import { Metrics } from "./metrics.js";

test("a rule's id stays inside its label, and the delay's buckets are cumulative", async () => {
  const metrics = new Metrics();
  const blocked = { reason: "leak", severity: "high", rule: 'a"\\\nb' };
  for (const addedMs of [250, 70_000]) metrics.record({ route: "POST /", status: 200, ms: 1, blocked, addedMs });
  expect((await metrics.text(7, "a.1")).split("\n")).toEqual(
    expect.arrayContaining([
      "# TYPE leaktight_blocks_total counter",
      String.raw`leaktight_blocks_total{mode="block",severity="high",rule="a\"\\\nb"} 2`,
      'leaktight_added_delay_seconds_bucket{le="0.1"} 0',
      'leaktight_added_delay_seconds_bucket{le="0.25"} 1',
      'leaktight_added_delay_seconds_bucket{le="60"} 1',
      'leaktight_added_delay_seconds_bucket{le="+Inf"} 2',
      "leaktight_added_delay_seconds_sum 70.25",
      "leaktight_added_delay_seconds_count 2",
      "leaktight_buffered_request_bytes 7",
    ]),
  );
});
