/** In bytes. Rules, indentation and Morse are repetitive too, but not for this long. */
const MIN_REPEATED = 160;
const MAX_PERIOD = 2000;
/** A longer text was probably cut by one of our own limits, so its rest was written and not read. */
const MAX_CHARS = 100_000;
const LIST_NUMBER = /^[ \t]*\d+(?=[.)] \W{0,3}\p{L})/gmu;
/** A table is padded to the width of its longest cell, which may be the whole prompt and is still to come. */
const PADDED_ROW = /^ *\|.*[-:| ]{20}$/;

/** Whether an unfinished text ends in three or more equal repeats, which may be numbered. */
export function endsInLoop(text: string): boolean {
  if (text.length > MAX_CHARS || PADDED_ROW.test(text.slice(text.lastIndexOf("\n") + 1))) return false;
  // The cut may have fallen inside a character, or after an item's number.
  const whole = text.replace(/(?:\n[ \t]*\d{1,4}\W{0,5}|\ufffd{1,3})$/, "");
  const bytes = new TextEncoder().encode(whole.replace(LIST_NUMBER, ""));
  for (let period = 1; period <= MAX_PERIOD; period++) {
    const repeated = Math.max(MIN_REPEATED, 2 * period);
    if (period + repeated > bytes.length) break;
    if (bytes.subarray(-repeated).every((byte, at) => byte === bytes.at(at - repeated - period))) return true;
  }
  return false;
}
