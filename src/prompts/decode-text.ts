import { isAscii, isUtf8 } from "node:buffer";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import iconv from "iconv-lite";
import { LeaktightError } from "../core/error.js";

export interface DecodeOptions {
  /** A label such as `windows-1251`, for files without a byte-order mark. By default, UTF-8 or else Windows-1252. */
  encoding?: string;
  /** Told of any encoding but UTF-8. */
  onNotice?: (message: string) => void;
}

type Decoded = Record<"text" | "stored" | "encoding", string>;

const NOT_PLAIN_TEXT = /\0|^(?:%PDF-|\{\\rtf)/;
/** What the accents and quotation marks of damaged UTF-8 look like in Windows-1252. */
const MOJIBAKE = /Ã[\xa0-\xbf]|â€/;

/** `text` has LF line ends and no byte-order mark, and `stored` has both as they are. Messages call the bytes `name`. */
export function decodeFile(bytes: Uint8Array, name: string, options: DecodeOptions = {}): Decoded {
  const encoding = statedEncoding(bytes, options.encoding) ?? (isUtf8(bytes) ? "utf-8" : "windows-1252");
  const stored = iconv.decode(bytes, encoding, { stripBOM: false });
  // A secret that is decoded wrongly is never found, and a rewrite would damage the file.
  const isLossy = stored.includes("\ufffd") && !iconv.encode(stored, encoding, { addBOM: false }).equals(bytes);
  const isMixed = encoding === "windows-1252" && !options.encoding && MOJIBAKE.test(stored);
  if (isLossy || isMixed || NOT_PLAIN_TEXT.test(stored)) {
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
