import { isAscii, isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import iconv from "iconv-lite";
import { LeaktightError, systemCodeOf } from "../core/error.js";
import { LIMITS } from "../core/limits.js";

const MISSING = "does not exist. Check the path.";
const FORBIDDEN = "cannot be read: permission denied. Check who may read it.";
const REASONS: Record<string, string> = {
  ENOENT: MISSING,
  ENOTDIR: MISSING,
  EACCES: FORBIDDEN,
  EPERM: FORBIDDEN,
  EISDIR: "is a folder. Name a file in it.",
};

export interface DecodeOptions {
  /** A label such as `windows-1251`, for files without a byte-order mark. By default, UTF-8 or else Windows-1252. */
  encoding?: string;
  /** Told of any encoding but UTF-8. */
  onNotice?: (message: string) => void;
}

type Decoded = Record<"text" | "stored" | "encoding", string>;

const NOT_PLAIN_TEXT = /\0|^(?:%PDF-|\{\\rtf)/;
/** How another script, or damaged UTF-8, looks in Windows-1252. Western text has no such run of accented letters. */
const MISREAD = /[^\p{ASCII}\xa0«»“”„‘’–—…•·]{4}|ƒ|\p{L}[¹³]\p{Ll}|Ã[\xa0-\xbf]|â€/u;

/**
 * Reads a file that accompanies the prompts, such as the configuration or a report. These are mostly UTF-8 whatever the
 * prompts are in, so `encoding` holds only for one that is not.
 */
export async function readTextFile(path: string, { encoding, onNotice }: DecodeOptions = {}): Promise<string> {
  const bytes = await readBytes(path, path);
  return decodeFile(bytes, path, { encoding: isUtf8(bytes) ? undefined : encoding, onNotice }).text;
}

/** Reads a path or a stream, which has no size to check beforehand. `name` is what errors call it. */
export async function readBytes(input: string | AsyncIterable<Uint8Array>, name: string): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of typeof input === "string" ? createReadStream(input) : input) {
      size += chunk.length;
      if (size <= LIMITS.fileBytes) chunks.push(chunk);
      else
        throw new LeaktightError("input", `${name} is over the limit of ${LIMITS.fileBytes / 2 ** 20} MiB. Split it.`);
    }
  } catch (error) {
    throw fileError(error, name);
  }
  return Buffer.concat(chunks);
}

/** Puts a failure of the file system into words. */
export function fileError(error: unknown, name: string): Error {
  if (error instanceof LeaktightError || (error instanceof Error && error.name === "AbortError")) return error;
  const code = systemCodeOf(error) ?? "unknown error";
  // What is too long for a path is likely a prompt given in place of its file.
  if (code === "ENAMETOOLONG" || name.includes("\n")) {
    return new LeaktightError("input", "An argument is text, not a path. Save the text in a file and name that.");
  }
  return new LeaktightError("input", `${name} ${REASONS[code] ?? `cannot be read (${code}). Check the path.`}`);
}

/** `text` has LF line ends and no byte-order mark, and `stored` has both as they are. Messages call the bytes `name`. */
export function decodeFile(bytes: Uint8Array, name: string, options: DecodeOptions = {}): Decoded {
  const encoding = statedEncoding(bytes, options.encoding) ?? (isUtf8(bytes) ? "utf-8" : "windows-1252");
  const stored = iconv.decode(bytes, encoding, { stripBOM: false });
  // A secret that is decoded wrongly is never found, and a rewrite would damage the file.
  const isLossy = stored.includes("\ufffd") && !iconv.encode(stored, encoding, { addBOM: false }).equals(bytes);
  const isMisread = encoding === "windows-1252" && !options.encoding && MISREAD.test(stored);
  if (isLossy || isMisread || NOT_PLAIN_TEXT.test(stored)) {
    const advice = "Save it as UTF-8 text, or name its encoding with --encoding.";
    throw new LeaktightError("input", `${name} is not plain text in ${encoding}. ${advice}`);
  }
  if (!/^utf-?8$/i.test(encoding) && !isAscii(bytes)) {
    options.onNotice?.(`${name} is read as ${encoding}. If that is wrong, name its encoding with --encoding.`);
  }
  return { text: stored.replace(/^\ufeff+/, "").replace(/\r\n?/g, "\n"), stored, encoding };
}

/** The encoding that a byte-order mark states, or else the user's. */
export function statedEncoding(bytes: Uint8Array, label: string | undefined): string | undefined {
  if (label !== undefined && !iconv.encodingExists(label)) {
    throw new LeaktightError("usage", "The encoding is not known. Give a label such as windows-1251, gbk or utf-16le.");
  }
  return getBOMEncoding(bytes) ?? label;
}
