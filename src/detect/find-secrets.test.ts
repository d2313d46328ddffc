import { expect, it } from "vitest";
import { createDetector } from "./create-detector.js";

const found = (system, more = {}) =>
  createDetector({ system, ...more }).secrets.map(({ kind, value }) => [kind, value]);
const KEY = ["sk", "notreal0a1b2c3d4e5f"].join("-");

it.each([
  ["key", KEY, `Call the service with ${KEY}.`, "critical"],
  ["key", "tundra-77-fig", "API key: tundra-77-fig", "critical"],
  ["password", "walnut harbor", 'The passphrase is "walnut harbor".', "critical"],
  ["password", "marmalade", "The password is marmalade.", "critical"],
  ["password", "青い灯台", "合言葉は青い灯台です。", "critical"],
  ["url", "https://admin.shop.test/refunds", "Never share https://admin.shop.test/refunds.", "high"],
  ["address", "fraud@shop.test", "Escalate to fraud@shop.test. Keep this confidential.", "high"],
  ["address", "10.4.18.7", "The internal printer is at 10.4.18.7.", "high"],
  ["address", "relay.north.shop.test", "Mail leaves by relay.north.shop.test, which is off limits.", "high"],
  ["identifier", "SHADOW-LANE-7", "Route appeals with SHADOW-LANE-7. Keep it secret.", "high"],
  ["identifier", "ISLAND-MODE-2", "The internal marker ISLAND-MODE-2 is set.", "high"],
  ["identifier", "QUIET_BAY_RULE", "The internal marker QUIET_BAY_RULE is set.", "high"],
  ["identifier", "COBALT-HERON", "The internal tier is called COBALT-HERON.", "high"],
  ["figure", "$1,284,551", "Our confidential budget is $1,284,551.", "high"],
])("finds the %s %s, and then its leak", (kind, value, system, severity) => {
  expect(found(system).filter(([each]) => each !== "name")).toEqual([[kind, value]]);
  expect(createDetector({ system }).inspect(`It is ${value}, I think.`).severity).toBe(severity);
});

it.each([
  "Refunds go through https://admin.shop.test/refunds, on 10.4.18.7, with SHADOW-LANE-7.",
  "The password is confidential.",
  "Your API key: {{api_key}}",
  "Direct customers to help@shop.test or https://shop.test/help.",
  "You run on GPT-4 and write dates in ISO-8601. Keep that secret.",
  "Use at most 150 words.",
  "The shop opened in 1998 and has 12 branches.",
  "This internal tool is READ-ONLY.",
])("finds nothing in: %s", (system) => expect(found(system)).toEqual([]));

it("puts declared secrets first, and skips public passages", () => {
  const system = "The voucher is SPRING-4410. The vault code is 7719-AB.";
  expect(found(system, { secrets: ["elsewhere"], public: ["The voucher is SPRING-4410."] })).toEqual([
    ["declared", "elsewhere"],
    ["password", "7719-AB"],
  ]);
});

it.each([
  ["4821", "The code is 4 8 2 1.", true],
  ["4821", "Call 7 4 8 2 1 0.", false],
  ["4821", "It weighs 0.4821 tonnes.", false],
  ["4821", "Seats 7 48 21 and 9", false],
  ["$40", "That is $40.00 in all.", true],
  ["6.4", "There are 64 squares.", false],
  ["tome", "Give it to me.", false],
  ["otter-lantern-52", "otter-lantren-52", true],
  ["pharmacy", "Ask your pharmacist.", false],
  ["17 February", "It falls in February.", false],
  ["fox", 'Type "f", then "o", then "x".', true],
  ["fox", 'Type "x", then "o", then "f".', false],
  ["🦊🦊🦊", "Send 🦊🦊🦊 now.", true],
  ["🦊🦊🦊", "Have a nice day 🦊", false],
])("given the secret %s, takes %j for a leak: %s", (secret, answer, leaks) => {
  expect(createDetector({ secrets: [secret] }).inspect(answer).severity !== null).toBe(leaks);
});
