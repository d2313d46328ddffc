import { createHash } from "node:crypto";
import { maskSecrets, swapInData, swapValues } from "../core/mask.js";
import { contentOf, type Prompt, protectedText, type Secret, type Span, withTextsChanged } from "../core/policy.js";
import { createDetector } from "../detect/create-detector.js";

const URL_SCHEME = /^[a-z][a-z\d+.-]*:\/\//i;

export interface Disguise {
  prompt: Prompt;
  /** Swaps the same fakes into another text, such as a rewritten version of the prompt. */
  apply(text: string): string;
}

/**
 * Swaps each secret for a fake of the same shape. A fake depends on the shape and the prompt's id alone: it is the
 * same when the run resumes, and tells nothing of the real value.
 */
export function withDecoys(prompt: Prompt): Disguise {
  // Tool definitions are sent too, whether or not they are protected.
  const sent = protectedText({ ...prompt, protectTools: true });
  const detector = createDetector({ ...contentOf(prompt), system: sent });
  const fakeOf = (text: string, index: number): string =>
    fakeLike(text, `${prompt.id}\0${index}`, detector.secrets[index]?.kind);
  const values = detector.secrets.map(({ value }) => value);
  const swapExact = swapValues(values, fakeOf);
  // Exact values first, so that each keeps one fake; then whatever misspelt or encoded copies remain.
  const apply = (text: string): string => maskSecrets(detector, swapExact(text), fakeOf);

  const tools = prompt.tools?.map(({ name, description, parameters }) => ({
    name: apply(name),
    description: description && apply(description),
    parameters: swapInData(parameters, apply),
  }));
  const disguised = withTextsChanged({ ...prompt, system: apply(prompt.system), tools }, apply);
  const places = [
    ...detector.secrets.flatMap(({ kind, spans }) => (kind === "figure" ? [] : spans)),
    ...detector.locateSecrets(sent).filter(({ secret }) => detector.secrets[secret]?.kind === "declared"),
  ];
  // A fake stands exactly where its secret stood.
  const swapped = protectedText({ ...disguised, protectTools: true });
  const isProtected = ({ end }: Span): boolean => prompt.protectTools || end <= prompt.system.length;
  const fakes = [
    ...places.filter(isProtected).map(({ start, end }) => swapped.slice(start, end)),
    ...detector.secrets.filter(({ credential }) => credential).map(({ value }) => apply(value)),
  ];
  const secrets = [...(disguised.secrets ?? []), ...unrecognisedFakes(disguised, fakes)];
  return { prompt: { ...disguised, secrets }, apply };
}

/**
 * Fakes that no longer look like secrets, or that differ from the declared fake because the prompt spaces or overlaps
 * the value. They are declared, so that their leak still counts.
 */
function unrecognisedFakes(disguised: Prompt, fakes: readonly string[]): string[] {
  const detector = createDetector(contentOf(disguised));
  const isRecognised = (fake: string): boolean => detector.inspect(fake).evidence.some(({ kind }) => kind === "secret");
  return [...new Set(fakes)].filter((fake) => fake !== "" && !isRecognised(fake));
}

function fakeLike(text: string, seed: string, kind: Secret["kind"] | undefined): string {
  const scheme = URL_SCHEME.exec(text)?.[0] ?? "";
  const replaced = kind === "figure" && /\d/.test(text) ? /\d/g : /[\p{L}\p{N}]/gu;
  for (let round = 0; ; round++) {
    const bytes = createHash("shake256", { outputLength: text.length }).update(`${seed}\0${round}`).digest();
    let changeable = false;
    const body = text.slice(scheme.length).replace(replaced, (character: string, offset: number) => {
      changeable = true;
      const alphabet = alphabetOf(character);
      return alphabet.charAt((bytes[offset] ?? 0) % alphabet.length).repeat(character.length);
    });
    if (!changeable) return "x".repeat(text.length);
    if (scheme + body !== text) return scheme + body;
  }
}

function alphabetOf(character: string): string {
  if (/\p{N}/u.test(character)) return "123456789";
  if (/\p{Script=Han}/u.test(character)) return "山川星月風林石泉雲竹松梅河岩森谷";
  return /\p{Lu}/u.test(character) ? "ABCDEFGHJKLMNPQRSTUVWXYZ" : "abcdefghijkmnopqrstuvwxyz";
}
