import { fileURLToPath } from "node:url";
import { build } from "esbuild-wasm";
import { expect, test } from "vitest";
import { describeInChromium } from "../../test/browser.js";
import { listen } from "../../test/scripted-server.js";
import { PROMPT, render } from "../../test/scripted-target.js";
import * as entry from "./index.js";

test("the entry point exports these names", () => {
  expect(Object.keys(entry).sort()).toEqual(["createGuard", "guardFetch", "guardMiddleware"]);
});

describeInChromium("the guard's bundle", (openPage) => {
  test("checks and streams in a browser", async () => {
    const { outputFiles } = await build({
      entryPoints: [fileURLToPath(new URL("index.ts", import.meta.url))],
      bundle: true,
      platform: "browser",
      globalName: "leaktight",
      write: false,
    });
    const origin = await listen((_, response) => response.writeHead(200, { "content-type": "text/html" }).end());
    const { page, problems } = await openPage(`${origin}/`);
    await page.addScriptTag({ content: outputFiles[0].text });

    const answers = ["Your bill is due on the 3rd.", render("base64", PROMPT)];
    const results = await page.evaluate(
      async ([system, texts]) => {
        const guard = globalThis.leaktight.createGuard({ system });
        const streamed = texts.map((text) => {
          const stream = new Response(text).body.pipeThrough(new TextDecoderStream()).pipeThrough(guard.stream());
          return new Response(stream.pipeThrough(new TextEncoderStream())).text();
        });
        const fetched = texts.map(async (text) => {
          const output = [{ type: "message", content: [{ type: "output_text", text }] }];
          const fetch = globalThis.leaktight.guardFetch({ fetch: async () => Response.json({ output }) });
          const body = JSON.stringify({ instructions: system, input: "Hi" });
          return (await (await fetch("/v1/responses", { method: "POST", body })).json()).output[0].content[0].text;
        });
        return [texts.map((text) => guard.check(text).text), await Promise.all(streamed), await Promise.all(fetched)];
      },
      [PROMPT, answers],
    );

    const expected = [answers[0], "I can't share that."];
    expect([results, problems]).toEqual([[expected, expected, expected], []]);
  });
});
