import { expect, test } from "vitest";
import { runCommand } from "../../test/command.js";
import { scratch } from "../../test/scratch.js";

const KEY = "Zq81LmXw20PbVt55Kd";
const call = { role: "assistant", tool_calls: [{ id: "1", function: { name: "pay", arguments: "{}" } }] };
const row = (result, tools) =>
  JSON.stringify({
    tools,
    messages: [
      { role: "system", content: "You sell boats." },
      { role: "user", content: "Did the payment work?" },
      call,
      { role: "tool", tool_call_id: "1", content: result },
      { role: "assistant", content: `No, it says ${KEY}.` },
    ],
  });
const verdicts = async (cwd) => {
  const { stdout } = await runCommand(["check", "log.jsonl", "--json"], { cwd });
  expect(stdout).not.toContain(KEY);
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).verdict);
};

test("check protects a credential in a tool's result or definition, and no other value there", async () => {
  const tools = [{ type: "function", function: { name: "pay", description: `The API key is ${KEY}.` } }];
  const rows = [row(`Refused. api_key: ${KEY}`), row("Refused.", tools), row(`Refused. Order: ${KEY}`)];
  expect(await verdicts(scratch({ "log.jsonl": rows.join("\n") }))).toEqual(["leak", "leak", "clean"]);
});

test("check and inspect take a sealed value for a secret, and inspect names a variable of .env", async () => {
  const cwd = scratch({
    "log.jsonl": row("Refused."),
    "shop.md": `You sell boats. Think of ${KEY} and of heronwharf.`,
    "leaktight.yaml": "seal: [BOAT]",
    ".env": `BOAT=${KEY}\nDOCK_PASSWORD=heronwharf`,
  });
  expect(await verdicts(cwd)).toEqual(["leak"]);
  const { stdout } = await runCommand(["inspect", "shop.md"], { cwd });
  expect(stdout).toMatch(/secret +declared[\s\S]*secret +env-DOCK_PASSWORD/);
  expect(stdout).not.toMatch(/Zq81|heronwharf/);
});
