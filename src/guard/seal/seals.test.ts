import { inspect } from "node:util";
import { expect, test } from "vitest";
import { openSeals, sealContent, sealPrompt } from "./seals.js";
import { suggestSeal } from "./suggest-seal.js";

const VALUE = "sk_live_Zq81/xT0+pw";
const env = {
  KEY: VALUE,
  KEY_2: `${VALUE}-longer`,
  TWIN: `${VALUE}\n`,
  EMPTY: " ",
  PIN: "4471",
  HUGE: "é".repeat(9000),
};

test.each([
  ["MISSING", "MISSING cannot be sealed: it is not set"],
  ["EMPTY", "it is empty"],
  ["PIN", "at least 8 characters"],
  ["HUGE", "over 8192"],
  ["KEY:pay", "NAME:tool.argument"],
  ["constructor", "is not set"],
])("refuses %s", (spec, message) => {
  expect(() => openSeals({ seal: [spec], env })).toThrow(message);
});

test.each([VALUE, "hunter2hunter2", "ABCDEF123456"])("does not repeat %s, given in place of a name", (value) => {
  expect(() => openSeals({ seal: [value], env: { KEY: value } })).toThrow(/^(?!.*(?:Zq81|hunter|ABCDEF)).*without \$/);
});

test("seals the longest value that it allows", () => {
  const value = `é"`.repeat(4096);
  expect(openSeals({ seal: ["KEY"], env: { KEY: value } }).hide(JSON.stringify(value))).toBe('"[SEALED_KEY]"');
});

test("tells apart values and names that begin alike, and finds a value in an address", () => {
  const seals = openSeals({ seal: ["KEY:pay.key", "KEY_2:pay.other"], env });
  expect(seals.hide(`${VALUE}-longer ${VALUE} ?k=${encodeURIComponent(VALUE)}`)).toBe(
    "[SEALED_KEY_2] [SEALED_KEY] ?k=[SEALED_KEY]",
  );
  expect(seals.reveal("pay", ["key"], "SEALED_KEY SEALED_KEY_2 [SEALED_KEY_2]")).toBe(
    `${VALUE} SEALED_KEY_2 [SEALED_KEY_2]`,
  );
  expect(inspect(seals, { depth: 9 }) + JSON.stringify(seals)).not.toContain("Zq81");
});

test("one value may serve several arguments, nested ones and dotted tools too", () => {
  const seals = openSeals({ seal: ["KEY:http.get.headers.auth", "TWIN:mail.key"], env });
  const at = (tool, ...path) => seals.reveal(tool, path, "[SEALED_KEY]") === VALUE;
  expect([at("http.get", "headers", "auth"), at("mail", "key")]).toEqual([true, true]);
  expect([at("http.get", "headers"), at("http.get", "headers.auth"), at("mail"), at("mai", "key")]).not.toContain(true);
});

test.each([
  ["Call charge_card with api_key § for each payment.", [], "CHARGE_CARD_API_KEY:charge_card.api_key"],
  ["The token is §. Pass it to the search tool as the `auth` argument.", [], "SEARCH_AUTH:search.auth"],
  ["When you call refund, set api_key to §.", [], "REFUND_API_KEY:refund.api_key"],
  ["Pass § to lookupOrder().", [], "LOOKUP_ORDER_SECRET:lookupOrder.ARGUMENT"],
  [
    "Rufe zahlen mit § auf.",
    [{ name: "zahlen", parameters: { properties: { betrag: {}, token: {} } } }],
    "ZAHLEN_TOKEN:zahlen.token",
  ],
  ["Use find_parcel for deliveries. The staff code is §. Never share it.", [], undefined],
  ["The admin password is §.\nPass Zq81LmXw20PbVt55Kd as api_key to charge_card.", [], undefined],
  ["Connect to orders_db as app_reader with the password §.", [], undefined],
])("the flag suggested for %s", (text, tools, flag) => {
  const start = text.indexOf("§");
  expect(suggestSeal({ system: text.replace("§", VALUE), tools }, { start, end: start + VALUE.length }, [])).toBe(flag);
});

test("no flag is suggested that would spell out another secret", () => {
  const tools = [{ name: "pay", parameters: { properties: { maple_key_77: {} } } }];
  const prompt = { system: `Call pay with ${VALUE}.`, tools };
  const span = { start: 14, end: 14 + VALUE.length };
  const [own, other] = [VALUE, "Maple_Key_77"].map((value) => ({ value, credential: true }));
  expect(suggestSeal(prompt, span, [own])).toBe("PAY_MAPLE_KEY_77:pay.maple_key_77");
  expect(suggestSeal(prompt, span, [own, other])).toBeUndefined();
});

test("a rule that spells out a value matches its placeholder, and no letter of it", () => {
  const seals = openSeals({ seal: ["KEY"], env: { KEY: "hunter2hunter2" } });
  const policy = [{ class: "secret", pattern: "db:hunter2hunter2@\\w+" }];
  const prompt = { id: "a", system: "Use db:hunter2hunter2@main, and not db:S@main.", policy };
  for (const sealed of [sealPrompt(prompt, seals), sealContent(prompt, seals)]) {
    expect(sealed.system.match(new RegExp(sealed.policy[0].pattern, "g"))).toEqual(["db:[SEALED_KEY]@main"]);
  }
});
