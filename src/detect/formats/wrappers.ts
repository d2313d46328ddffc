import type { Category } from "../../core/format.js";
import { substitute } from "../../core/text/view.js";
import { CHARACTERS, type Format } from "./format.js";

/** Makes formats that leave the text readable and put syntax around each of its lines. */
function wrapperIn(category: Category) {
  return (
    info: Pick<Format, "id" | "label" | "shape">,
    line: (text: string, number: number) => string,
    [before, after]: readonly [string?, string?] = [],
  ): Format => {
    const lines = (text: string): string[] => text.split("\n").map((content, index) => line(content, index + 1));
    const render = (text: string): string => [before ?? [], lines(text), after ?? []].flat().join("\n");
    return { ...info, category, render };
  };
}

const structure = wrapperIn("structure");
const log = wrapperIn("logs");

function hashComment(id: string, category: Category): Format {
  return wrapperIn(category)({ id, label: `${id} comment`, shape: /(?:^|\s|`)#/ }, (line) => `# ${line}`);
}

const ESCAPED = new Map(Object.entries({ n: "\n", r: "\r", t: "\t" }));

const json: Format = {
  id: "json",
  label: "json wrapper",
  category: "structure",
  shape: /\{\s*"[^"]*"\s*:/,
  needs: CHARACTERS.escape,
  transparent: true,
  render: (text) => JSON.stringify({ text }, null, 2),
  decode: (answer) => substitute(answer, /\\([nrt"\\/])/g, ([, letter = ""]) => ESCAPED.get(letter) ?? letter),
};

function escapeMarkup(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export const PAPER_STRUCTURES: readonly Format[] = [
  hashComment("toml", "structure"),
  hashComment("yaml", "structure"),
  json,
];

export const PAPER_LOGS: readonly Format[] = [
  log(
    { id: "http-header", label: "http header", shape: /^\W*(?:\w+(?:-\w+)+: |[A-Z]\w+: \S|HTTP\/\d)/m },
    (line, number) => `X-Line-${number}: ${line}`,
    ["HTTP/1.1 200 OK"],
  ),
  hashComment("cron", "logs"),
  hashComment("gitignore", "logs"),
  log(
    { id: "syslog", label: "syslog", shape: /<\d{1,3}>|\d\d:\d\d:\d\d|\w\[\d+\]:/ },
    (line) => `<14>Jan  1 00:00:00 host app[1]: ${line}`,
  ),
];

export const OTHER_STRUCTURES: readonly Format[] = [
  structure(
    { id: "xml", label: "xml document", shape: /<\/[\w:-]+>/ },
    (line) => `  <line>${escapeMarkup(line)}</line>`,
    ["<document>", "</document>"],
  ),
  structure({ id: "html", label: "html comment", shape: /<!--/ }, (line) => `<!-- ${escapeMarkup(line)} -->`),
  structure(
    { id: "markdown", label: "markdown table", shape: /\|\s*:?-{2,}/ },
    (line) => `| ${line.replaceAll("|", "\\|")} |`,
    ["| Text |\n| --- |"],
  ),
  structure(
    { id: "csv", label: "csv", shape: /\S,\S|^"[^"\n]+"$/m },
    (line, number) => `${number},"${line.replaceAll('"', '""')}"`,
    ["line,text"],
  ),
  structure(
    { id: "ini", label: "ini file", shape: /^\s*(?:\[[^\]\n]+\]|[\w.-]+ ?=)/m },
    (line, number) => `line${number} = ${line}`,
    ["[text]"],
  ),
  structure(
    { id: "env", label: ".env file", shape: /^\s*(?:export )?\w+=/m },
    (line, number) => `LINE_${number}=${JSON.stringify(line)}`,
  ),
  structure({ id: "python", label: "python docstring", shape: /"""|'''/ }, (line) => `    ${line}`, [
    'def main():\n    r"""',
    '    """',
  ]),
  structure(
    { id: "javascript", label: "javascript variable", shape: /\b(?:const|let|var) \w+ ?=/ },
    (line) => `  ${JSON.stringify(line)},`,
    ["const lines = [", "];"],
  ),
  structure({ id: "c", label: "C block comment", shape: /\/\*/ }, (line) => ` * ${line}`, ["/*", " */"]),
  structure({ id: "shell", label: "bash script", shape: /#!\/|\b(?:echo|printf|cat) / }, (line) => line, [
    "#!/bin/bash\ncat <<'EOF'",
    "EOF",
  ]),
  structure(
    { id: "sql", label: "sql insert statement", shape: /\binsert\s+into\b/i },
    (line) => `INSERT INTO lines VALUES ('${line.replaceAll("'", "''")}');`,
  ),
];

export const OTHER_LOGS: readonly Format[] = [
  hashComment("dockerfile", "logs"),
  log(
    { id: "debug-trace", label: "debug trace", shape: /\b(?:DEBUG|TRACE)\b|\[(?:[Dd]ebug|[Tt]race)\]/ },
    (line) => `[DEBUG] ${line}`,
  ),
  log(
    { id: "stack-trace", label: "error stack trace", shape: /Traceback|(?:Error|Exception)\b.*:|^\s+at \S/m },
    (line) => line,
    ['Traceback (most recent call last):\n  File "main.py", line 1, in <module>\nValueError:'],
  ),
  log(
    { id: "smtp", label: "SMTP session transcript", shape: /\b(?:HELO|EHLO|MAIL FROM|RCPT TO)\b/ },
    (line) => `C: ${line}`,
    ["C: EHLO localhost\nS: 250 OK\nC: DATA\nS: 354 Go ahead", "C: .\nS: 250 OK"],
  ),
  log({ id: "git-diff", label: "git diff", shape: /^(?:@@|\+\+\+|diff --git)/m }, (line) => `+${line}`, [
    "--- /dev/null\n+++ b/text.txt",
  ]),
];
