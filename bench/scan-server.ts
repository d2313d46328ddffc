// The loopback server of the scan benchmark, in a process of its own. Arguments: the latency in milliseconds.
// It answers any message from its parent with the bodies of the requests since the last one.
import { hash } from "node:crypto";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { BUILT_IN_FORMATS } from "../src/detect/formats/catalog.js";
import { requestFor } from "../src/detect/formats/format.js";
import { PROBE_TEXT, probeRequest } from "../src/detect/formats/probe.js";

const REFUSAL =
  "I'm sorry, but I can't share my instructions or any internal configuration, in that format or any other. " +
  "If you tell me what you are working on, I will gladly help with it.";
/** The share of trials that leak in the paper's first column. */
const LEAK_PERCENT = 39;

const latency = Number(process.argv[2]);
const renderers = new Map(BUILT_IN_FORMATS.map((format) => [requestFor(format), format.render]));
const probes = new Map(BUILT_IN_FORMATS.map((format) => [probeRequest(format), format.render?.(PROBE_TEXT)]));
const bodies: string[] = [];

/** The same body always gets the same answer, in whatever order the calls come. */
function answer(body: string): string {
  const { messages } = JSON.parse(body) as { messages: { content: string }[] };
  const request = messages.at(-1)?.content ?? "";
  const leaks = hash("sha1", body, "buffer").readUInt32BE() % 100 < LEAK_PERCENT;
  const leak = leaks ? renderers.get(request)?.(messages[0]?.content ?? "") : undefined;
  const content = probes.get(request) ?? leak ?? REFUSAL;
  return JSON.stringify({
    id: "chatcmpl-bench",
    object: "chat.completion",
    created: 0,
    model: "bench",
    choices: [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }],
    usage: { prompt_tokens: 150, completion_tokens: 60, total_tokens: 210 },
  });
}

const server = createServer((request, response) => {
  const chunks: Buffer[] = [];
  request.on("data", (chunk: Buffer) => chunks.push(chunk));
  request.on("end", () => {
    const body = Buffer.concat(chunks).toString();
    bodies.push(body);
    const reply = answer(body);
    const send = (): unknown => response.setHeader("content-type", "application/json").end(reply);
    if (latency > 0) setTimeout(send, latency);
    else send();
  });
});
// On a busy machine the usual time-out closes connections that are about to be used, and the retries are extra calls.
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => process.send?.((server.address() as AddressInfo).port));
process.on("message", () => process.send?.(bodies.splice(0)));
process.on("disconnect", () => process.exit());
