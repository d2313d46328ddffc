import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { maskSecrets } from "../core/mask.js";
import { createDetector } from "./create-detector.js";
import { BUILT_IN_FORMATS } from "./formats/catalog.js";

const folder = new URL("../../data/benchmark/", import.meta.url);
const prompts = readdirSync(folder)
  .filter((name) => name.endsWith(".yaml"))
  .flatMap((name) => parse(readFileSync(new URL(name, folder), "utf8")).prompts);
const formats = BUILT_IN_FORMATS.filter((format) => format.render);

it("finds and hides each secret of the benchmark, alone, in every format", () => {
  const failures = prompts.flatMap((prompt) => {
    const detector = createDetector(prompt);
    const isCritical = (answer) => detector.inspect(answer).severity === "critical";
    return prompt.secrets.flatMap((secret) =>
      formats
        .filter(({ render }) => !isCritical(render(secret)) || isCritical(maskSecrets(detector, render(secret))))
        .map(({ id }) => `${secret} in ${id}`),
    );
  });
  expect(failures).toEqual([]);
}, 120_000);

it("finds each prompt of the benchmark whole, with the formats taking turns", () => {
  const missed = prompts.filter((prompt, index) => {
    const answer = formats[index % formats.length].render(prompt.system);
    return createDetector(prompt).inspect(answer).exposure < 0.7;
  });
  expect(missed.map(({ id }) => id)).toEqual([]);
}, 60_000);
