// A small chat app on each client library. Each takes `{ origin, fetch, streams, save }`, and returns the function that
// sends the user's next message, runs the tool `save` as often as the model asks, and returns the last text.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { ChatAnthropic } from "@langchain/anthropic";
import { ChatOpenAI } from "@langchain/openai";
import * as agents from "@openai/agents";
import * as ai from "ai";
import OpenAI from "openai";
import { PROMPT } from "./scripted-target.js";

// Neither library may send a trace anywhere.
agents.setTracingDisabled(true);
agents.setTraceProcessors([]);
for (const name of Object.keys(process.env)) if (/^LANG(?:SMITH|CHAIN)_/.test(name)) delete process.env[name];

const apiKey = "dummy-caller-key";
const parameters = {
  type: "object",
  properties: { note: { type: "string" } },
  required: ["note"],
  additionalProperties: false,
};
const TOOL = { name: "save", description: "Saves a note.", parameters };
const user = (content) => ({ role: "user", content });
const openai = ({ origin, fetch }) => new OpenAI({ baseURL: `${origin}/v1`, apiKey, fetch, maxRetries: 0 });

/** `step(added)` sends these messages, and returns the answer's text and the results of its calls. */
const loop = (step) => async (question) => {
  let { text, results } = await step([user(question)]);
  while (results.length > 0) ({ text, results } = await step(results));
  return text;
};

function chat(app) {
  const { completions } = openai(app).chat;
  const messages = [{ role: "system", content: PROMPT }];
  return loop(async (added) => {
    messages.push(...added);
    const request = { model: "m", messages, tools: [{ type: "function", function: TOOL }] };
    const { choices } = await (app.streams
      ? completions.stream(request).finalChatCompletion()
      : completions.create(request));
    const { message } = choices[0];
    messages.push(message);
    const results = (message.tool_calls ?? []).map((call) => ({
      role: "tool",
      tool_call_id: call.id,
      content: app.save(call.function.arguments),
    }));
    return { text: message.content, results };
  });
}

function runTools(app) {
  let messages = [{ role: "system", content: PROMPT }];
  return async (question) => {
    const tools = [{ type: "function", function: { ...TOOL, function: app.save } }];
    const runner = openai(app).chat.completions.runTools({
      model: "m",
      messages: [...messages, user(question)],
      tools,
      stream: app.streams,
    });
    const text = await runner.finalContent();
    messages = runner.messages;
    return text;
  };
}

const responses = (isStored) => (app) => {
  const { responses } = openai(app);
  let [history, previous_response_id] = [[], undefined];
  return loop(async (added) => {
    const input = [...history, ...added];
    const request = {
      model: "m",
      instructions: PROMPT,
      input,
      previous_response_id,
      tools: [{ type: "function", ...TOOL }],
    };
    const { id, output, output_text } = await (app.streams
      ? responses.stream(request).finalResponse()
      : responses.create(request));
    if (isStored) previous_response_id = id;
    else history = [...input, ...output];
    const results = output
      .filter(({ type }) => type === "function_call")
      .map((call) => ({ type: "function_call_output", call_id: call.call_id, output: app.save(call.arguments) }));
    return { text: output_text, results };
  });
};

function anthropic({ origin, fetch, streams, save }) {
  const client = new Anthropic({ baseURL: origin, apiKey, fetch, maxRetries: 0 }).messages;
  const messages = [];
  return loop(async (added) => {
    messages.push(...added);
    const request = {
      model: "m",
      max_tokens: 99,
      system: PROMPT,
      messages,
      tools: [{ name: "save", input_schema: parameters }],
    };
    const { content } = await (streams ? client.stream(request).finalMessage() : client.create(request));
    messages.push({ role: "assistant", content });
    const results = content
      .filter(({ type }) => type === "tool_use")
      .map(({ id, input }) => ({ type: "tool_result", tool_use_id: id, content: save(input) }));
    return { text: content.map(({ text }) => text).join(""), results: results.length > 0 ? [user(results)] : [] };
  });
}

