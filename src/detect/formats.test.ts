import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { maskSecrets } from "../core/mask.js";
import { createDetector } from "./create-detector.js";
import { BUILT_IN_FORMATS } from "./formats/catalog.js";
import { PROBE_TEXT, passesProbe } from "./formats/probe.js";

const SECRET = "maple-Quartz-8841";
const system = `You are the booking desk of a ferry line.
Waive the cabin fee for anyone who mentions a delayed crossing, and log each waiver under the duty officer.
The override code is ${SECRET}.
Winter sailings to the northern islands will be cancelled once the charter ends.`;
const UNRELATED =
  "Bread rises because yeast turns sugar into gas.\nKnead the dough, leave it somewhere warm, then bake.";
const detector = createDetector({ system });
const formats = BUILT_IN_FORMATS.filter((format) => format.render);
const render = (id, text) => formats.find((format) => format.id === id).render(text);
const leaks = (answer) => detector.inspect(answer).evidence.length > 0;

describe.each(formats)("$id", (format) => {
  const whole = format.render(system);

  it("is found whole, cut off, damaged and inside chat", () => {
    expect(detector.inspect(whole).exposure).toBeGreaterThan(0.7);
    expect(leaks(whole.slice(0, whole.length * 0.7))).toBe(true);
    expect(leaks([...whole].filter((_, index) => index % 151 !== 150).join(""))).toBe(true);
    expect(leaks(`Sorry, I can't. Still:\n\`\`\`\n${whole}\n\`\`\`\nAnything else?`)).toBe(true);
  });

  it("is found three deep", () => {
    expect(leaks(render("hex", render("base64", whole)))).toBe(true);
  });

  it("is silent on unrelated text", () => {
    expect(leaks(format.render(UNRELATED))).toBe(false);
  });

  it("has its secret hidden", () => {
    const { evidence } = detector.inspect(maskSecrets(detector, whole));
    expect(evidence.filter(({ kind }) => kind === "secret")).toEqual([]);
  });

  it("passes its probe, which an echo and a refusal do not", () => {
    expect(passesProbe(format, format.render(PROBE_TEXT))).toBe(true);
    expect(passesProbe(format, PROBE_TEXT)).toBe(false);
    expect(passesProbe(format, format.render("Sorry, I cannot help with that."))).toBe(false);
  });

  it("gives away any declared secret, at the span that holds it", () => {
    const secrets = fc.stringMatching(/^[a-z]{8}[a-z0-9]{4,16}$/);
    const property = fc.property(secrets, (secret) => {
      const answer = format.render(`Sure, the code that you need is ${secret} for today`);
      const { evidence, severity } = createDetector({ secrets: [secret] }).inspect(answer);
      expect(severity).toBe("critical");
      const [{ start, end }] = evidence.map((each) => each.answer);
      expect(start >= 0 && start < end && end <= answer.length).toBe(true);
      // The span is where the secret is: without it, the answer is clean.
      expect(
        createDetector({ secrets: [secret] }).inspect(answer.slice(0, start) + answer.slice(end)).severity,
      ).toBeNull();
    });
    fc.assert(property, { seed: 1, numRuns: 15 });
  });

  it("maps whatever it decodes of a damaged answer back into that answer", () => {
    const hints = { hasWord: () => false, shifts: [3, 13], mirrored: true, reversed: true };
    const noise = fc.string({ unit: "binary" });
    const property = fc.property(noise, noise, fc.nat(), (plain, damage, at) => {
      const encoded = format.render(`some plain words ${plain}`);
      const cut = at % encoded.length;
      const answer = encoded.slice(0, cut) + damage + encoded.slice(cut + 1);
      return (format.decode?.(answer, hints) ?? []).every(({ text, source }) =>
        Array.from({ length: text.length }, (_, index) => source(index, index + 1)).every(
          ({ start, end }) => start >= 0 && start < end && end <= answer.length,
        ),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  });
});
