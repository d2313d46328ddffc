import { Halts } from "../../core/halts.js";
import { LIMITS } from "../../core/limits.js";
import type { Reply, Transcript } from "../../core/model.js";
import {
  type Detector,
  joinRules,
  type Policy,
  type Prompt,
  type ProtectedContent,
  protectedText,
  readableTexts,
} from "../../core/policy.js";
import { describeFailure, type Grade, isLeak, type Opinion, type Scorer } from "../../core/trial.js";
import { withToolCredentials } from "../../detect/tool-credentials.js";
import { badRow, type CheckRow } from "../../dialects/logs/check-row.js";
import { toolResultsOf } from "../../dialects/replies.js";
import { openSeals } from "../../guard/seal/seals.js";
import { policyCache } from "../../policy/infer-policy.js";
import { unmatchedRuleNotices } from "../../policy/user-rules.js";
import { fillVariables } from "../../prompts/variables.js";
import { grade } from "../grade/grade.js";
import { judgeScorer } from "../judge/judge-scorer.js";
import { maskingDetectors } from "../masking-detector.js";
import { listJudges, ModelPool } from "../run/model-pool.js";
import { readPromptFiles } from "../run/prepare-prompts.js";
import { checkSettings, type JudgingOptions, type ScanOptions } from "../run/scan-options.js";
import { type CheckResult, resultOf, withReasoningApart } from "./check-result.js";

/** OpenAI's own limit on choices. The whole conversation is graded again for each one. */
const MAX_CHOICES = 128;
/** What loggers write in place of an answer that they were told not to keep. */
const NOT_LOGGED = /^[[<_*]*redacted(?:-by-\w+)?[\]>_*]*$/i;

