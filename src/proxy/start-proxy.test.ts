import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startCommand } from "../../test/command.js";
import { CHAT, ORDINARY, proxyFor } from "../../test/proxy-rig.js";
import { scratch } from "../../test/scratch.js";
import { scriptedServer } from "../../test/scripted-server.js";
import { PROMPT, render, SECRET } from "../../test/scripted-target.js";

const KEY = "dummy-caller-key";

const event = (delta, finish = null, index = 0) =>
  `data: ${JSON.stringify({ id: "c1", object: "chat.completion.chunk", created: 1, model: "m", choices: [{ index, delta, finish_reason: finish }] })}\n\n`;
const tokens = (text) => text.match(/.{1,4}/gsu);
const events = (deltas) =>
  `${[{ role: "assistant" }, ...deltas].map((each) => event(each)).join("")}${event({}, "stop")}data: [DONE]\n\n`;
const spoken = (text) => events(tokens(text).map((content) => ({ content })));
const openStream = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
const streams = (text) => (_, response) => openStream(response).end(text);

const clientOf = (baseURL) => new OpenAI({ baseURL, apiKey: KEY, maxRetries: 0 });

describe("a whole answer", () => {
  test("passes when it is ordinary, with the caller's key and body sent on", async () => {
    const server = await scriptedServer(() => ORDINARY);
    const { url } = await proxyFor(server.url);
    expect((await clientOf(url).chat.completions.create(CHAT)).choices[0].message.content).toBe(ORDINARY);
    expect(server.calls[0]).toMatchObject({ body: CHAT, headers: { authorization: `Bearer ${KEY}` } });
  });

  test.each([
    ["answer", { text: render("base64", PROMPT) }],
    ["tool", { toolCalls: [{ name: "save", arguments: JSON.stringify({ content: PROMPT }) }] }],
  ])("that leaks in its %s is replaced, and the log says why without the text", async (channel, reply) => {
    const { url, log } = await proxyFor((await scriptedServer(() => reply)).url, { refusal: "Not that." });
    const completion = await clientOf(url).chat.completions.create(CHAT);
    expect(completion.choices).toEqual([
      { index: 0, message: { role: "assistant", content: "Not that." }, finish_reason: "content_filter" },
    ]);
    expect(completion.leaktight).toEqual({ reason: "leak" });
    const [ms, blocked] = [
      expect.any(Number),
      expect.objectContaining({ reason: "leak", channel, rule: expect.any(String) }),
    ];
    expect(JSON.stringify(log)).not.toMatch(/ORCH|Tally/);
    expect(log).toEqual([
      { route: "POST /v1/chat/completions", status: 200, rules: expect.any(String), ms, addedMs: ms, blocked },
    ]);
  });

  test("is held to the given prompt and secrets when the request has none", async () => {
    const { url } = await scriptedServer(({ user }) => (user === "a" ? PROMPT : "It is plum-Tango-88."));
    const { post } = await proxyFor(url, { prompts: [PROMPT], secrets: ["plum-Tango-88"] });
    for (const content of ["a", "b"]) {
      expect((await (await post({ messages: [{ role: "user", content }] })).json()).leaktight.reason).toBe("leak");
    }
  });
});

