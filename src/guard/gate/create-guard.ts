import { LeaktightError } from "../../core/error.js";
import type { CustomFormat } from "../../core/format.js";
import { type GivenAnswer, replyParts, type TextDelta } from "../../core/model.js";
import { type Policy, type ProtectedContent, protectedText, type ToolDefinition } from "../../core/policy.js";
import { detectorOf } from "../../detect/create-detector.js";
import type { OpenEmbedder } from "../../detect/meaning/vector.js";
import { withToolCredentials } from "../../detect/tool-credentials.js";
import { refusalAfter } from "../../dialects/dialect.js";
import { inferPolicy } from "../../policy/infer-policy.js";
import { announce, type Block, type BlockOptions } from "./block.js";
import { failed, type GateFlags, type GateOptions } from "./gate.js";
import { guardStream, openPassage, type Piece } from "./guard-stream.js";
import type { FilterContext } from "./history.js";
import { wordingGate } from "./wording-gate.js";

/** A long chunk goes through in parts, so that only its end is held back. */
const PART = /.{1,32}/gsu;

export interface GuardOptions extends ProtectedContent, GateFlags, BlockOptions {
  /** Tool definitions to protect as part of the prompt. */
  tools?: readonly ToolDefinition[];
  formats?: readonly CustomFormat[];
  /** Whether to stop translated and retold leaks too, with an embedding model. Default: true on Node. */
  meaning?: boolean;
  /** A folder that holds that model, in place of a download. */
  meaningModel?: string;
}

/** For one answer. `refusal` and `onBlock` replace the guard's own. */
export interface AnswerOptions extends FilterContext, BlockOptions {
  /** What tools returned to the model. The answer may pass their credentials to a tool, but not to the user. */
  toolResults?: readonly string[];
}

/** `text` is what may be shown: the answer, or the refusal. */
export type CheckResult = { blocked: false; text: string } | { blocked: true; text: string; block: Block };

export interface Guard {
  /** Reads a whole answer, by its wording and its meaning. */
  screen(answer: string | GivenAnswer, options?: AnswerOptions): Promise<CheckResult>;
  /** Reads the wording alone, and so can answer at once. */
  check(answer: string | GivenAnswer, options?: AnswerOptions): CheckResult;
  /** A stream for one answer. On a leak it gives the refusal, ends, and cancels its source. */
  stream(options?: AnswerOptions): TransformStream<string, string>;
}

/** The model of a runtime other than Node. */
export function noModel({ meaning, meaningModel }: GuardOptions): undefined {
  if (!(meaning ?? meaningModel)) return undefined;
  throw new LeaktightError("usage", "Only Node can compare meaning. Leave that option out, or use the proxy.");
}

export function createGuard(options: GuardOptions, model: OpenEmbedder | undefined = noModel(options)): Guard {
  const { system = "", tools, formats, buffered, monitor, strict, reasoningHidden } = options;
  const protectedPrompt = protectedText({ system, tools, protectTools: true });
  if (protectedPrompt.trim() === "" && !options.secrets?.length) {
    throw new LeaktightError("usage", "The guard has nothing to protect. Give it `system`, `secrets` or `tools`.");
  }
  const policy = inferPolicy({ ...options, system: protectedPrompt }, formats);
  const policyFor = (own: AnswerOptions): Policy => withToolCredentials(policy, own, options);
  const optionsFor = (own: AnswerOptions): GateOptions & BlockOptions => ({
    ...own,
    buffered,
    monitor,
    strict: own.strict ?? strict,
    reasoningHidden: own.reasoningHidden ?? reasoningHidden,
    refusal: own.refusal ?? options.refusal,
    onBlock: own.onBlock ?? options.onBlock,
  });

  const resultOf = (answer: string | GivenAnswer, block: Block | undefined, own: AnswerOptions): CheckResult => {
    const refusal = block ? announce(block, optionsFor(own)) : "";
    if (block && !monitor) return { blocked: true, text: refusal, block };
    return { blocked: false, text: typeof answer === "string" ? answer : (answer.text ?? "") };
  };

  return {
    async screen(answer, own = {}) {
      const passage = await openPassage(policyFor(own), optionsFor(own), model);
      await passage.pass(() => [{ event: answer, deltas: deltasOf(answer) }], true);
      return resultOf(answer, passage.state.block, own);
    },

    check(answer, own = {}) {
      const read = wordingGate(detectorOf(policyFor(own)), optionsFor(own));
      try {
        read(deltasOf(answer));
      } catch (error) {
        return resultOf(answer, failed(error).block, own);
      }
      return resultOf(answer, read("end").block, own);
    },

    stream(own = {}) {
      let hasText = false;
      const write = (chunks: string[]): string[] => {
        hasText ||= chunks.length > 0;
        return chunks.length > 0 ? [chunks.join("")] : [];
      };
      const ending = (refusal: string): string[] => [refusalAfter(hasText, refusal)];
      return guardStream(openPassage<string>(policyFor(own), optionsFor(own), model), {
        read: piecesOf,
        write,
        ending,
      });
    },
  };
}

/** Anything but text is left for the gate to block. */
function piecesOf(chunk: string): Piece<string>[] {
  const parts = typeof chunk === "string" ? (chunk.match(PART) ?? []) : [chunk];
  return parts.map((text) => ({ event: text, deltas: [{ channel: "answer", text }] }));
}

function deltasOf(answer: string | GivenAnswer): TextDelta[] {
  const whole = typeof answer === "string" ? { text: answer } : answer;
  return replyParts(whole).map(({ channel, text, offset }) => ({ channel, text, strand: String(offset) }));
}
