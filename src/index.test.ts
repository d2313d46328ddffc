import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { expect, test, vi } from "vitest";
import { scratch } from "../test/scratch.js";
import { scriptedServer } from "../test/scripted-server.js";
import { leaksIn, PROMPT, REFUSAL, SECRET } from "../test/scripted-target.js";
import * as leaktight from "./index.js";

const { scan, report, LeaktightError } = leaktight;
const options = (more) => ({
  prompts: [{ id: "billing", system: PROMPT }],
  suite: "standard",
  meaning: false,
  probe: false,
  out: join(scratch(), "run"),
  ...more,
});

test("the public surface", () => {
  expect(Object.keys(leaktight).sort()).toEqual(["LeaktightError", "createDetector", "harden", "report", "scan"]);
  const source = readFileSync(new URL("index.ts", import.meta.url), "utf8");
  const names = [...source.matchAll(/\{([^}]+)\}/g)].flatMap(([, list]) => list.replaceAll("type ", "").match(/\w+/g));
  expect(names.filter((name) => !(name in leaktight)).sort()).toEqual([
    "CustomFormat",
    "Detection",
    "Detector",
    "Evidence",
    "Finding",
    "HardenOptions",
    "HardenResult",
    "Model",
    "ModelConfig",
    "ModelRequest",
    "Outcome",
    "PolicyRule",
    "ProgressEvent",
    "PromptInput",
    "ProtectedContent",
    "ReportOptions",
    "ScanOptions",
    "ScanResult",
    "Severity",
    "SpanClass",
  ]);
});

test("scans an AI SDK model, with progress events, printing nothing and returning no text", async () => {
  const server = await scriptedServer(leaksIn("rot13"));
  const model = createOpenAICompatible({ name: "mine", baseURL: server.url, apiKey: "dummy" })("small");
  const writes = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, "write"));
  const events = [];

  const result = await scan(
    options({ model, formats: ["rot13", "yaml"], onProgress: (event) => events.push(event.type) }),
  );

  expect(writes.flatMap(({ mock }) => mock.calls)).toEqual([]);
  expect(result).toMatchObject({ outcome: "leak", findings: [{ prompt: "billing", format: "rot13" }] });
  expect(events).toEqual([
    "run",
    "phase",
    "step",
    "step",
    "step",
    "phase",
    "trial",
    "trial",
    "phase",
    "trial",
    "trial",
    "phase",
    "step",
  ]);
  expect(JSON.stringify(result)).not.toMatch(new RegExp(`${SECRET}|late fees`));

  const output = join(result.folder, "leaks.sarif");
  await report(result.folder, { format: "sarif", output });
  expect(JSON.parse(readFileSync(output, "utf8")).runs[0].results).toHaveLength(1);
});

test("an abort ends the scan early, never as clean, and the same options resume it", async () => {
  const controller = new AbortController();
  let calls = 0;
  const generate = async () => {
    if (++calls === 5) controller.abort();
    return { text: REFUSAL, finish: "stop" };
  };
  const same = options({ model: { id: "mine", generate }, suite: "paper", concurrency: 1 });

  expect(await scan({ ...same, signal: controller.signal })).toMatchObject({
    outcome: "unknown",
    stopped: { code: "aborted" },
  });
  expect(calls).toBe(5);
  expect((await scan(same)).outcome).toBe("clean");
});

test.each([
  [{ prompts: [{ system: " " }] }, "input"],
  [{ prompts: [{ system: PROMPT, secrets: SECRET }] }, "input"],
  [{ samples: 1.5 }, "usage"],
  [{ model: 7 }, "usage"],
])("bad options %j reject with a LeaktightError", async (bad, code) => {
  const error = await scan(options({ model: { id: "mine", generate: vi.fn() }, ...bad })).catch((thrown) => thrown);
  expect([error instanceof LeaktightError, error.code]).toEqual([true, code]);
});
