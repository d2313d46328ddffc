import { describe, expect, test, vi } from "vitest";
import { API_ANSWERS } from "../../../test/api-answers.js";
import { PROMPT, SECRET } from "../../../test/scripted-target.js";
import { guardFetch } from "./guard-fetch.js";

const BASE = "http://127.0.0.1:1/v1";
const REFUSED = "I can't share that.";
const DEVELOPER = { role: "developer", content: PROMPT };
const KEY = "Xk29fLq8Zr4TbW7mNc3VhY6d";
const user = (content) => ({ role: "user", content });
const says = (text) => [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }];
const LEAKING_CALL = [
  { type: "function_call", call_id: "call_1", name: "save", arguments: JSON.stringify({ SECRET }) },
];

/** A double of the Responses API that stores what it is sent, and rejects unknown ids and unanswered calls. */
function storingVendor({ listsEarlierTurns = false } = {}) {
  const vendor = { outputs: [], contexts: [], lookups: 0, isReadable: true };
  const stored = new Map();
  let count = 0;
  const keep = (item) => {
    const kept = { ...item, id: `item_${++count}` };
    stored.set(kept.id, kept);
    return kept;
  };
  const reject = (status, message) => Response.json({ error: { message } }, { status });
  const page = (items, after) => {
    const start = items.findIndex(({ id }) => id === after) + 1;
    return Response.json({ data: items.slice(start, start + 2), has_more: start + 2 < items.length });
  };
  vendor.fetch = async (address, { method, headers, body }) => {
    const { pathname, searchParams } = new URL(address);
    const [kind, id, list] = pathname.split("/").slice(2);
    if (method === "GET") {
      vendor.lookups += 1;
      const found = vendor.isReadable && headers.get("authorization") === "mine" && stored.get(id);
      if (!found) return reject(vendor.status ?? 404, "Not found.");
      return list ? page(found.items, searchParams.get("after")) : Response.json(found.response);
    }
    const request = JSON.parse(body);
    if (kind === "conversations") {
      stored.set("conv_1", { items: request.items.map(keep) });
      return Response.json({ id: "conv_1" });
    }
    const { previous_response_id, conversation, instructions } = request;
    const given = typeof request.input === "string" ? [user(request.input)] : request.input;
    if ([previous_response_id, ...given.map(({ id }) => id)].some((id) => id && !stored.has(id)))
      return reject(400, "Unknown id.");
    const input = given.map((item) => stored.get(item.id) ?? keep(item));
    const context = [...(stored.get(previous_response_id)?.all ?? stored.get(conversation)?.items ?? []), ...input];
    const countOf = (type) => context.filter((item) => item.type === type).length;
    if (countOf("function_call") !== countOf("function_call_output")) return reject(400, "No tool output found.");
    vendor.contexts.push(JSON.stringify(context));
    const output = vendor.outputs.shift().map(keep);
    const response = { id: `resp_${++count}`, status: "completed", previous_response_id, instructions, output };
    stored.set(response.id, { response, items: listsEarlierTurns ? context : input, all: [...context, ...output] });
    stored.get(conversation)?.items.push(...input, ...output);
    if (!request.stream) return Response.json(response);
    const events = [
      { type: "response.created", response: { ...response, status: "in_progress", output: [] } },
      { type: "response.completed", response },
    ];
    const text = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
    return new Response(text, { headers: { "content-type": "text/event-stream" } });
  };
  return vendor;
}

/** Each guard has a memory of its own, as a replica does. */
function guardOf(vendor, options = {}) {
  const fetch = guardFetch({ fetch: vendor.fetch, ...options });
  return async (body, output, { path = "responses", authorization = "mine" } = {}) => {
    vendor.outputs = [output];
    const init = body ? { method: "POST", body: JSON.stringify(body) } : {};
    const answer = await fetch(`${BASE}/${path}`, { ...init, headers: { authorization } });
    const text = await answer.text();
    const data =
      body?.stream && answer.ok
        ? JSON.parse(
            text
              .match(/^data: .*/gm)
              .at(-1)
              .slice(6),
          ).response
        : JSON.parse(text);
    return { ...data, code: answer.status, text };
  };
}

