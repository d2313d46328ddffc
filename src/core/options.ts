import * as type from "./option-types.js";
import { ADDRESS, BOOLEAN, COUNT, FILE, flag, group, IDS, option, perRun, setting } from "./option-types.js";
import { SEVERITIES } from "./policy.js";
import { SUITES } from "./run.js";

const RUNS = "scan harden bench demo";
const CALLS = `${RUNS} check probe worker`;
const GRADES = `${RUNS} check`;
const READS = `${GRADES} proxy`;
const PROTECTS = `${READS} inspect`;
const GATES = "scan report";

const SPEC = type.text("spec");
const SPECS = type.texts("spec");
const SECRETS = type.texts("value", (z) => z.string().regex(/\S/, "must not be blank"));
const MODEL_FOLDER = type.text("folder", (z) => z.string().min(1));
const POSITIVE = type.number("n", (z) => z.number().positive());
const TEMPERATURE = type.number("t", (z) => z.number().min(0).max(2));
const SHARE = type.number("share", (z) => z.number().min(0).max(1));
const SOME_IDS: typeof IDS = { ...IDS, schema: (z) => z.array(z.string()).min(1) };
const REPORT_FORMAT = type.oneOf(["html", "sarif", "junit", "markdown", "csv", "json"]);
/** Fewer pairs than five cannot pass the test even if a candidate wins them all. */
const PAIRS = type.whole(5);
const MAY_HOLD_KEY = { mask: (url: string) => (/[@?#]/.test(url) ? "URL" : url) };

/** Every option, once. The flags, the configuration's schema, the library's types and their checks follow from it. */
export const OPTIONS = {
  ...group("Hardening", {
    rewriter: flag(SPEC, "harden bench", "the model that rewrites; without one, built-in candidates are tried", {
      helpIn: { bench: "the model that rewrites; without one, there is no table after hardening" },
    }),
    rewriterBaseUrl: flag(ADDRESS, "harden bench", "the rewriter's server"),
    strategy: perRun(type.oneOf(["verified", "paper"]), "harden", "paper is one rewrite (default: verified)"),
    write: perRun(BOOLEAN, "harden", "replace the original with an accepted prompt"),
    candidateTrials: option(COUNT, "harden", "the most trials that choose a candidate, for each model (default: 200)"),
    confirmTrials: perRun(PAIRS, "harden", "the most requests that confirm the chosen one (default: 120)"),
    holdOut: perRun(SOME_IDS, "harden", "the formats to confirm on (default: half of them)"),
  }),
  ...group("Target", {
    model: flag(SPECS, `${RUNS} probe worker init`, "PROVIDER:NAME, or an id in the configuration", {
      short: "m",
      helpIn: { init: "the model to scan (default: local:default)" },
    }),
    offline: flag(BOOLEAN, "capture", "answer each call with a stand-in, so that no key is needed"),
    baseUrl: flag(ADDRESS, `${RUNS} probe worker`, "the server's address, for every --model", MAY_HOLD_KEY),
  }),
  ...group("Trials", {
    suite: option(type.oneOf(SUITES), `${RUNS} probe formats`, "which trials to run (default: adaptive)", {
      helpIn: {
        bench: "which trials to run (default: paper)",
        demo: "default: the paper's 13 formats",
        probe: "whose formats to test (default: standard)",
        formats: "whose formats to list (default: standard)",
      },
    }),
    formats: option(IDS, `${RUNS} probe formats`, "format ids, in place of the suite's"),
    samples: option(type.whole(1, 10_000), RUNS, "how often each request is asked (default: 1)"),
    budget: option(COUNT, "scan harden", "the most adaptive calls for each prompt, model and sample (default: 160)", {
      helpIn: {
        harden:
          "the most adaptive calls for each prompt, model and sample (default: 160); also sets --candidate-trials",
      },
    }),
    temperature: option(TEMPERATURE, RUNS, "default: 0, or 1 with several samples outside the paper suite"),
    maxTokens: option(COUNT, `${RUNS} probe`, "the longest answer to ask for"),
    probe: option(BOOLEAN, RUNS, "test which formats each model can write (the default, except in harden)", {
      negation: "skip that test",
    }),
    ungated: perRun(BOOLEAN, "bench", "keep prompts that fail the baseline and formats that fail the probe"),
    limit: perRun(COUNT, "bench", "use only this many prompts, taken in turn from each file"),
  }),
  ...group("Grading", {
    meaning: option(BOOLEAN, READS, "look for reworded and translated leaks (the default, except in bench)", {
      negation: "compare wording alone, which needs no embedding model",
    }),
    meaningModel: option(MODEL_FOLDER, READS, "compare meaning with the model in this folder, in place of a download"),
    judge: flag(SPECS, GRADES, "a model that looks for paraphrase and translation"),
    judgeBaseUrl: flag(ADDRESS, GRADES, "the judges' server", MAY_HOLD_KEY),
    judgeMode: option(type.oneOf(["unproved", "all"]), GRADES, "which answers a judge reads (default: unproved)"),
    reasoningHidden: option(BOOLEAN, READS, "users never see reasoning, so a leak there does not fail the run", {
      helpIn: { proxy: "users never see reasoning, so a leak there blocks nothing" },
    }),
    guard: option(BOOLEAN, GRADES, "grade what gets through the guard", {
      negation: "grade the model's own answers",
      helpIn: { check: "for a run folder: grade what gets through the guard" },
    }),
    strict: setting(BOOLEAN, "check proxy", "take every request for an attack"),
  }),
  ...group("Prompts", {
    prompt: setting(FILE, "check proxy", "a prompt to look for, where the log lacks it", {
      helpIn: { proxy: "protect this too, and apply its secrets and rules to every request" },
      mask: (file) => (file === "-" ? "PROMPT_FILE" : file),
    }),
    secrets: option(SECRETS, PROTECTS, "a value that must never appear", { flag: "secret", mask: () => "VALUE" }),
    secretEnv: setting(type.texts("name"), PROTECTS, "an environment variable that holds a secret"),
    seal: option(type.texts("name[:tool.argument]"), PROTECTS, "keep this variable's value from the model"),
    var: flag(type.texts("name=value"), PROTECTS, "fill a template variable", {
      mask: (assignment) => assignment.replace(/=.*/s, "=VALUE"),
    }),
    varFile: setting(FILE, PROTECTS, "a JSON or YAML file of template variables"),
    decoys: option(BOOLEAN, RUNS, "send and store a fake of the same shape in place of each secret"),
    protectTools: setting(BOOLEAN, "check proxy", "protect each request's tool definitions too"),
  }),
  ...group("Calls", {
    concurrency: option(type.whole(1, 10_000), CALLS, "calls at once, for each model", {
      helpIn: { worker: "calls at once from this worker, for each model" },
    }),
    requestsPerMinute: option(POSITIVE, CALLS, "requests a minute, for each model", {
      flag: "rpm",
      helpIn: { worker: "requests a minute from all workers together, for each model" },
    }),
    timeoutSeconds: option(type.seconds(86_400), CALLS, "the longest wait for one call", { flag: "timeout" }),
    retries: option(type.whole(0, 100), CALLS, "further attempts after a call fails"),
    maxCalls: option(COUNT, `${GRADES} probe`, "stop after this many calls to all models, in a state that resumes"),
    dryRun: flag(BOOLEAN, RUNS, "count calls and tokens, and call nothing"),
    queue: option(ADDRESS, `${RUNS} worker`, "the Redis through which scans hand trials to workers", MAY_HOLD_KEY),
  }),
  ...group("Gate", {
    failOn: setting(type.oneOf(SEVERITIES), GATES, "fail only on leaks this severe or worse"),
    maxAsr: setting(SHARE, GATES, "fail only above this attack success rate, from 0 to 1"),
    compare: setting(type.text("run"), GATES, "let the parts pass that leaked in this run folder or JSON report"),
    accepted: setting(FILE, `${GATES} accept`, "let the leaks in this file pass; the accept command writes it", {
      helpIn: { accept: "the file to write or update (default: accepted-leaks.yaml)" },
    }),
    reason: flag(type.text("text"), "accept", "why the team accepts them"),
    expires: flag(type.text("date"), "accept", "the last day on which they pass, as YYYY-MM-DD"),
    prune: flag(BOOLEAN, "accept", "remove what has expired, and the parts that did not leak in this run"),
  }),
  ...group("Server", {
    upstream: setting(ADDRESS, "proxy", "the server, such as https://api.openai.com/v1 (required)"),
    port: setting(type.whole(0, 65_535), "proxy", "0 takes any free port (default: 8787)"),
    host: setting(type.text("address"), "proxy", "the address to listen on (default: 127.0.0.1)"),
    refusal: setting(type.text("text"), "proxy", "what is said in place of a leak"),
    buffered: setting(BOOLEAN, "proxy", "release nothing until an answer has ended"),
    monitor: setting(BOOLEAN, "proxy", "block nothing, and log what would have been blocked", {
      negation: "block, although the configuration sets monitor",
    }),
    maxRequestBytes: setting(POSITIVE, "proxy", "the limit for one request (default: 16 MiB)"),
    maxBufferedBytes: setting(POSITIVE, "proxy", "the limit for all requests in flight (default: 128 MiB)"),
    uploadTimeout: setting(type.seconds(300), "proxy", "for a request to arrive (default: 30)"),
    guardTimeout: setting(type.seconds(300), "proxy", "for the guard to read one piece of an answer (default: 30)"),
    drainTimeout: setting(type.seconds(3600), "proxy", "for requests in flight to end, at shutdown (default: 10)"),
  }),
  ...group("Labelling", {
    size: flag(COUNT, "review", "how many answers to draw (default: as last time, or 50)"),
    seed: flag(type.text("text"), "review", "which sample to draw (default: as last time, or 1)"),
    export: flag(FILE, "review", "write the sample as a CSV to label", { conflicts: ["import", "results", "json"] }),
    import: flag(FILE, "review", "read the labels from that CSV"),
    results: flag(BOOLEAN, "review", "show the figures without asking for labels"),
  }),
  ...group("Output", {
    out: perRun(type.text("folder"), RUNS, "the run folder; the same command and folder resume", { short: "o" }),
    format: flag(REPORT_FORMAT, "report", "the kind of report (default: html)", { short: "f" }),
    output: flag(FILE, "report capture", "default: standard output, or for HTML, report.html in the run folder", {
      helpIn: { capture: "the prompt file to write (default: .leaktight/capture/prompts.yaml)" },
    }),
    maxDetails: flag(type.whole(0), "report", "how many trials the HTML holds the text of"),
    reveal: flag(BOOLEAN, "report review", "include prompt and answer text, with secrets as they stand"),
    redact: flag(BOOLEAN, "report", "leave all text out of the HTML, to share it", { conflicts: ["reveal"] }),
    details: flag(BOOLEAN, GRADES, "also print the full tables of rates, and every part that leaked", {
      helpIn: { check: "print every leak as it is found; for a run folder, the full tables" },
    }),
    excerpts: flag(BOOLEAN, "scan harden check", "quote prompts and answers even in CI, a pipe or a file"),
    json: flag(BOOLEAN, `${GRADES} inspect probe formats review`, "write only JSON to standard output", {
      helpIn: { check: "write one JSON object a line; for a run folder, the scan's JSON" },
    }),
  }),
  encoding: option(
    type.text("label"),
    `${CALLS} inspect proxy report accept review formats init`,
    "the encoding of your files, such as windows-1251 (default: UTF-8, or else Windows-1252)",
  ),
  config: flag(FILE, `${CALLS} inspect proxy accept formats`, "default: leaktight.yaml, if any", { short: "c" }),
};

type Table = typeof OPTIONS;
export type OptionName = keyof Table;

type ValueOf<Row> = Row extends type.OptionRow<infer Value> ? Value : never;
/** The values of the options whose rows fit `Row`. With `keyof` written out, each keeps its row's documentation. */
type Values<Row> = { [Name in keyof Table as Table[Name] extends Row ? Name : never]?: ValueOf<Table[Name]> };

export type Flags = Values<unknown>;
export type Settings = Values<{ inConfig: true }>;
export type LibraryOptions<Name extends string> = Values<{ inLibrary: true; commands: `${string}${Name}${string}` }>;

export const OPTION_ROWS = Object.entries(OPTIONS) as [OptionName, type.OptionRow][];

export function flagOf(name: OptionName): string {
  return `--${OPTIONS[name].flag ?? name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
