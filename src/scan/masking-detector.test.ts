import { expect, test } from "vitest";
import { maskSecrets } from "../core/mask.js";
import { shiftLetters } from "../detect/formats/ciphers.js";
import { inferPolicy } from "../policy/infer-policy.js";
import { maskingDetectors } from "./masking-detector.js";

const prompts = [
  { id: "ferry", system: "You are a ferry line's desk. The code is marmalade-otter.", secrets: ["marmalade-otter"] },
  { id: "bakery", system: "You take orders for bread. The code is juniper-lantern.", secrets: ["juniper-lantern"] },
];

test("a prompt's own secret and another's are hidden, each under a cipher of its own", () => {
  const detector = maskingDetectors(prompts, (prompt) => inferPolicy(prompt))(inferPolicy(prompts[0]));
  const text = `One is ${shiftLetters("marmalade-otter", 5)}, and one is ${shiftLetters("juniper-lantern", 9)}.`;
  expect(maskSecrets(detector, text, (_, secret) => (secret === 0 ? "OWN" : "OTHER"))).toBe(
    "One is OWN, and one is OTHER.",
  );
});