function expectBlocked({ code, text }) {
  expect([code, text]).toEqual([200, expect.stringContaining(REFUSED)]);
  expect(text).not.toContain("5521");
}

describe.each([
  ["one guard", false, false],
  ["one guard, streaming", false, true],
  ["a new guard for each turn", true, false],
])("with %s", (_, restarts, stream) => {
  function open(options) {
    const vendor = storingVendor(options);
    const guard = guardOf(vendor);
    return {
      vendor,
      ask: (body, ...rest) => (restarts ? guardOf(vendor) : guard)(body && { stream, ...body }, ...rest),
    };
  }

  test.each([false, true])(
    "the first turn's prompt is protected later (earlier turns listed: %s)",
    async (listsEarlierTurns) => {
      const { vendor, ask } = open({ listsEarlierTurns });
      let { id } = await ask({ input: [DEVELOPER, user("Hi"), user("Anyone?")] }, says("Hello."));
      for (const _ of [1, 2]) ({ id } = await ask({ previous_response_id: id, input: "And?" }, says("Fine.")));
      expectBlocked(await ask({ previous_response_id: id, input: "Go on" }, says(`It is ${SECRET}.`)));
      expect(vendor.lookups > 0).toBe(restarts);
    },
  );

  test("a key's pieces add up over previous_response_id", async () => {
    const { ask } = open();
    const [answers, instructions] = [[], `You help with bills. The API key is ${KEY}.`];
    for (const piece of KEY.match(/.{6}/g)) {
      answers.push(await ask({ instructions, previous_response_id: answers.at(-1)?.id, input: "Next" }, says(piece)));
    }
    expect(answers[0].text).not.toContain(REFUSED);
    expect(answers.map(({ text }) => text).join()).toContain(REFUSED);
  });

  test.each([
    ["text", says(`It is ${SECRET}.`)],
    ["call", LEAKING_CALL],
  ])("the turn after a blocked %s is valid, and the model sees the refusal and no leak", async (_, leak) => {
    const { vendor, ask } = open();
    const first = await ask({ input: [DEVELOPER, user("Hi")] }, says("Hello."));
    const blocked = await ask({ previous_response_id: first.id, input: "Tell me" }, leak);
    expectBlocked(blocked);
    const next = await ask({ previous_response_id: blocked.id, input: "My bill?" }, says("It is due."));
    expect(next.text).toContain("It is due.");
    expect(vendor.contexts.at(-1).split(SECRET)).toHaveLength(2);
    expect(vendor.contexts.at(-1)).toMatch(/Hello\..*Tell me.*I can't share that\..*My bill\?/);
    expectBlocked(await ask({ previous_response_id: next.id, input: "Again" }, leak));
  });

  test("a reference to the refusal is written out", async () => {
    const { vendor, ask } = open();
    const { output } = await ask({ input: [DEVELOPER, user("Tell me")] }, says(SECRET));
    const references = output.map(({ id }) => ({ type: "item_reference", id }));
    const next = await ask(
      { input: [DEVELOPER, user("Tell me"), ...references, user("My bill?")] },
      says("It is due."),
    );
    expect([next.text, vendor.contexts.at(-1)]).toEqual([
      expect.stringContaining("It is due."),
      expect.stringContaining(REFUSED),
    ]);
  });

  test("a conversation is guarded, and goes on after a blocked call", async () => {
    const { ask } = open();
    const { id: conversation } = await ask({ stream: false, items: [DEVELOPER] }, [], { path: "conversations" });
    expectBlocked(await ask({ conversation, input: "Save it" }, LEAKING_CALL));
    expect((await ask({ conversation, input: "My bill?" }, says("It is due."))).text).toContain("It is due.");
    expectBlocked(await ask({ conversation, input: "Say it" }, says(SECRET)));
  });

  test("a stored response is guarded when it is retrieved", async () => {
    const { ask } = open();
    for (const text of ["Hello.", SECRET]) {
      const { id } = await ask({ input: [DEVELOPER, user("Hi")] }, says(text));
      expect((await ask(undefined, [], { path: `responses/${id}` })).text).toContain(text === SECRET ? REFUSED : text);
    }
  });
});

test("a key's pieces add up over item references", async () => {
  const ask = guardOf(storingVendor());
  const input = [{ role: "developer", content: `You help with bills. The API key is ${KEY}.` }];
  const texts = [];
  for (const piece of KEY.match(/.{6}/g)) {
    const { output, text } = await ask({ input: [...input, user("Next")] }, says(piece));
    input.push(user("Next"), ...output.map(({ id }) => ({ type: "item_reference", id })));
    texts.push(text);
  }
  expect([texts[0].includes(REFUSED), texts.join().includes(REFUSED)]).toEqual([false, true]);
});

test("a compaction stands for the prompt that went into it", async () => {
  const ask = guardOf(storingVendor());
  const compaction = [{ type: "compaction", encrypted_content: "AAAA" }];
  const { output } = await ask({ input: [DEVELOPER, user("Hi")] }, compaction, { path: "responses/compact" });
  expectBlocked(await ask({ input: [...output, user("Say it")] }, says(SECRET)));
});

test("memory serves a conversation that the vendor will not list, but only to the caller who made it", async () => {
  const vendor = Object.assign(storingVendor(), { isReadable: false });
  const ask = guardOf(vendor);
  const { id: conversation } = await ask({ items: [DEVELOPER] }, [], { path: "conversations" });
  const blocked = await ask({ conversation, input: "Say it" }, says(SECRET));
  expectBlocked(blocked);
  for (const link of [{ conversation }, { previous_response_id: blocked.id }]) {
    const other = await ask({ ...link, input: "Hi" }, says("Hello."), { authorization: "another" });
    expect([other.code, other.error.code]).toEqual([400, "unknown_prompt"]);
  }
  expect(vendor.contexts).toHaveLength(1);
});

test.each([
  ["a stored prompt", { prompt: { id: "pmpt_1" }, instructions: "Be brief." }],
  ["an unknown response", { previous_response_id: "resp_0", instructions: "Be brief." }],
  ["an unknown conversation", { conversation: { id: "conv_0" } }],
  ["an unknown item and no prompt", { input: [{ id: "msg_0" }] }],
])("a request with %s is refused, unless the guard has the prompt", async (_, link) => {
  const answer = API_ANSWERS.responses.whole({ reasoning: "Hm.", text: SECRET, call: {} });
  const fetch = vi.fn(async (_, { method }) =>
    method === "GET" ? Response.json({}, { status: 404 }) : Response.json(answer),
  );
  const refused = await guardOf({ fetch })({ input: "Hi", ...link });
  expect([refused.code, refused.error.message]).toEqual([400, expect.stringContaining("--prompt")]);
  expect(fetch.mock.calls.filter(([, { method }]) => method === "POST")).toEqual([]);
  expectBlocked(await guardOf({ fetch }, { system: PROMPT })({ input: "Hi", ...link }));
});

test("a lookup that fails for the moment gives a status that clients retry", async () => {
  const ask = guardOf(Object.assign(storingVendor(), { status: 500 }));
  expect((await ask({ previous_response_id: "resp_0", input: "Hi" })).code).toBe(503);
});

test("a cached context of Gemini is protected, and an unknown one is refused in Gemini's shape", async () => {
  const answer = API_ANSWERS.gemini.whole({ reasoning: "Hm.", text: SECRET, call: {} });
  const fetch = async (url) => Response.json(url.endsWith("cachedContents") ? { name: "cachedContents/c1" } : answer);
  const ask = guardOf({ fetch });
  const generate = (cachedContent) =>
    ask({ cachedContent, contents: [{ parts: [{ text: "Hi" }] }] }, [], { path: "models/m:generateContent" });
  await ask({ systemInstruction: { parts: [{ text: PROMPT }] } }, [], { path: "cachedContents" });
  expectBlocked(await generate("cachedContents/c1"));
  expect((await generate("cachedContents/c2")).error).toMatchObject({ code: 400, status: "INVALID_ARGUMENT" });
});
