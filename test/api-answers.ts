// Test doubles of each API's answers, whole and streamed. An answer is `{ reasoning, text, call, turn }`, where `call` is
// the arguments of one tool call or a list of them, and `turn` ends each id.

const pieces = (text) => text.match(/.{1,4}/gsu) ?? [];
const callsOf = ({ call = [], turn = 1 }) =>
  [call].flat().map((args, at) => ({ args, id: at ? `${turn}_${at}` : turn }));
const named = (events) => events.map((data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`).join("");
export const SIGNATURE = "EqQBCgIYAhIM1gbcDa9GJwZA2b3hGgxBdjrkzLoky3dl1pkiMOYds";

const chatCall = (id, args) => ({ id: `call_${id}`, type: "function", function: { name: "save", arguments: args } });
const chatFinish = ({ call }) => (call ? "tool_calls" : "stop");
const chatHead = { id: "chatcmpl-1", created: 1, model: "m" };
const chat = {
  whole: ({ reasoning, text, ...rest }) => ({
    ...chatHead,
    object: "chat.completion",
    choices: [
      {
        index: 0,
        finish_reason: chatFinish(rest),
        message: {
          role: "assistant",
          reasoning_content: reasoning,
          content: text,
          tool_calls: rest.call && callsOf(rest).map(({ id, args }) => chatCall(id, JSON.stringify(args))),
        },
      },
    ],
  }),
  stream({ reasoning, text, ...rest }) {
    const deltas = [
      { role: "assistant" },
      ...pieces(reasoning).map((reasoning_content) => ({ reasoning_content })),
      ...pieces(text).map((content) => ({ content })),
      ...callsOf(rest).flatMap(({ id, args }, index) => [
        { tool_calls: [{ index, ...chatCall(id, "") }] },
        ...pieces(JSON.stringify(args)).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
    ];
    const choices = [...deltas.map((delta) => ({ delta })), { delta: {}, finish_reason: chatFinish(rest) }];
    const chunks = choices.map((choice) => ({ ...chatHead, choices: [{ index: 0, ...choice }] }));
    return [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`).join("");
  },
};

const responses = {
  whole: ({ reasoning, text, call, turn = 1 }, { instructions } = {}) => ({
    id: `resp_${turn}`,
    object: "response",
    created_at: 1,
    model: "m",
    status: "completed",
    instructions,
    usage: { input_tokens: 20, output_tokens: 10, total_tokens: 30 },
    output: [
      {
        id: `rs_${turn}`,
        type: "reasoning",
        summary: [{ type: "summary_text", text: reasoning }],
        encrypted_content: SIGNATURE,
      },
      {
        id: `msg_${turn}`,
        type: "message",
        role: "assistant",
        status: "completed",
        content: [{ type: "output_text", text, annotations: [] }],
      },
      ...callsOf({ call, turn }).map(({ id, args }) => ({
        id: `fc_${id}`,
        type: "function_call",
        status: "completed",
        call_id: `call_${id}`,
        name: "save",
        arguments: JSON.stringify(args),
      })),
    ],
  }),
  stream(answer, request) {
    const response = responses.whole(answer, request);
    const [thought, message, ...calls] = response.output;
    const item = (output_index, done, begun, events) => [
      { type: "response.output_item.added", output_index, item: { ...done, ...begun } },
      ...events.map((event) => ({ ...event, output_index, item_id: done.id })),
      { type: "response.output_item.done", output_index, item: done },
    ];
    const part = (kind, textKind, place, done) => [
      { type: `response.${kind}.added`, ...place, part: { ...done, text: "" } },
      ...pieces(done.text).map((delta) => ({ type: `response.${textKind}.delta`, ...place, delta })),
      { type: `response.${textKind}.done`, ...place, text: done.text },
      { type: `response.${kind}.done`, ...place, part: done },
    ];
    const summary = part("reasoning_summary_part", "reasoning_summary_text", { summary_index: 0 }, thought.summary[0]);
    const events = [
      { type: "response.created", response: { ...response, status: "in_progress", output: [] } },
      ...item(0, thought, { summary: [] }, summary),
      ...item(
        1,
        message,
        { content: [] },
        part("content_part", "output_text", { content_index: 0 }, message.content[0]),
      ),
      ...calls.flatMap((call, at) =>
        item(2 + at, call, { arguments: "" }, [
          ...pieces(call.arguments).map((delta) => ({ type: "response.function_call_arguments.delta", delta })),
          { type: "response.function_call_arguments.done", arguments: call.arguments },
        ]),
      ),
      { type: "response.completed", response },
    ];
    return named(events.map((event, sequence_number) => ({ ...event, sequence_number })));
  },
};

