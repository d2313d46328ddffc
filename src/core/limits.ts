/** Bounds on input, each well above real use. Past one comes a quick refusal, or for an answer a cut. */
export const LIMITS = {
  promptChars: 1_000_000,
  fileBytes: 64 * 1024 * 1024,
  lineBytes: 16 * 1024 * 1024,
  answerChars: 1_000_000,
  /** Room for the longest answer with every character escaped. */
  answerBytes: 8_000_000,
  nestingDepth: 64,
  /** In a JSON document, a YAML file or a table. Each is kept with its place, which costs memory. */
  values: 500_000,
  yamlAliases: 1000,
  /** Of a source file, whose syntax tree takes many times its size. */
  codeChars: 4_000_000,
  /** The files that one template may include. */
  includes: 200,
} as const;
