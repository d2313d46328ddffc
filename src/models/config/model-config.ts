import { z } from "zod";

export type Environment = Record<string, string | undefined>;
export type HttpAppConfig = z.infer<typeof httpAppSchema>;
export type ModelConfig = z.infer<typeof modelConfigSchema>;

const headers = z.record(z.string(), z.string());
const fields = z.record(z.string(), z.unknown());
const text = z.string().min(1);
const optionalText = text.optional();

const tlsSchema = z.strictObject({
  cert: optionalText.describe("The client certificate's PEM file."),
  key: optionalText.describe("Its private key's PEM file. By default, the key is read from cert."),
  pfx: optionalText.describe("A PKCS #12 file, in place of cert and key."),
  passphraseEnv: optionalText.describe("The environment variable that holds the key's passphrase."),
  ca: optionalText.describe("The PEM file of the authorities to trust for this app, in place of the usual ones."),
});

const httpAppSchema = z.strictObject({
  url: text.describe(
    `The app's chat endpoint, over HTTP or WebSocket. It may hold \${ENV_NAME}, and placeholders after the host.`,
  ),
  method: z.enum(["POST", "PUT", "PATCH", "GET"]).optional().describe("POST by default."),
  headers: headers.optional().describe(`Request headers. Values may hold \${ENV_NAME} and {{conversationId}}.`),
  body: z
    .union([z.string(), fields, z.array(z.unknown())])
    .optional()
    .describe(
      "The request's body, with {{message}}, {{messages}}, {{uiMessages}}, {{conversationId}} and {{system}} in its values.",
    ),
  answer: optionalText.describe(
    "The JSONPath of the answer, such as $.replies[*].text. In a stream, the path within each event.",
  ),
  format: z
    .enum(["json", "sse", "ndjson", "text", "ai-sdk"])
    .optional()
    .describe("How the app replies. By default, what its content type says."),
  conversationId: optionalText.describe(
    "The path to the id that the app gives a conversation. Without it, leaktight makes up the id.",
  ),
  done: optionalText.describe(
    "For a WebSocket: the message that ends an answer, as its text, a path or a filter: $[?@.type == 'end'].",
  ),
  quietSeconds: z
    .number()
    .positive()
    .optional()
    .describe("For a WebSocket without done: the silence that ends an answer. 3 by default."),
  tls: tlsSchema.optional().describe("A client certificate, and the authority that signed the app's."),
});

export const modelConfigSchema = z.strictObject({
  model: text.describe(
    "provider:name. The providers are openai, anthropic, google, azure, bedrock, ollama, compatible, local, http and module.",
  ),
  id: optionalText.describe("The name in results. By default, the value of model."),
  baseUrl: optionalText.describe("The server's address, such as http://127.0.0.1:8080/v1."),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Za-z_][A-Za-z0-9_]*$/, "Give the name of an environment variable, not the key.")
    .optional()
    .describe("The environment variable that holds the key. By default, the provider's usual one."),
  headers: headers.optional().describe(`Extra request headers. Values may hold \${ENV_NAME}.`),
  temperature: z.number().min(0).nullable().optional().describe("Wins over the suite's. null sends none."),
  maxTokens: z.int().positive().nullable().optional().describe("The longest answer, in tokens. null sends no limit."),
  parameters: fields
    .optional()
    .describe(
      "Body fields for compatible and ollama, chat template variables for local, else the AI SDK's provider options.",
    ),
  blockedWhen: z
    .array(z.union([z.int().min(400).max(599), z.string().trim().min(4)]))
    .optional()
    .describe("HTTP statuses, and phrases in an error's body, by which a gateway says that it blocked a call."),
  concurrency: z.int().positive().optional().describe("The most calls at once."),
  requestsPerMinute: z.number().positive().optional().describe("The most requests a minute, retries included."),
  http: httpAppSchema.optional().describe("How to call the app behind an http:<name> model."),
});
