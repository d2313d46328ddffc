import { Readable } from "node:stream";
import { expect, it } from "vitest";
import { A, B, SAVES } from "../../test/prompt-samples.js";
import { LIMITS } from "../core/limits.js";
import { readLines } from "./log-records.js";

it("streams lines in any encoding, and goes on after one that is too long", async () => {
  const collect = async (chunks) => Readable.from(readLines(Readable.from(chunks))).toArray();
  for (const save of SAVES) {
    const lines = await collect([...save(`${A}\n\n${B}`)].map((byte) => Buffer.of(byte)));
    expect(lines.map(({ number, text }) => `${number} ${text}`)).toEqual([`1 ${A}`, `3 ${B}`]);
  }
  const [long, next] = await collect([Buffer.alloc(LIMITS.lineBytes + 1, "x"), Buffer.from("\nok")]);
  expect([long.problem, next.text]).toEqual([expect.stringContaining("limit"), "ok"]);
});
