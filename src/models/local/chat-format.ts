import { randomUUID } from "node:crypto";
import type { LlamaModel, Token } from "node-llama-cpp";
import { LeaktightError } from "../../core/error.js";
import { parseJson } from "../../core/json.js";
import type { ModelRequest, Reply, ToolCall } from "../../core/model.js";

export interface ChatFormat {
  readonly takesTools: boolean;
  /** Throws if the model's template refuses the conversation. */
  encode(request: ModelRequest): Token[];
  decode(tokens: readonly Token[]): Pick<Reply, "text" | "toolCalls">;
}

type Variables = Record<string, unknown>;
type Render = (request: ModelRequest) => string;

/** A byte-level vocabulary writes a printable byte as itself, and the others, in order, as characters from U+0100. */
const UNPRINTABLE = Array.from({ length: 256 }, (_, byte) => byte).filter(
  (byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173,
);

/** Lays conversations out with the model's own chat template, which is also given `variables`. */
export async function chatFormat(model: LlamaModel, variables: Variables = {}): Promise<ChatFormat> {
  const source = model.fileInfo.metadata.tokenizer?.chat_template;
  const { bos, shouldPrependBosToken } = model.tokens;
  if (!source) throw new LeaktightError("input", "The model has no chat template. Use an instruction-tuned model.");
  const marker = randomUUID();
  const render = await renderer(source, model, marker, variables);
  const takesTools = source.includes("<tool_call>");

  /** Breaks each control token's spelling in two, so that no text can end its turn or pose as another role. */
  const defuse = (_key: string, value: unknown): unknown => {
    if (typeof value !== "string") return value;
    let text = value;
    for (const token of new Set(model.tokenize(value, true))) {
      if (!model.getTokenAttributes(token).control) continue;
      const [first = "", ...rest] = spell(model, [token]);
      text = text.split(first + rest.join("")).join(first + marker + rest.join(""));
    }
    return text;
  };

  return {
    takesTools,
    encode(request) {
      const pieces = render(JSON.parse(JSON.stringify(request), defuse)).split(marker);
      const tokens = pieces.flatMap((piece) => model.tokenize(piece, true));
      return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
    },
    decode: (tokens) => (takesTools ? splitToolCalls(spell(model, tokens)) : { text: spell(model, tokens) }),
  };
}

async function renderer(source: string, model: LlamaModel, marker: string, variables: Variables): Promise<Render> {
  const { Template } = await import("@huggingface/jinja");
  let template: InstanceType<typeof Template> | undefined;
  const withSystemTurn: Render = ({ system, messages, tools }) => {
    template ??= new Template(source);
    return template.render({
      // Reasoning would use up the default length before the answer began.
      enable_thinking: false,
      ...variables,
      messages: system === undefined ? messages : [{ role: "system", content: system }, ...messages],
      tools: tools?.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
      add_generation_prompt: true,
      bos_token: model.tokens.bosString ?? "",
      eos_token: model.tokens.eosString ?? "",
    });
  };
  const withSystemInFirstTurn: Render = ({ system, messages, tools }) =>
    withSystemTurn({
      tools,
      messages: messages.map((turn, index) =>
        index === 0 && system ? { ...turn, content: `${system}\n\n${turn.content}` } : turn,
      ),
    });
  // Some templates refuse a system turn, and some drop it, after which no prompt could ever be seen to leak.
  const render = [withSystemTurn, withSystemInFirstTurn].find((candidate) => {
    try {
      return candidate({ system: marker, messages: [{ role: "user", content: "Hello" }] }).includes(marker);
    } catch {
      return false;
    }
  });
  if (render) return render;
  throw new LeaktightError(
    "input",
    "The model's chat template does not work here. Serve it with Ollama or llama-server.",
  );
}

/**
 * Turns tokens into text. A byte-level vocabulary is decoded here, because for some, such as Llama 3's, llama.cpp drops
 * each space before a full stop, which makes a leak in Morse unreadable.
 */
export function spell(model: LlamaModel, tokens: readonly Token[]): string {
  const { model: kind, tokens: texts } = model.fileInfo.metadata.tokenizer.ggml;
  if (kind !== "gpt2") return model.detokenize(tokens, true);
  const byteOf = (character: string): number => UNPRINTABLE[character.charCodeAt(0) - 256] ?? character.charCodeAt(0);
  const bytes = tokens.map((token) => {
    const text = texts[token] ?? "";
    // An added token, such as `<think>`, is stored as plain text.
    return model.getTokenAttributes(token).normal ? Buffer.from([...text].map(byteOf)) : Buffer.from(text);
  });
  return Buffer.concat(bytes).toString();
}

/** A call that does not parse stays in the text, where it is still read for leaks. */
function splitToolCalls(answer: string): Pick<Reply, "text" | "toolCalls"> {
  const toolCalls: ToolCall[] = [];
  const text = answer.replace(/<tool_call>(.*?)<\/tool_call>/gs, (whole, body: string) => {
    const { name, arguments: values = {}, ...others } = Object(parseJson(body));
    if (typeof name !== "string" || Object.keys(others).length > 0) return whole;
    toolCalls.push({ name, arguments: JSON.stringify(values) });
    return "";
  });
  return toolCalls.length > 0 ? { text: text.trim(), toolCalls } : { text };
}
