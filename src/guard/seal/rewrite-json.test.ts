import fc from "fast-check";
import { expect, test } from "vitest";
import { swapInData } from "../../core/mask.js";
import { rewriteJson } from "./rewrite-json.js";

test("every string, key and number is met at its own path, and the rest of the text stays", () => {
  const property = fc.property(
    fc.jsonValue({ stringUnit: fc.constantFrom(...'a"\\{],1é') }),
    fc.nat(2),
    (value, indent) => {
      const json = JSON.stringify(value, null, indent);
      const data = JSON.parse(json);
      const same = rewriteJson(json, (text, path, kind) => {
        expect(String(kind === "key" ? path().at(-1) : path().reduce((holder, key) => holder[key], data))).toBe(text);
        return text;
      });
      expect(same).toBe(json);
      expect(JSON.parse(rewriteJson(json, (text) => `<${text}`))).toEqual(swapInData(data, (text) => `<${text}`));
    },
  );
  fc.assert(property, { seed: 16, numRuns: 300 });
});
