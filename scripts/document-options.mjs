// Writes each option's help above its row in the built declarations, so that an editor shows it for the library's options.
import { readFileSync, writeFileSync } from "node:fs";
import { OPTIONS } from "../dist/core/options.js";

const file = new URL("../dist/core/options.d.ts", import.meta.url);
const documented = readFileSync(file, "utf8").replace(/^ {4}(\w+): /gm, (row, name) =>
  OPTIONS[name]?.inLibrary
    ? `    /** ${OPTIONS[name].help.replace(/^./, (first) => first.toUpperCase())}. */\n${row}`
    : row,
);
writeFileSync(file, documented);
