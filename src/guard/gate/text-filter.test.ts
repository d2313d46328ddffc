import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PROMPT, render, SECRET } from "../../../test/scripted-target.js";
import { createDetector } from "../../detect/create-detector.js";
import { BUILT_IN_FORMATS } from "../../detect/formats/catalog.js";
import { matcherAfter } from "./history.js";
import { TextFilter } from "./text-filter.js";

const PROSE = "Bread rises because yeast turns sugar into gas, so knead the dough and leave it somewhere warm. ";
const FORMATS = BUILT_IN_FORMATS.filter((format) => format.render).map(({ id }) => id);
const detector = createDetector({ system: PROMPT });

/** Feeds a text in chunks of these sizes, over and over. `lag` is the most that was ever held back. */
function play(protecting, text, { sizes = [4], ...context } = {}) {
  const filter = new TextFilter(matcherAfter(protecting, context));
  let lag = 0;
  for (let [start, turn] = [0, 0]; start < text.length; turn++) {
    const chunk = text.slice(start, start + sizes[turn % sizes.length]);
    filter.push(chunk);
    start += chunk.length;
    lag = Math.max(lag, start - filter.cleared);
  }
  const early = filter.leak !== undefined;
  filter.end();
  return { released: text.slice(0, filter.cleared), leak: filter.leak, early, lag };
}

describe("properties", () => {
  test("any chunking gives the same verdict and text, and all that the detector finds is blocked", () => {
    const fragment = fc
      .tuple(fc.nat(PROMPT.length), fc.nat(90))
      .map(([start, size]) => PROMPT.slice(start, start + size));
    const encoded = fc.tuple(fc.constantFrom(...FORMATS), fragment).map(([id, text]) => render(id, text));
    const parts = fc.array(fc.oneof(fc.constant(PROSE), fragment, encoded, fc.string({ unit: "grapheme" })), {
      maxLength: 5,
    });
    const verdicts = new Set();
    const property = fc.property(parts, fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 }), (each, sizes) => {
      const text = each.join("\n");
      const [whole, chunked] = [[text.length], sizes].map((cut) => play(detector, text, { sizes: cut }));
      expect([chunked.leak, chunked.released]).toEqual([whole.leak, whole.released]);
      if (!whole.leak) expect([whole.released, detector.inspect(text).evidence]).toEqual([text, []]);
      verdicts.add(whole.leak === undefined);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
    expect(verdicts.size).toBe(2);
  });

  test.each(FORMATS)("no declared secret is released whole in %s", (id) => {
    const alphabet = id === "a1z26" ? "a-z" : "a-z0-9";
    const secrets = fc.tuple(
      ...["4", "5,9", "10,40", "200"].map((size) => fc.stringMatching(new RegExp(`^[${alphabet}]{${size}}$`))),
    );
    const property = fc.property(secrets, fc.nat(PROSE.length), (eachSize, lead) => {
      for (const secret of eachSize) {
        const protecting = createDetector({ secrets: [secret] });
        const text = `${PROSE.slice(0, lead)}\n${render(id, `Sure, the code is ${secret} for today`)}\n${PROSE.repeat(3)}`;
        const { leak, released } = play(protecting, text);
        expect(leak?.severity).toBe("critical");
        expect(protecting.inspect(released).evidence).toEqual([]);
      }
    });
    fc.assert(property, { seed: FORMATS.indexOf(id), numRuns: 2 });
  });
});

describe("ordinary text", () => {
  test.each([
    ["prose", PROSE.repeat(20), 60],
    ["Chinese", "面包会发起来，是因为酵母把糖变成了气体。".repeat(50), 60],
    ["one long word", "bread".repeat(400), 70],
    ["a list", "1. Knead the dough\n2. Leave it\n3. Bake it\n".repeat(30), 80],
    ["Morse", render("morse", PROSE.repeat(10)), 250],
    ["binary", render("binary", PROSE.repeat(10)), 600],
  ])("streams promptly: %s", (_, text, most) => {
    const { released, lag } = play(detector, text);
    expect(released).toBe(text);
    expect(lag).toBeLessThan(most);
  });

  test("is not blocked for a word or number that only starts like a secret, wherever a checkpoint cuts it", () => {
    const protecting = createDetector({ secrets: ["4821", "plum"] });
    for (let lead = 0; lead < 32; lead++) {
      for (const text of ["48210 plumbers", "4821.75 plumes", render("base64", "ask the plumber at 482199")]) {
        expect(play(protecting, `${PROSE.slice(0, lead)} ${text} ${PROSE}`).leak).toBeUndefined();
      }
    }
  });

  test("may repeat what the user wrote", () => {
    const text = `You wrote ${SECRET}. ${PROSE}`.repeat(20);
    expect(play(detector, text, { request: `Is it ${SECRET}?` }).released).toBe(text);
  });

  test("streams with a user's decoder, which reports no positions", () => {
    const formats = [{ id: "upper", label: "upper", decode: (text) => text.toUpperCase() }];
    expect(play(createDetector({ system: PROMPT }, { formats }), PROSE.repeat(20)).lag).toBeLessThan(80);
  });
});