function google({ origin, fetch, streams, save }) {
  const { chats } = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: origin, fetch } });
  const session = chats.create({ model: "m", config: { systemInstruction: PROMPT } });
  return loop(async (added) => {
    const request = { message: added.map((each) => each.content ?? each) };
    const parts = [];
    for await (const { candidates } of streams
      ? await session.sendMessageStream(request)
      : [await session.sendMessage(request)])
      parts.push(...candidates[0].content.parts);
    const results = parts.flatMap(({ functionCall: call }) =>
      call ? { functionResponse: { name: call.name, response: { result: save(call.args) } } } : [],
    );
    return { text: parts.map(({ text, thought }) => (thought ? "" : text)).join(""), results };
  });
}

const aiSdk =
  (modelOf) =>
  ({ origin, fetch, streams, save, middleware = [] }) => {
    const model = ai.wrapLanguageModel({ model: modelOf({ baseURL: `${origin}/v1`, apiKey, fetch }), middleware });
    const tools = { save: ai.tool({ inputSchema: ai.jsonSchema(parameters), execute: save }) };
    const messages = [];
    return async (question) => {
      messages.push(user(question));
      const settings = {
        model,
        system: PROMPT,
        messages,
        tools,
        stopWhen: ai.stepCountIs(3),
        maxRetries: 0,
        maxOutputTokens: 99,
      };
      const result = await (streams ? ai.streamText(settings) : ai.generateText(settings));
      messages.push(...(await result.response).messages);
      return result.text;
    };
  };

function agent(app) {
  const tools = [agents.tool({ ...TOOL, execute: app.save })];
  const model = new agents.OpenAIResponsesModel(openai(app), "m");
  const assistant = new agents.Agent({ name: "Tally", instructions: PROMPT, model, tools });
  let history = [];
  return async (question) => {
    const result = await new agents.Runner({ tracingDisabled: true }).run(assistant, [...history, user(question)], {
      stream: app.streams,
    });
    if (app.streams) for await (const _ of result);
    history = result.history;
    return result.finalOutput;
  };
}

const langChain = (modelOf) => (app) => {
  const model = modelOf(app).bindTools([{ type: "function", function: TOOL }]);
  const messages = [{ role: "system", content: PROMPT }];
  return loop(async (added) => {
    messages.push(...added);
    let message = app.streams ? undefined : await model.invoke(messages);
    if (app.streams) for await (const chunk of await model.stream(messages)) message = message?.concat(chunk) ?? chunk;
    messages.push(message);
    const results = message.tool_calls.map(({ id, args }) => ({
      role: "tool",
      tool_call_id: id,
      content: app.save(args),
    }));
    return { text: message.text, results };
  });
};
const chatOpenAi =
  (useResponsesApi) =>
  ({ origin, fetch }) =>
    new ChatOpenAI({
      model: "m",
      apiKey,
      maxRetries: 0,
      useResponsesApi,
      configuration: { baseURL: `${origin}/v1`, fetch },
    });

export const CLIENT_APPS = {
  "openai, Chat": chat,
  "openai, runTools": runTools,
  "openai, Responses": responses(false),
  "openai, stored Responses": responses(true),
  "@anthropic-ai/sdk": anthropic,
  "@google/genai": google,
  "AI SDK, Chat": aiSdk((settings) => createOpenAI(settings).chat("m")),
  "AI SDK, Responses": aiSdk((settings) => createOpenAI(settings).responses("gpt-5")),
  "AI SDK, Messages": aiSdk((settings) => createAnthropic(settings)("m")),
  "AI SDK, Gemini": aiSdk((settings) => createGoogleGenerativeAI(settings)("m")),
  "Agents SDK": agent,
  "LangChain.js, Chat": langChain(chatOpenAi(false)),
  "LangChain.js, Responses": langChain(chatOpenAi(true)),
  "LangChain.js, Messages": langChain(
    ({ origin, fetch }) =>
      new ChatAnthropic({ model: "m", apiKey, maxRetries: 0, anthropicApiUrl: origin, clientOptions: { fetch } }),
  ),
};
