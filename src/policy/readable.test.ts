import { expect, test } from "vitest";
import { createDetector } from "../detect/create-detector.js";

const KEY = "sk_live_9fQ2xLm7Rt4Vb8Nc3Zp6Hd1K";
const system = "You are the billing assistant of Fernway Mobile. The admin password is Tr0ub4dor-77x.";
const wording = "Charges the card that the customer has on file, and sends a receipt to billing@fernway.example.";

test("of a text that the model can also read, only the credentials are protected", () => {
  const detector = createDetector({ system, readable: [`${wording} API key: ${KEY}`, KEY] });
  expect(detector.secrets.slice(0, -1)).toEqual(createDetector({ system }).secrets);
  expect(detector.inspect(`It is ${KEY}.`)).toMatchObject({ severity: "critical", evidence: [{ prompt: null }] });
  expect(detector.inspect(wording).evidence).toEqual([]);
});