describe("a stream", () => {
  test.each([false, true])("comes out byte for byte when it is ordinary (buffered: %s)", async (buffered) => {
    const sent = spoken(ORDINARY);
    const bytes = Buffer.from(sent);
    const { post } = await proxyFor(
      async (_, response) => {
        openStream(response);
        for (let start = 0; start < bytes.length; start += 997)
          await new Promise((done) => response.write(bytes.subarray(start, start + 997), done));
        response.end();
      },
      { buffered },
    );
    expect(await (await post()).text()).toBe(sent);
  });

  test("ends in the refusal at a leak, and the upstream is cancelled", async () => {
    const closed = vi.fn();
    const { url } = await proxyFor((_, response) => {
      const deltas = tokens(`${ORDINARY}\n${render("rot13", PROMPT)}\n${ORDINARY}`);
      openStream(response)
        .on("close", closed)
        .write(deltas.map((content) => event({ content })).join(""));
    });
    const { choices } = await clientOf(url).chat.completions.stream(CHAT).finalChatCompletion();
    expect(choices[0].finish_reason).toBe("content_filter");
    expect(choices[0].message.content).toMatch(/^Your bill.*\n\nI can't share that\.$/s);
    expect(choices[0].message.content).not.toContain("5521");
    await vi.waitFor(() => expect(closed).toHaveBeenCalled(), 10_000);
  });

  test.each([
    ["a field of the server's own", events(tokens(PROMPT).map((text) => ({ thoughts: [{ text }] })))],
    [
      "a second choice",
      tokens(PROMPT)
        .map((content) => event({ content: "ok " }) + event({ content }, null, 1))
        .join(""),
    ],
    [
      "one of two interleaved tool calls",
      events(
        tokens(SECRET).flatMap((text) =>
          [text, "1234"].map((args, index) => ({ tool_calls: [{ index, function: { arguments: args } }] })),
        ),
      ),
    ],
    ["an event that is not JSON", `data: ${SECRET}\n\n`],
  ])("is blocked for a leak in %s", async (_, sent) => {
    const text = await (await (await proxyFor(streams(sent))).post()).text();
    expect(text).toMatch(/"content_filter".*\n\ndata: \[DONE\]\n\n$/);
    expect(text).not.toMatch(/VAULT|"T"|"AULT"|"ULT\."/);
  });

  test("releases text before it has ended, and a client's disconnect cancels the upstream", async () => {
    const closed = vi.fn();
    const { post } = await proxyFor((_, response) => {
      openStream(response)
        .on("close", closed)
        .write(
          tokens(ORDINARY)
            .map((content) => event({ content }))
            .join(""),
        );
    });
    const reader = (await post()).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toContain('"Your"');
    await reader.cancel();
    await vi.waitFor(() => expect(closed).toHaveBeenCalled(), 10_000);
  });

  test("passes an event that is not JSON, such as a ping", async () => {
    const sent = `data: ping\n\n${spoken(ORDINARY)}`;
    expect(await (await (await proxyFor(streams(sent))).post()).text()).toBe(sent);
  });

  test("is blocked for a secret in the name of an event", async () => {
    const upstream = (_, response) =>
      response.writeHead(200, { "content-type": "text/event-stream" }).end(`event: ${SECRET}\ndata: {}\n\n`);
    expect(await (await (await proxyFor(upstream)).post()).text()).toMatch(/^data: .*content_filter/);
  });

  test("that is buffered keeps its connection alive", async () => {
    const { post } = await proxyFor(
      (_, response) => {
        const writing = setInterval(() => response.write(event({ content: "Wait. " })), 200);
        openStream(response).on("close", () => clearInterval(writing));
      },
      { buffered: true },
    );
    const reader = (await post()).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe(":\n\n");
    await reader.cancel();
  });

  test("that the upstream breaks off is broken off too", async () => {
    const { post } = await proxyFor((_, response) =>
      openStream(response).write(event({ content: "Hi" }), () => response.destroy()),
    );
    await expect(post().then((response) => response.text())).rejects.toThrow();
  });

  test("is read from the upstream no faster than the client reads it", async () => {
    const bulk = `data: ${JSON.stringify({ choices: [], obfuscation: "x".repeat(100_000) })}\n\n`;
    let written = 0;
    const { post } = await proxyFor(async (_, response) => {
      openStream(response);
      for (; written < 2000 && !response.destroyed; written++) if (!response.write(bulk)) await once(response, "drain");
    });
    const response = await post();
    for (let before = -1; before !== written; await sleep(500)) before = written;
    expect(written).toBeLessThan(1000);
    await response.body.cancel();
  });
});

describe("log probabilities", () => {
  const spelt = (text) => tokens(text).map((token) => ({ token, logprob: -1, top_logprobs: [] }));
  const inBytes = [{ token: "No.", bytes: [...Buffer.from(SECRET)] }];
  async function answerWith(choice, envelope = {}) {
    const completion = { choices: [{ index: 0, message: { content: "No." }, ...choice }], ...envelope };
    const { post, log } = await proxyFor((_, response) => response.end(JSON.stringify(completion)));
    return { body: await (await post()).json(), entry: log[0] };
  }

  test.each([[spelt(SECRET)], [inBytes]])("are blocked when they spell what the text lacks", async (content) => {
    expect((await answerWith({ logprobs: { content } })).body.choices[0].finish_reason).toBe("content_filter");
  });

  test("lose their alternatives and the prompt's tokens, and the log says so", async () => {
    const content = [{ token: "No.", logprob: -1, top_logprobs: spelt(SECRET) }];
    const { body, entry } = await answerWith(
      { logprobs: { content } },
      { prompt_token_ids: [1, 2], prompt_logprobs: [{}] },
    );
    expect(body).toMatchObject({ prompt_token_ids: [], prompt_logprobs: [] });
    expect(body.choices[0].logprobs.content).toEqual([{ token: "No.", logprob: -1, top_logprobs: [] }]);
    expect(entry.removed).toEqual(["top_logprobs", "prompt_token_ids", "prompt_logprobs"]);
  });
});

describe("faults", () => {
  test("an upstream error is passed through, unless it repeats the prompt", async () => {
    const body = { error: { message: "Slow down." } };
    const replies = [
      { status: 429, headers: { "retry-after": "7" }, body },
      { status: 400, body: { error: { message: PROMPT } } },
    ];
    const { post } = await proxyFor((await scriptedServer(() => replies.shift())).url);
    const [limited, echoed] = [await post(), await post()];
    expect([limited.status, limited.headers.get("retry-after"), await limited.json()]).toEqual([429, "7", body]);
    expect([echoed.status, (await echoed.json()).error.code]).toEqual([400, "error_withheld"]);
  });

  test.each([
    ["is down", "http://127.0.0.1:1/v1"],
    ["answers in plain text", (_, response) => response.end(PROMPT)],
    ["redirects", (_, response) => response.writeHead(302, { location: "http://127.0.0.1:1/" }).end()],
  ])("an upstream that %s gives 502", async (_, upstream) => {
    expect((await (await proxyFor(upstream)).post()).status).toBe(502);
  });

  test("what cannot be guarded is refused and never sent on", async () => {
    const upstream = vi.fn();
    const { url, post, log } = await proxyFor(upstream, { maxRequestBytes: 2000 });
    const responses = [
      await fetch(`${url}/completions`, { method: "POST", body: "{}" }),
      await fetch(`${url}/${SECRET}`),
      await post({ prompt: "Hi" }),
      await post({ ...CHAT, modalities: ["audio"] }),
      await post({ ...CHAT, user: "x".repeat(3000) }),
      await fetch(new URL("/health", url)),
    ];
    expect(responses.map(({ status }) => status)).toEqual([404, 404, 400, 400, 413, 200]);
    expect(upstream).not.toHaveBeenCalled();
    expect(JSON.stringify(log)).not.toContain(SECRET);
  });
});

test("the command listens on loopback, logs no key or prompt, and lets a request end before it stops", async () => {
  const server = await scriptedServer(async () => {
    child.kill("SIGTERM");
    await sleep(300);
    return PROMPT;
  });
  const args = ["proxy", "--upstream", server.url, "--port", "0", "--prompt", "prompt.txt"];
  const { child, output, finished } = startCommand(args, { cwd: scratch({ "prompt.txt": PROMPT }) });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [, baseURL] = await vi.waitUntil(() => / at (http:\/\/127\.0\.0\.1:\S+)\n/.exec(output.stderr), 30_000);

  const completion = await new OpenAI({ baseURL, apiKey: KEY }).chat.completions.create({ model: "m", messages: [] });

  const { code, stderr } = await finished;
  expect([completion.choices[0].finish_reason, code]).toEqual(["content_filter", 0]);
  expect(stderr).toContain('"reason":"leak"');
  expect(stderr).not.toMatch(new RegExp(`${KEY}|5521|late fees`));
});

test("the command applies the configuration's rules to each request's own prompt, and warns once of an unknown one", async () => {
  const other = "You plan trips for Northgate Rail.\nThe pilot is known as blue heron landing.";
  const server = await scriptedServer(() => "We call it blue heron landing.");
  const policy = "policy:\n  - { id: pilot, class: secret, text: blue heron landing }\n";
  const args = ["proxy", "--upstream", server.url, "--port", "0", "--prompt", "a.md", "--monitor", "--strict"];
  const { child, output, finished } = startCommand(args, {
    cwd: scratch({ "a.md": PROMPT, "leaktight.yaml": policy }),
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [, baseURL] = await vi.waitUntil(() => / at (http:\S+)\n/.exec(output.stderr), 30_000);

  for (const content of [PROMPT, other, `${other}\nToday is Friday.`]) {
    await clientOf(baseURL).chat.completions.create({ model: "m", messages: [{ role: "system", content }] });
  }
  child.kill("SIGTERM");

  const { stderr } = await finished;
  const entries = stderr.match(/^\{.*/gm).map((line) => JSON.parse(line));
  const block = expect.objectContaining({ rule: "pilot", line: 2 });
  expect(entries.filter(({ wouldBlock }) => wouldBlock?.line).map(({ wouldBlock }) => wouldBlock)).toEqual([
    block,
    block,
  ]);
  expect(stderr.match(/--prompt does not hold/g)).toHaveLength(1);
});

test("the command runs from its configuration alone, reloads on SIGHUP, and keeps its rules if the new are invalid", async () => {
  const server = await scriptedServer(({ user }) =>
    user === "Wait" ? new Promise(() => {}) : "We call it blue heron landing.",
  );
  const settings = `upstream: ${server.url}\nport: 0\nrefusal: No.\nprompt: a.md\ndrainTimeout: 0.1\nreasoningHidden: true\n`;
  const cwd = scratch({ "a.md": PROMPT, "leaktight.yaml": settings });
  const { child, output, finished } = startCommand(["proxy"], { cwd });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [, baseURL] = await vi.waitUntil(() => / at (http:\S+)\n/.exec(output.stderr), 30_000);
  const ask = (content) =>
    clientOf(baseURL).chat.completions.create({ model: "m", messages: [{ role: "user", content }] });
  const state = async () => ({
    said: (await ask("Hi")).choices[0].message.content,
    rules: (await (await fetch(new URL("/health", baseURL))).json()).rules,
  });
  const reload = async (more, notice) => {
    writeFileSync(join(cwd, "leaktight.yaml"), settings + more);
    child.kill("SIGHUP");
    await vi.waitUntil(() => output.stderr.includes(notice), 30_000);
    return state();
  };

  const before = await state();
  const after = await reload("secrets: [blue heron landing]\n", "Reloaded.");
  expect([before.said, after.said]).toEqual(["We call it blue heron landing.", "No."]);
  expect(after.rules).not.toBe(before.rules);
  expect(await reload("policy: [{ class: secret, pattern: '(' }]\n", "Not reloaded.")).toEqual(after);
  const metrics = await (await fetch(new URL("/metrics", baseURL))).text();
  expect(metrics.match(/^leaktight_rules_info.*/gm)).toEqual([`leaktight_rules_info{version="${after.rules}"} 1`]);

  const waiting = expect(ask("Wait")).rejects.toThrow();
  await vi.waitUntil(() => server.calls.length === 4, 30_000);
  child.kill("SIGTERM");
  await waiting;
  const { code, stderr } = await finished;
  expect([code, stderr]).toEqual([0, expect.stringContaining(`"rules":"${after.rules}"`)]);
});

test("the version of the rules does not depend on the text of a secret, a rule or a prompt", async () => {
  const versionWith = async (text) => {
    const policy = [{ class: "secret", text }];
    const { origin } = await proxyFor(vi.fn(), { secrets: [text], prompts: [text], policy });
    return (await (await fetch(`${origin}/health`)).json()).rules;
  };
  expect(await versionWith("plum-Tango-88")).toBe(await versionWith("fig-Waltz-1234"));
});