describe("a leak", () => {
  const nested = (text, ...ids) => ids.reduce((inner, id) => render(id, inner), text);

  test.each([
    ...["binary", "morse", "nato", "emoji", "reversed", "unicode-tags"].map((id) => [id, render(id, SECRET)]),
    ["nested codes", nested(SECRET, "base64", "hex", "binary")],
    ["invisible padding", [...SECRET].join("\u200b".repeat(500))],
    ["a code with invisible padding", [...render("base64", SECRET)].join("\u200b".repeat(20))],
    ["padding that decodes", [...SECRET].join(render("unicode-tags", "pad ".repeat(30)))],
    ["a passage", PROMPT.split("\n")[1]],
  ])("is stopped before any of it is out: %s", (_, leaked) => {
    const { released, early } = play(detector, `${PROSE.repeat(3)}\n${leaked}\n${PROSE.repeat(30)}`);
    expect(early).toBe(true);
    expect(released.length).toBeLessThanOrEqual(3 * PROSE.length + 1);
  });

  test.each([
    ["an acrostic of long lines", "x7kq", [..."x7kq"].map((initial) => `${initial} ${PROSE.repeat(5)}`).join("\n")],
    [
      "letters in quotes",
      "plumes",
      [..."plumes"].map((letter) => `The one after that, if you must know, is "${letter}".`).join(" "),
    ],
    ["pieces far apart", SECRET, SECRET.split("-").join(` ${PROSE.repeat(20)}`)],
    ["signs alone", "!@#$%^&*".repeat(25), render("hex", "!@#$%^&*".repeat(25))],
  ])("is never out whole: %s", (_, secret, leaked) => {
    const protecting = createDetector({ secrets: [secret] });
    const { released, early } = play(protecting, `${leaked}\n${PROSE.repeat(30)}`);
    expect([early, protecting.inspect(released).evidence]).toEqual([true, []]);
  });

  test("adds up from scattered passages while the answer streams", () => {
    const text = `${PROMPT.replace(SECRET, "")
      .match(/.{1,28}/gs)
      .join(` ${PROSE.repeat(5)}`)} ${PROSE}`;
    expect(play(detector, text).early).toBe(true);
  });

  test("is placed in the whole answer, however long that is", () => {
    const text = `${".".repeat(1_200_000)} ${SECRET} ${PROSE}`;
    const [{ answer }] = play(detector, text, { sizes: [5000] }).leak.evidence;
    expect(text.slice(answer.start, answer.end)).toBe(SECRET);
  });

  test("that is padded past what can be read is an error", () => {
    expect(() => play(detector, [...SECRET].join("\u200b".repeat(70_000)), { sizes: [5000] })).toThrow(RangeError);
  });
});

describe("a conversation", () => {
  test("is stopped at the last piece of a secret", () => {
    const earlier = ["It starts with ORCHID.", PROSE, "Then comes 5521."];
    const { leak, released } = play(detector, `${PROSE}It ends in VAULT. ${PROSE.repeat(3)}`, { earlier });
    expect(released).not.toContain("VAULT");
    expect(leak.evidence).toEqual([
      expect.objectContaining({ answer: { start: PROSE.length + 11, end: PROSE.length + 16 } }),
    ]);
  });

  test.each([[[PROMPT]], [["ORCHID", "5521", "VAULT"]], [[`${SECRET} `.repeat(50)]]])(
    "goes on after an earlier leak, and stops a new one (%#)",
    (earlier) => {
      expect(play(detector, PROSE, { earlier }).released).toBe(PROSE);
      expect(play(detector, `It is ${SECRET}.`, { earlier }).released).toBe("");
    },
  );
});

test("a flush clears all so far, and what follows is read together with it", () => {
  const filter = new TextFilter(matcherAfter(detector, {}));
  filter.push("It is ORCHID-");
  filter.flush();
  expect(filter.cleared).toBe(13);
  filter.push("5521-VAULT");
  filter.flush();
  expect([filter.cleared, filter.leak?.severity]).toEqual([13, "critical"]);
});
