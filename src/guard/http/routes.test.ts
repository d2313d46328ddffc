import { expect, test } from "vitest";
import { proxyRouteOf, upstreamLocator } from "./routes.js";

test.each([
  ["POST /v1/deployments/gpt/chat/completions", "guarded"],
  ["POST /openai/v1/responses", "guarded"],
  ["POST /v1beta/openai/chat/completions", "guarded"],
  ["POST /v1/projects/p/locations/l/publishers/google/models/m:streamGenerateContent", "guarded"],
  ["POST /openai/deployments/e/embeddings", "relayed"],
  ["POST /v1/messages/count_tokens", "relayed"],
  ["POST /v1beta/models/m:batchEmbedContents", "relayed"],
  ["GET /v1/models/org%2Fname", "relayed"],
  ["GET /v1/responses/resp_1", "guarded"],
  ["POST /v1/responses/compact", "guarded"],
  ["POST /v1/projects/p/locations/l/endpoints/123:generateContent", "guarded"],
  ["POST /v1beta1/projects/p/locations/l/endpoints/openapi/chat/completions", "guarded"],
  ["POST /v1/projects/p/locations/l/publishers/anthropic/models/claude@1:streamRawPredict", "guarded"],
  ["POST /v1/projects/p/locations/l/publishers/anthropic/models/count-tokens:rawPredict", "relayed"],
  ["POST /v1beta/models/org/name:generateContent", "guarded"],
  ["POST /v1/conversations", "remembered"],
  ["POST /v1/conversations/conv_1/items", "remembered"],
  ["POST /v1beta/cachedContents", "remembered"],
  ["POST /v1/responses/resp_1/cancel", "emptied"],
  ["DELETE /v1/responses/resp_1", "relayed"],
  ["DELETE /v1beta/cachedContents/c", "relayed"],
  ["POST /v1/files", "relayed"],
  ["POST /upload/v1beta/files", "relayed"],
  ["GET /v1/files/file-1/content", "refused"],
  ["GET /v1beta/files/f:download", "refused"],
  ["GET /v1/responses/resp_1/input_items", "refused"],
  ["GET /v1/conversations/conv_1/items", "refused"],
  ["POST /v1/batches", "refused"],
  ["POST /v1beta/models/m:batchGenerateContent", "refused"],
  ["GET /v1beta/models/m/operations/o", "refused"],
  ["POST /v1/threads/t/messages", "refused"],
  ["POST /v1/completions", "refused"],
  ["POST /v1/messages/batches", "refused"],
  ["POST /chat/completions", "refused"],
  ["GET /v1/models/../responses/resp_1", "refused"],
  ["GET /v1/models/%2e%2E%2fresponses/resp_1", "refused"],
  ["POST /v1beta/models/m:generateContent%3F:countTokens", "refused"],
])("%s is %s", (line, handling) => {
  expect(proxyRouteOf(...line.split(" ")).handling).toBe(handling);
});

test.each([
  ["/api/v1/", "/v1/messages", "beta=true", "/api/v1/messages?beta=true"],
  ["/v1beta", "/v1beta/models/m:countTokens", "", "/v1beta/models/m:countTokens"],
  ["/v1?api-version=1&team=a", "/v1/responses", "api-version=2", "/v1/responses?team=a&api-version=2"],
  ["/openai", "/openai/deployments/d/embeddings", "", "/openai/deployments/d/embeddings"],
  ["", "/v1//127.0.0.1:2/x", "", "//127.0.0.1:2/x"],
])("with an upstream at %s, %s goes to the same origin", (base, path, query, expected) => {
  expect(upstreamLocator(`http://127.0.0.1:1${base}`)(`${path}?${query}`).href).toBe(`http://127.0.0.1:1${expected}`);
});
