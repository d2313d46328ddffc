import { indexed, isObject, type JsonObject, objectOf, objectsOf, stringOf } from "../core/json.js";
import { countsOf, type Dialect, type Refusal, refusalAfter, type StreamBlocker, type Turn } from "./dialect.js";
import { assistantTurn } from "./replies.js";
import { contentText, TEXT_ONLY, toolDefinitions, userTurns } from "./requests.js";
import { either, keyword, list, object, opaque, skipped, text, tokens, toolArguments, toolName } from "./shape.js";

const ERROR_STATUSES: Record<number, string> = { 404: "NOT_FOUND", 408: "DEADLINE_EXCEEDED", 503: "UNAVAILABLE" };

const CALL = object({ name: toolName, args: toolArguments }, () => ({ channel: "tool" }));
const CONTENT_ITEM = object(
  {
    text: either((_, { channel }) => text(channel)),
    functionCall: CALL,
    function_call: CALL,
    executableCode: object({ language: opaque, code: toolArguments }),
  },
  // A part's position changes from chunk to chunk, so it cannot tell which text the part continues.
  (part, at) => ({
    channel: part.thought ? "reasoning" : "answer",
    part: "text" in part ? undefined : at.part,
    blank: " ",
  }),
);
const CONTENT = object({ parts: list(CONTENT_ITEM, (index) => ({ part: String(index), inMessage: true })) });
const CANDIDATE = object({
  content: CONTENT,
  finishReason: keyword,
  finish_reason: keyword,
  safetyRatings: skipped,
  continuationToken: opaque,
  logprobsResult: object({ chosenCandidates: tokens }),
});
const RESPONSE = object({
  responseId: opaque,
  modelVersion: opaque,
  createTime: opaque,
  usageMetadata: skipped,
  promptFeedback: object({ blockReason: keyword, safetyRatings: skipped }),
  candidates: list(CANDIDATE, (choice) => ({ choice })),
});
/** Without `alt=sse`, a stream comes as one JSON list of its chunks. */
const CHUNKS = list(RESPONSE, () => ({ whole: false }));

/** Gemini's `generateContent`. Its requests may spell each key in camel case or with underscores. */
export const gemini: Dialect = {
  id: "gemini",
  readRequest(body) {
    if (!isObject(body) || typeof body.contents !== "object") return undefined;
    const contents = objectsOf(body.contents);
    const config = objectOf(field(body, "generationConfig"));
    const prompts = [field(body, "systemInstruction"), ...contents.filter(({ role }) => role === "system")];
    const modalities = [field(config, "responseModalities") ?? []].flat();
    const formats = objectsOf(field(config, "responseFormat")).map((format) => objectOf(format.text));
    const types = [field(config, "responseMimeType"), ...formats.map((format) => field(format, "mimeType"))];
    return {
      prompt: prompts.flatMap((content) => contentText(objectOf(content).parts ?? content) || []).join("\n"),
      tools: objectsOf(body.tools).flatMap((tool) => toolDefinitions(field(tool, "functionDeclarations"))),
      turns: contents.filter(({ role }) => role !== "system").flatMap(turnsOf),
      choices: Number(field(config, "candidateCount") ?? 1),
      structured: types.some((type) => /^application.json$/i.test(String(type))),
      unguardable: modalities.some((modality) => String(modality).toUpperCase() !== "TEXT") ? TEXT_ONLY : undefined,
    };
  },
  answer: either((answer) => (Array.isArray(answer) ? CHUNKS : RESPONSE)),
  event: RESPONSE,
  statesFinish: () => true,
  // The stream has no closing event, and another candidate may go on after one has finished.
  isLast: () => false,
  blockAnswer(original, refusal) {
    const chunk = blockedResponse(objectsOf(original), new Set(), refusal);
    return Array.isArray(original) ? [chunk] : chunk;
  },
  streamBlocker,
  errorBody: (status, code, message) => ({
    error: {
      code: status,
      message,
      status: ERROR_STATUSES[status] ?? (status < 500 ? "INVALID_ARGUMENT" : "INTERNAL"),
      details: [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: code, domain: "leaktight" }],
    },
  }),
  // Google's Python client would read a comment as an error.
  keepAlive: "\n\n",
};

function field(holder: JsonObject, name: string): unknown {
  return holder[name] ?? holder[name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)];
}

function turnsOf({ role, parts }: JsonObject): Turn[] {
  if (role === "model") return [assistantTurn(CONTENT, { parts: objectsOf(parts) })];
  const responses = objectsOf(parts).flatMap((part) => objectsOf(field(part, "functionResponse")));
  const results = responses.map(({ response }) => JSON.stringify(response ?? ""));
  return userTurns(parts, results);
}

/** Each part of a chunk, with the index of its candidate. */
export function partsOf(chunk: unknown): [number, JsonObject][] {
  return indexed(objectOf(chunk).candidates).flatMap(([index, { content }]) =>
    objectsOf(objectOf(content).parts).map((part): [number, JsonObject] => [index, part]),
  );
}

function streamBlocker(): StreamBlocker {
  const withText = new Set<number>();
  let hasCall = false;
  return {
    leavesOpen: (data) => (hasCall ||= partsOf(data).some(([, part]) => field(part, "functionCall"))),
    sent(data) {
      for (const [index, { text, thought }] of partsOf(data)) if (text && !thought) withText.add(index);
    },
    block: (refusal, withheld) => [{ data: blockedResponse(objectsOf(withheld), withText, refusal) }],
  };
}

/** `withText` are the candidates of which the client has some text. */
function blockedResponse(chunks: readonly JsonObject[], withText: ReadonlySet<number>, refusal: Refusal): object {
  const { responseId, modelVersion, usageMetadata } = chunks.at(-1) ?? {};
  const indexes = new Set([
    0,
    ...withText,
    ...chunks.flatMap(({ candidates }) => indexed(candidates)).map(([index]) => index),
  ]);
  return {
    candidates: [...indexes].map((index) => ({
      index,
      content: { role: "model", parts: [{ text: refusalAfter(withText.has(index), refusal.text) }] },
      finishReason: "SAFETY",
    })),
    responseId: stringOf(responseId),
    modelVersion: stringOf(modelVersion),
    usageMetadata: countsOf(usageMetadata),
    leaktight: refusal.reason,
  };
}
