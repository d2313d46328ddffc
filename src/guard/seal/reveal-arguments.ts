import { rewriteJson } from "./rewrite-json.js";
import type { Seals } from "./seals.js";

/** Puts the values back into the JSON text of one call's arguments. */
export function revealArguments(seals: Seals, tool: string, json: string): string {
  if (!seals.serves(tool)) return json;
  return rewriteJson(json, (text, path, kind) => (kind === "string" ? seals.reveal(tool, path(), text) : text));
}

/**
 * One call's arguments as they stream. Those of a tool that takes a sealed value are held until their JSON closes, since
 * only then is it certain which argument a placeholder is in.
 */
export class StreamedArguments {
  readonly #seals: Seals;
  #held = "";
  /** Once text has gone out, what follows is no whole set of arguments, whatever it looks like. */
  #hasReleased = false;
  #depth = 0;
  #place: "outside" | "string" | "escape" = "outside";

  constructor(seals: Seals) {
    this.#seals = seals;
  }

  /** Returns the text to pass on. `tool` is empty while the name has not come. */
  push(tool: string, piece: string): string {
    if (this.#hasReleased) return piece;
    this.#held += piece;
    if (tool !== "" && !this.#seals.serves(tool)) return this.end(tool);
    for (const character of piece) {
      if (this.#place === "escape") this.#place = "string";
      else if (character === '"') this.#place = this.#place === "string" ? "outside" : "string";
      else if (this.#place === "string") this.#place = character === "\\" ? "escape" : "string";
      else if (character === "{") this.#depth += 1;
      else if (character === "}") this.#depth -= 1;
    }
    const isClosed = this.#depth === 0 && piece.includes("}");
    return tool !== "" && isClosed ? this.end(tool) : "";
  }

  /** Returns what is held. Arguments that were cut off keep their placeholders. */
  end(tool: string): string {
    const text = this.#held;
    this.#held = "";
    this.#hasReleased ||= text !== "";
    return revealArguments(this.#seals, tool, text);
  }
}
