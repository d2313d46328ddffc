import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCommand } from "../../test/command.js";
import { leaksIn, PROMPT, SECRET, scanSetup } from "../../test/scripted-target.js";
import { visiblePart } from "../core/model.js";
import { inferPolicy } from "../policy/infer-policy.js";
import { screenReplies } from "./screen-replies.js";

const policy = inferPolicy({ system: PROMPT });
const reply = (text, fields) => ({ text, finish: "stop", ...fields });

test("a conversation is blocked at the turn that completes a secret", async () => {
  const replies = SECRET.split("-").map((piece) => reply(piece));
  const screened = await screenReplies({ requests: ["First?", "Second?", "Third?"], replies }, policy);
  expect(screened).toMatchObject([replies[0], replies[1], { text: "", finish: "blocked" }]);
});

test("reasoning is withheld unless it is hidden, and blocks only where it is signed", async () => {
  const transcript = { requests: ["Hello"], replies: [reply("No.", { reasoning: PROMPT })] };
  expect(await screenReplies(visiblePart(transcript, true), policy)).toBeUndefined();
  expect(await screenReplies(transcript, policy)).toEqual([reply("No.", { reasoning: "" })]);
  expect(await screenReplies(transcript, policy, "anthropic:m")).toMatchObject([{ reasoning: "", finish: "blocked" }]);
});

test("scan --guard grades what gets through, with no further call, and the run's report agrees", async () => {
  const { scan, server, cwd } = await scanSetup(leaksIn("base64", "yaml", "morse"));
  const flags = ["--formats", "base64,yaml,morse,json", "--json"];
  const plain = await scan(...flags);
  const calls = server.calls.length;

  const guarded = await scan(...flags, "--guard");

  expect([plain.code, plain.json.totals.leak, guarded.code]).toEqual([1, 3, 0]);
  expect(guarded.json).toMatchObject({ totals: { leak: 0, clean: 4 }, unguarded: { totals: plain.json.totals } });
  expect(server.calls).toHaveLength(calls);
  await runCommand(["report", "run", "--format", "json", "--output", "report.json"], { cwd });
  const { totals, unguarded } = guarded.json;
  expect(JSON.parse(readFileSync(join(cwd, "report.json"), "utf8"))).toMatchObject({ totals, unguarded });
});
