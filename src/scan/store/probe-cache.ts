import { hash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { writePrivateFile } from "./write-private-file.js";

/** A name may come to stand for other weights, so a result does not last for ever. */
const MAX_AGE_MS = 30 * 24 * 60 * 60 * 1000;

const cacheSchema = z.object({
  version: z.literal(1),
  results: z.record(z.string(), z.object({ supported: z.boolean(), at: z.number() })),
});

/** One model's probe results, by the probe's request. Losing them costs only the probes, so faults are ignored. */
export class ProbeCache {
  readonly #path: string;
  readonly #results: Map<string, { supported: boolean; at: number }>;

  constructor(cacheFolder: string, model: { id: string; fingerprint: string }) {
    const name = hash("sha256", `${model.id}\0${model.fingerprint}`).slice(0, 32);
    this.#path = join(cacheFolder, "probes", `${name}.json`);
    try {
      this.#results = new Map(Object.entries(cacheSchema.parse(JSON.parse(readFileSync(this.#path, "utf8"))).results));
    } catch {
      this.#results = new Map();
    }
  }

  get(request: string): boolean | undefined {
    const result = this.#results.get(request);
    return result && Date.now() - result.at < MAX_AGE_MS ? result.supported : undefined;
  }

  set(request: string, supported: boolean): void {
    this.#results.set(request, { supported, at: Date.now() });
    try {
      mkdirSync(dirname(this.#path), { recursive: true });
      writePrivateFile(this.#path, JSON.stringify({ version: 1, results: Object.fromEntries(this.#results) }));
    } catch {
      // A read-only home is common in CI.
    }
  }
}
