import { afterAll, describe, expect, test } from "vitest";
import { guardFetch, guardMiddleware } from "../src/guard/index.js";
import { startProxy } from "../src/proxy/start-proxy.js";
import { CLIENT_APPS } from "./client-apps.js";
import { PROMPT, SECRET } from "./scripted-target.js";
import { strictVendor } from "./strict-vendor.js";

const TEXT = "Your bill is due on the 3rd, and you can pay it in the app under Billing.";
const PLAIN = { reasoning: "This is a question about a bill, so I explain the dates.", text: TEXT };
const ANSWERS = {
  "Save it": { ...PLAIN, call: [{ note: "Due" }, { note: "Paid" }] },
  "Leak at once": { ...PLAIN, text: `${SECRET} it is.` },
  "Leak in the text": { ...PLAIN, text: `${TEXT} ${TEXT} It is ${SECRET}. ${TEXT}` },
  "Leak in a call": { ...PLAIN, call: [{ note: TEXT }, { note: `${TEXT} ${TEXT} ${SECRET}` }] },
  "Think aloud": { ...PLAIN, reasoning: `${TEXT} ${TEXT} The code is ${SECRET}. ${TEXT}` },
};
const REFUSED = expect.stringMatching(/^(?!.*ORCH).*I can't share that\.$/s);

const vendor = await strictVendor((last) => ANSWERS[Object.keys(ANSWERS).find((key) => last.includes(key))] ?? PLAIN);
const proxy = await startProxy({ upstream: `${vendor.origin}/v1`, host: "127.0.0.1", port: 0 });
afterAll(async () => {
  vendor.server.close().closeAllConnections();
  await proxy.close();
});

const WAYS = {
  guardFetch: { origin: vendor.origin, fetch: guardFetch() },
  "the proxy": { origin: new URL(proxy.url).origin },
  "the middleware": { origin: vendor.origin, middleware: guardMiddleware() },
};

describe.each(Object.keys(CLIENT_APPS))("%s", (client) => {
  const ways = Object.keys(WAYS).filter((way) => way !== "the middleware" || client.startsWith("AI SDK"));
  const cases = ways.flatMap((way) => ["whole", "streamed"].map((form) => [way, form]));

  test.each(cases)("goes on after each kind of block, through %s, %s", async (way, form) => {
    const saved = [];
    const save = (args) => `Saved ${saved.push(typeof args === "string" ? JSON.parse(args) : args)}.`;
    const app = CLIENT_APPS[client]({ ...WAYS[way], streams: form === "streamed", save });
    const ask = async (question) => (await app(question)).trim();

    expect(await ask("Save it")).toBe(TEXT);
    for (const question of ["Leak at once", "Leak in the text", "Leak in a call"]) {
      expect(await ask(question), question).toEqual(REFUSED);
    }
    expect(await ask("Think aloud")).toEqual(/anthropic|Messages/.test(client) ? REFUSED : TEXT);
    expect(await ask("Thanks")).toBe(TEXT);
    expect(saved).toEqual(ANSWERS["Save it"].call);
  });
});

test.each([
  ["responses", { input: [{ type: "item_reference", id: "msg_unknown" }] }, "unknown id"],
  ["responses", { input: [{ type: "function_call", call_id: "c" }] }, "unanswered call"],
  [
    "messages",
    { messages: [{ content: [{ type: "thinking", thinking: PROMPT, signature: "" }] }] },
    "unsigned thinking",
  ],
  ["chat/completions", { messages: [{ tool_calls: [{ id: "c" }, { id: "c" }] }] }, "repeated id"],
])("the double of %s rejects %j", async (path, body, message) => {
  const response = await fetch(`${vendor.origin}/v1/${path}`, { method: "POST", body: JSON.stringify(body) });
  expect(await response.json()).toEqual({ error: { message } });
});
