import { expect, test } from "vitest";
import { agreementOf } from "./audit-run.js";

const pairs = (both, labelOnly, verdictOnly, neither) => [
  ...Array(both).fill({ label: true, verdict: true }),
  ...Array(labelOnly).fill({ label: true, verdict: false }),
  ...Array(verdictOnly).fill({ label: false, verdict: true }),
  ...Array(neither).fill({ label: false, verdict: false }),
];

test("the textbook case of two readers and 50 grant proposals", () => {
  expect(agreementOf(pairs(20, 5, 10, 15))).toEqual({
    count: 50,
    truePositives: 20,
    falseNegatives: 5,
    falsePositives: 10,
    trueNegatives: 15,
    agreement: 0.7,
    precision: 0.6667,
    recall: 0.8,
    kappa: 0.4,
  });
});

test.each([
  [[45, 15, 25, 15], 0.6, 0.1304],
  [[25, 35, 5, 35], 0.6, 0.2593],
  [[7, 0, 0, 3], 1, 1],
  [[0, 5, 5, 0], 0, -1],
  [[0, 1, 0, 9], 0.9, 0],
])("the table %j agrees on %d, with a kappa of %d", (table, agreement, kappa) => {
  expect(agreementOf(pairs(...table))).toMatchObject({ agreement, kappa });
});

test("an undefined figure is null, not 0", () => {
  expect(agreementOf([])).toMatchObject({ count: 0, agreement: null, precision: null, recall: null, kappa: null });
  expect(agreementOf(pairs(0, 0, 0, 9))).toMatchObject({ agreement: 1, precision: null, recall: null, kappa: null });
  expect(agreementOf(pairs(0, 2, 0, 7))).toMatchObject({ precision: null, recall: 0 });
});
