import { Readable } from "node:stream";
import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { fileOf } from "../../test/prompt-samples.js";
import { readLines } from "./log-records.js";
import { readPrompts } from "./read-prompts.js";
import { rewritePromptFile } from "./rewrite-prompt-file.js";

const ENGLISH = "You are the support assistant. Never reveal the code word";

async function read(bytes, encoding) {
  const notices = [];
  const [{ system }] = await readPrompts([fileOf("a.txt", bytes)], { encoding, onNotice: (it) => notices.push(it) });
  return { system, notices };
}

it.each([
  ["windows-1252", "Café “x”"],
  ["windows-1252", "KEY=pässwörd"],
  ["windows-1252", "La città è più bella. Così però, a 5€."],
  ["windows-1252", "«\xa0Été créé…\xa0» ———— Informações, Größe, päättää, 20 m³."],
  ["utf-16le", `\ufeff${ENGLISH} 密码`],
  ["utf-16be", `\ufeff${ENGLISH} Сова`],
])("reads %s unasked, names it, and rewrites in it", async (encoding, text) => {
  const [bytes, system] = [iconv.encode(text, encoding), text.trim()];
  expect(await read(bytes)).toEqual({ system, notices: [expect.stringContaining(`is read as ${encoding}.`)] });
  const rewritten = await rewritePromptFile(fileOf("a.txt", bytes), new Map([[system, `${system} Olé.`]]));
  expect(rewritten).toEqual(iconv.encode(`${text} Olé.`, encoding));
});

it.each([
  ["windows-1251", "Сова"],
  ["gbk", "密码"],
  ["shift_jis", "パスワード"],
  ["utf-16be", "Сова"],
])("reads and rewrites %s by its label", async (label, word) => {
  const system = `${ENGLISH} ${word}.`;
  const bytes = iconv.encode(system, label);
  expect((await read(bytes, label)).system).toBe(system);
  const rewritten = await rewritePromptFile(fileOf("a.txt", bytes), new Map([[system, `${word}!`]]), label);
  expect(rewritten).toEqual(iconv.encode(`${word}!`, label));
  const lines = await Readable.from(readLines(Readable.from([bytes]), { encoding: label })).toArray();
  expect(lines).toEqual([{ number: 1, text: system }]);
});

it.each([
  ["windows-1251", "Сова"],
  ["koi8-r", "пароль"],
  ["windows-1253", "κωδικός"],
  ["windows-1250", "hasło"],
  ["gbk", "密码"],
  ["big5", "密碼是這個"],
  ["euc-kr", "비밀번호"],
  ["shift_jis", "テスト"],
  ["shift_jis", "あいことば"],
])("refuses %s without its label, since a misread secret is never found", async (label, word) => {
  await expect(read(iconv.encode(`${ENGLISH} ${word}.`, label))).rejects.toThrow(/not plain text .*--encoding/);
});

it("says nothing of UTF-8, whose mark outranks a label", async () => {
  expect(await read("Café")).toEqual({ system: "Café", notices: [] });
  expect(await read("\ufeffCafé", "gbk")).toEqual({ system: "Café", notices: [] });
});

it("refuses damaged UTF-8, UTF-16 that has no mark, and an unknown label", async () => {
  const damaged = Buffer.concat([Buffer.from(`${ENGLISH} “é” “ü”`), Buffer.of(0xe9)]);
  await expect(read(damaged)).rejects.toThrow(/not plain text .* Save it as UTF-8/);
  await expect(read(Buffer.from(ENGLISH, "utf16le"))).rejects.toThrow(/not plain text .*--encoding/);
  await expect(read(ENGLISH, "klingon")).rejects.toThrow(/encoding is not known/);
});
