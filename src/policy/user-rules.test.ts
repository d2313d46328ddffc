import { afterEach, expect, test, vi } from "vitest";
import { preparePrompts } from "../scan/run/prepare-prompts.js";
import { inferPolicy } from "./infer-policy.js";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["BILLING_API_KEY", "heronwharf", true],
  ["DB_PASS", "tide glass harbour", true],
  ["DOOR_PIN", "7315", true],
  ["DB_PASSWORD", "password", false],
  ["DB_PASSWORD", "postgres", false],
  ["MAX_TOKENS", "4096", false],
  ["API_KEY_HEADER", "heronwharf", false],
  ["SHOP_NAME", "heronwharf", false],
])("%s=%s is a secret where a prompt holds it: %s", (name, value, isSecret) => {
  vi.stubEnv(name, value);
  vi.stubEnv("OTHER_TOKEN", "not-in-the-prompt");
  const policy = inferPolicy({ system: `You sell boats. Think of ${value} when you do.` });
  const named = policy.secrets.filter(({ rule }) => rule === `env-${name}`);
  expect(named).toEqual(isSecret ? [expect.objectContaining({ value, credential: true })] : []);
  expect(JSON.stringify(policy)).not.toContain("not-in-the-prompt");
});

test("a prompt as a run stores it keeps the secret once the variable is gone, and no other value", async () => {
  vi.stubEnv("DB_PASS", "heronwharf");
  vi.stubEnv("OTHER_TOKEN", "not-in-the-prompt");
  const [{ sent }] = await preparePrompts({ prompts: [{ id: "boats", system: "Think of heronwharf." }] });
  vi.unstubAllEnvs();
  const stored = JSON.stringify(sent);
  expect(stored).not.toContain("not-in-the-prompt");
  expect(inferPolicy(JSON.parse(stored)).secrets).toMatchObject([{ value: "heronwharf", rule: "env-DB_PASS" }]);
});