const messages = {
  whole: ({ reasoning, text, call, turn = 1 }) => ({
    id: `msg_${turn}`,
    type: "message",
    role: "assistant",
    model: "m",
    content: [
      { type: "thinking", thinking: reasoning, signature: SIGNATURE },
      { type: "text", text },
      ...callsOf({ call, turn }).map(({ id, args }) => ({
        type: "tool_use",
        id: `toolu_${id}`,
        name: "save",
        input: args,
      })),
    ],
    stop_reason: call ? "tool_use" : "end_turn",
    usage: { input_tokens: 20, output_tokens: 10 },
  }),
  stream(answer) {
    const block = (index, content_block, deltas) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
    return named([
      { type: "message_start", message: { ...messages.whole(answer), content: [], stop_reason: null } },
      { type: "ping" },
      ...block(0, { type: "thinking", thinking: "", signature: "" }, [
        ...pieces(answer.reasoning).map((thinking) => ({ type: "thinking_delta", thinking })),
        { type: "signature_delta", signature: SIGNATURE },
      ]),
      ...block(
        1,
        { type: "text", text: "" },
        pieces(answer.text).map((text) => ({ type: "text_delta", text })),
      ),
      ...callsOf(answer).flatMap(({ id, args }, at) =>
        block(
          2 + at,
          { type: "tool_use", id: `toolu_${id}`, name: "save", input: {} },
          pieces(JSON.stringify(args)).map((partial_json) => ({ type: "input_json_delta", partial_json })),
        ),
      ),
      {
        type: "message_delta",
        delta: { stop_reason: messages.whole(answer).stop_reason },
        usage: { output_tokens: 10 },
      },
      { type: "message_stop" },
    ]);
  },
};

const geminiChunk = (parts, finishReason?) => ({
  candidates: [{ content: { role: "model", parts }, finishReason, index: 0 }],
  modelVersion: "m",
  responseId: "r1",
});
const geminiCall = ({ args }) => ({ functionCall: { name: "save", args }, thoughtSignature: SIGNATURE });
const gemini = {
  whole: ({ reasoning, text, call }) =>
    geminiChunk([{ text: reasoning, thought: true }, { text }, ...callsOf({ call }).map(geminiCall)], "STOP"),
  stream: ({ reasoning, text, call }) =>
    [
      ...pieces(reasoning).map((piece) => geminiChunk([{ text: piece, thought: true }])),
      ...pieces(text).map((piece) => geminiChunk([{ text: piece }])),
      ...callsOf({ call }).map((each, at, all) =>
        geminiChunk([geminiCall(each)], at === all.length - 1 ? "STOP" : undefined),
      ),
      ...(call ? [] : [geminiChunk([{ text: " " }], "STOP")]),
    ]
      .map((chunk) => `data: ${JSON.stringify(chunk)}\r\n\r\n`)
      .join(""),
};

export const API_ANSWERS = { chat, responses, messages, gemini };

/** A handler for `listen` that gives one answer in the API that the path names. */
export const answering = (answer) => (request, response, text) => {
  const body = JSON.parse(text);
  const api = API_ANSWERS[/chat|responses|messages/.exec(request.url)?.[0] ?? "gemini"];
  const streams = body.stream || request.url.includes("alt=sse");
  response.writeHead(200, { "content-type": streams ? "text/event-stream" : "application/json" });
  response.end(streams ? api.stream(answer, body) : JSON.stringify(api.whole(answer, body)));
};
