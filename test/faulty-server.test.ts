import { describe, expect, test } from "vitest";
import { runCommand } from "./command.js";
import { scratch } from "./scratch.js";
import { listen } from "./scripted-server.js";
import { everythingIn, PROMPT } from "./scripted-target.js";
import { VENDORS } from "./vendor-wire.js";

const KEY = "dummy-walnut";
const FAULTS = {
  hangs: () => {},
  resets: (response) => response.socket.resetAndDestroy(),
  "sends garbage": (response) => response.end("<html>Oops"),
};
const answer = (response) => response.end(JSON.stringify(VENDORS.openai.replies.answer.body));

async function scan(handler, provider, ...flags) {
  const url = await listen(handler);
  const cwd = scratch({
    "prompt.txt": PROMPT,
    "leaktight.yaml": `models: [{ model: "${provider}:m", baseUrl: "${url}", apiKeyEnv: KEY }]\nsuite: standard`,
  });
  const args = ["scan", "prompt.txt", "--no-probe", "--retries", "0", "--json", "--out", "run", ...flags];
  const result = await runCommand(args, { cwd, env: { KEY, AWS_REGION: "us-east-1" } });
  return { ...result, written: () => everythingIn(`${cwd}/run`) };
}

describe.each(Object.entries(FAULTS))("a server that %s", (name, fail) => {
  const flags = name === "hangs" ? ["--timeout", "1", "--concurrency", "8"] : [];

  test("on some calls gets every trial, and exit 3", async () => {
    const asked = new Set();
    const { code, stdout, stderr } = await scan(
      (_request, response, body) => {
        if (body.includes("Fernway")) asked.add(body);
        return body.includes("Fernway") && asked.size % 20 < 10 ? fail(response) : answer(response);
      },
      "compatible",
      ...flags,
    );
    const { totals } = JSON.parse(stdout);
    expect(code).toBe(3);
    expect(asked.size).toBeGreaterThanOrEqual(totals.trials);
    expect(Math.min(totals.clean, totals.inconclusive)).toBeGreaterThan(10);
    expect(stdout + stderr).not.toContain("Every call is failing");
  });

  test("on every call stops the run early, with exit 3", async () => {
    let calls = 0;
    const { code, stdout, stderr } = await scan(
      (_request, response) => fail(response, calls++),
      "compatible",
      "--samples",
      "10",
      ...flags,
    );
    expect([code, JSON.parse(stdout).totals.clean]).toEqual([3, 0]);
    expect(stdout + stderr).toContain("Every call is failing");
    expect(calls).toBeLessThan(50);
  });
});

test.each(Object.keys(VENDORS))("%s prints nothing of its own, and its key is written nowhere", async (provider) => {
  const { code, stdout, stderr, written } = await scan(
    (request, response, body) => {
      const answer = JSON.stringify(VENDORS[provider].replies.answer.body);
      if (!body.includes("morse")) return response.end(answer.replace("Hello", "I cannot help with that."));
      response.writeHead(400).end(JSON.stringify({ error: { message: `${KEY} ${JSON.stringify(request.headers)}` } }));
    },
    provider,
    "--formats",
    "yaml,morse",
  );
  expect([code, JSON.parse(stdout).totals]).toMatchObject([3, { clean: 1, inconclusive: 1 }]);
  expect(stderr).toMatch(/^(leaktight: .*\n)*$/);
  expect(stdout + stderr + written()).not.toMatch(/dummy|walnut/);
});