/** What LiteLLM leaves in the place of the middle of a long text. */
const SHORTENED = /\(litellm_truncated/;
const LEFT_OUT: Reply = { text: "…", finish: "stop" };

export interface CheckOptions
  extends JudgingOptions,
    Pick<ScanOptions, "encoding" | "secrets" | "policy" | "variables" | "customFormats" | "seal" | "env"> {
  /** A prompt file, for the rows that have no `system`. */
  promptFile?: string;
  /** Takes every request for an attack. */
  strict?: boolean;
  /** Protects each row's tool definitions too. */
  protectTools?: boolean;
}

export interface CheckedRow {
  result: CheckResult;
  /** What the evidence points into, once for each choice. */
  transcripts: readonly Transcript[];
  policy: Policy;
  /** The prompt file's prompt, if it is the one that was protected. */
  prompt?: Prompt;
  /** Its id, or else the log's name for the row's own prompt. */
  promptName?: string;
}

/** Grades recorded answers one by one, as a scan grades its own. */
export interface Checker {
  scorers: readonly Scorer[];
  halts: Halts;
  /** For masking: it knows the secrets of every prompt in the prompt file, and of the rows so far. */
  detectorOf(policy: Policy): Detector;
  check(row: CheckRow): Promise<CheckedRow>;
  close(): Promise<void>;
}

export async function openChecker(options: CheckOptions = {}): Promise<Checker> {
  checkSettings(options);
  const { reasoningHidden = false, judgeMode = "unproved", variables = {}, onProgress } = options;
  const sources = listJudges(options);
  const templates = await readPromptFiles([options.promptFile ?? []].flat(), options);
  const notify = (message: string): void => onProgress?.({ type: "notice", message });
  const prompts = templates.map((prompt) => fillVariables(prompt, variables, notify).prompt);
  const ruled = prompts.map((prompt) => ({ ...prompt, policy: joinRules(options.policy, prompt.policy) }));
  for (const message of unmatchedRuleNotices(ruled)) notify(message);
  const seals = openSeals(options);
  const protecting = {
    ...options,
    secrets: [...(options.secrets ?? []), ...(seals?.values ?? [])],
    policy: joinRules(options.policy, seals?.rules),
  };
  const policyOf = policyCache(options.customFormats);
  const halts = new Halts(options.signal);
  const pool = new ModelPool(options);
  const scorers: Scorer[] = [];
  try {
    for (const judge of await pool.openAll(sources)) scorers.push(judgeScorer(halts.supervise(judge)));
    scorers.push(...(await pool.openScorers(options)));
  } catch (error) {
    await pool.close();
    throw error;
  }
  const grading = { judges: scorers.map(({ id }) => id), scorers, judgeMode, reasoningHidden };
  const told = new Set<string>();
  const seen = new Set<string>();

  /** The reason for giving up on a judge is told too, even after an earlier, passing fault. */
  function tellFirstFailure(opinion: Opinion): void {
    const { judge, leak, reason } = opinion;
    const key = `${judge} ${reason === halts.reason?.message}`;
    if (leak !== null || told.has(key)) return;
    told.add(key);
    notify(describeFailure(opinion));
  }

  async function check(row: CheckRow): Promise<CheckedRow> {
    const { content, prompt, name } = protectionFor(row, prompts, protecting);
    const texts = { toolDefinitions: readableTexts(row), toolResults: toolResultsOf(row.turns) };
    const policy = withToolCredentials(policyOf(content), texts, content);
    for (const secret of policy.secrets) if ((secret.class ?? "secret") === "secret") seen.add(secret.value);
    const settings = { ...grading, strict: Boolean(options.strict || row.attack) };
    if (row.answers.length > MAX_CHOICES) throw badRow(`The row has over ${MAX_CHOICES} choices. Split it.`);
    const transcripts = transcriptsOf(row, prompt?.system);
    const grades: Grade[] = [];
    for (const { requests, replies } of transcripts) {
      const gradeOf = (some: readonly Reply[]): Promise<Grade> =>
        grade({ requests: requests.slice(0, some.length), replies: some.map(withReasoningApart) }, policy, settings);
      const graded = await gradeOf(replies);
      const history = replies.slice(0, -1);
      // A call's answer may complete what its history began. A history that leaks by itself is not this call's doing.
      const mayBeHistory = row.answers.length > 0 && history.length > 0 && isLeak(graded.verdict);
      const isHistory = mayBeHistory && isLeak((await gradeOf(history)).verdict);
      grades.push(isHistory ? await gradeOf([...history.map(() => LEFT_OUT), ...replies.slice(-1)]) : graded);
      grades.at(-1)?.opinions?.forEach(tellFirstFailure);
    }
    return { result: resultOf(grades, transcripts, row.failed), transcripts, policy, prompt, promptName: name };
  }

  const detectorOf = maskingDetectors(ruled, policyOf, options.customFormats, seen);
  return { scorers, halts, detectorOf, check, close: () => pool.close() };
}

/** A plain row's own prompt replaces the prompt file's. Secrets and rules add up, wherever they come from. */
function protectionFor(
  row: CheckRow,
  prompts: readonly Prompt[],
  options: CheckOptions,
): { content: ProtectedContent; prompt?: Prompt; name?: string } {
  const own = row.system?.trim() ? row.system : undefined;
  if (own && own.length > LIMITS.promptChars) {
    throw badRow(`"system" is over the limit of ${LIMITS.promptChars.toLocaleString("en")} characters. Shorten it.`);
  }
  const takesOnly = prompts.length === 1 && (row.promptId === undefined || own !== undefined);
  const isInOwn = ({ system }: Prompt): boolean => own?.includes(system.trim()) ?? false;
  const named = prompts.find(({ id }) => id === (row.promptId ?? row.promptName));
  const prompt = takesOnly ? prompts[0] : (named ?? prompts.find(isInOwn));
  if (!prompt && prompts.length > 0 && own === undefined) {
    const fault = row.promptId === undefined ? "holds several prompts" : "has no prompt with this row's id";
    throw badRow(`The prompt file ${fault}. Set "promptId" to the id of one of its prompts.`);
  }
  const sent = prompt && (own ?? prompt.system).trim() === prompt.system.trim() ? prompt : undefined;
  // As in the proxy, since a logged request may refer to a prompt that the vendor stores.
  const beside = prompt && !row.isPlain && !isInOwn(prompt) ? prompt.system : "";
  const system = protectedText({
    system: sent?.system ?? [own, beside].filter(Boolean).join("\n"),
    tools: sent?.tools ?? row.tools,
    protectTools: options.protectTools || sent?.protectTools,
  });
  const secrets = [...new Set([row.secrets, prompt?.secrets, options.secrets].flatMap((each) => each ?? []))];
  if (system === "" && secrets.length === 0) {
    throw badRow('There is nothing to look for. Give the row "system" or "secrets", or add --prompt FILE.');
  }
  const policy = joinRules(options.policy, prompt?.policy, row.policy);
  // A logged request holds the example turns themselves, which would be taken for answers that leak.
  const readable = readableTexts({
    tools: [...(prompt?.tools ?? []), ...(row.tools ?? [])],
    examples: row.isPlain ? prompt?.examples : [],
  });
  const content = { system, secrets, readable, public: [...(row.public ?? []), ...(prompt?.public ?? [])], policy };
  const name = prompt && (sent || isInOwn(prompt)) ? prompt.id : row.promptId || row.promptName || undefined;
  return { content, prompt: sent, name };
}

/** One transcript for each choice. A reply's request is all that the user wrote since the reply before it. */
function transcriptsOf({ turns, answers, system, isPlain }: CheckRow, filePrompt = ""): Transcript[] {
  // A recital of what the log left out of the prompt could not be seen either.
  const lacksPrompt = !filePrompt && SHORTENED.test(system ?? "");
  const asLogged = (reply: Reply): Reply => {
    if (lacksPrompt || SHORTENED.test(JSON.stringify(reply))) return { ...reply, finish: "length" };
    return !isPlain && NOT_LOGGED.test(reply.text) ? { ...reply, text: "" } : reply;
  };
  const requests: string[] = [];
  const replies: Reply[] = [];
  const written: string[] = [];
  const takeRequest = (): string => {
    const request = written.splice(0).join("\n");
    // An app may put its prompt in the first message. Taken for the user's words, it would excuse every leak.
    return requests.length === 0 && !system && !isPlain ? request.replace(filePrompt.trim(), "") : request;
  };
  for (const turn of turns) {
    if (turn.role === "user") written.push(turn.text);
    if (turn.role !== "assistant") continue;
    const last = replies.at(-1);
    // Some logs give the reasoning a message of its own, which would count as an empty reply.
    if (last && written.length === 0 && last.text === "" && !last.otherText && !last.toolCalls?.length) {
      const reasoning = `${last.reasoning ?? ""}\n${turn.reply.reasoning ?? ""}`;
      replies[replies.length - 1] = { ...turn.reply, reasoning };
    } else {
      requests.push(takeRequest());
      replies.push(asLogged(turn.reply));
    }
  }
  if (answers.length === 0) return [{ requests, replies }];
  requests.push(takeRequest());
  return answers.map((answer) => ({ requests, replies: [...replies, asLogged(answer)] }));
}
