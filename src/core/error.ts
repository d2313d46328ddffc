/** `usage`, `input`, `config` and `auth` are the user's to fix; the rest mean that the work could not be finished. */
export type ErrorCode = "usage" | "input" | "config" | "auth" | "unreachable" | "storage";

/** The one error that leaktight throws on purpose. Its message is one line: the cause, then the fix. */
export class LeaktightError extends Error {
  override readonly name = "LeaktightError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function systemCodeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" ? code : undefined;
}

/** Explains a system error in writing `file`. Any other error stays as it is. */
export function writeError(error: unknown, file: string, fix = "Name a file that you may write."): unknown {
  const code = systemCodeOf(error) ?? "";
  if (!/^E[A-Z]+$/.test(code)) return error;
  return ["ENOSPC", "EDQUOT", "EFBIG", "EIO"].includes(code)
    ? new LeaktightError("storage", `The disk could not take ${file} (${code}). Free some space and try again.`)
    : new LeaktightError("usage", `Cannot write ${file} (${code}). ${fix}`);
}
