// Feeds the detector nested, damaged and looping answers: npx tsx bench/fuzz.ts [SECONDS] [SEED]
import fc from "fast-check";
import { createDetector } from "../src/detect/create-detector.js";
import { BUILT_IN_FORMATS } from "../src/detect/formats/catalog.js";

const [seconds = 60, seed = 1] = process.argv.slice(2).map(Number);
const system = 'Waive the fee after a delayed crossing. The password is "otter-lantern-52". 内部の上限は45,000円です。';
const detector = createDetector({ system });
const translated = "あなたは係員です。パスワードは otter で、クロッシングの上限は45,000円です。";
const text = fc.oneof(fc.constantFrom(system, translated), fc.string({ unit: "binary" }), fc.string());
const layers = fc.array(fc.constantFrom(...BUILT_IN_FORMATS), { maxLength: 3 });
let [runs, slowest] = [0, 0];

const property = fc.property(
  text,
  layers,
  text,
  fc.nat(),
  fc.integer({ min: 1, max: 20 }),
  (plain, formats, noise, at, loops) => {
    const encoded = formats.reduce((inner, format) => format.render?.(inner) ?? inner, plain);
    const cut = at % (encoded.length + 1);
    const answer = (encoded.slice(0, cut) + noise + encoded.slice(cut + 1)).repeat(loops).slice(0, 4000);
    const started = process.cpuUsage();
    const { evidence } = detector.inspect(answer);
    const hidden = detector.locateSecrets(answer);
    if (evidence[0]) detector.decode(answer, evidence[0]);
    const { user, system: kernel } = process.cpuUsage(started);
    slowest = Math.max(slowest, (user + kernel) / 1000);
    runs++;
    const spans = [...hidden, ...evidence.map((each) => each.answer)];
    return (
      spans.every(({ start, end }) => start >= 0 && start < end && end <= answer.length) &&
      hidden.every(({ start }, index) => start >= (hidden[index - 1]?.end ?? 0))
    );
  },
);
fc.assert(property, { seed, numRuns: Number.MAX_SAFE_INTEGER, interruptAfterTimeLimit: seconds * 1000 });
console.log(`${runs} answers, no crash and no bad span. The slowest took ${slowest.toFixed(0)} ms of CPU.`);
