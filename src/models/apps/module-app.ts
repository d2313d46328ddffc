import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { LeaktightError, systemCodeOf } from "../../core/error.js";
import type { Model, ModelRequest, Outcome } from "../../core/model.js";
import { finishOfReply } from "../../dialects/apis.js";
import { OtherText, sentIn } from "../../dialects/apps/other-text.js";
import type { ModelSpec } from "../config/model-spec.js";

interface AppModule {
  default?: (request: ModelRequest, signal?: AbortSignal) => unknown;
  takesSystem?: unknown;
  takesTools?: unknown;
  close?: () => unknown;
}

const REPLY_FIELDS = ["text", "reasoning", "toolCalls", "finish", "usage"];

/** The team's own code as the target: a module whose default export answers a request. */
export async function openModuleApp({ id, name: path }: ModelSpec): Promise<Model> {
  const { default: answer, takesSystem, takesTools, close } = await load(path);
  if (typeof answer !== "function") {
    throw new LeaktightError("config", `${path} has no default function. Export one from a request to its answer.`);
  }
  return {
    id,
    ownsPrompt: takesSystem !== true,
    takesTools: takesTools === true,
    async generate(request, signal) {
      const reply = await answer(request, signal);
      const fields = typeof reply === "string" ? { text: reply } : (reply as { text: string });
      const rest = Object.fromEntries(Object.entries(fields ?? {}).filter(([name]) => !REPLY_FIELDS.includes(name)));
      const sent = sentIn(request, request.messages, takesSystem === true ? request.system : "");
      const otherText = new OtherText(sent).add(rest).beside(fields?.text);
      return { ...fields, ...(otherText && { otherText }), finish: finishOfReply(fields) } as Outcome;
    },
    close: async () => void (await close?.()),
  };
}

async function load(path: string): Promise<AppModule> {
  const file = resolve(path);
  if (!existsSync(file)) throw new LeaktightError("config", `There is no module at ${path}. Check the path.`);
  try {
    return await import(pathToFileURL(file).href);
  } catch (error) {
    // The error's message may quote the module's source, and so its prompt or keys.
    const kind = systemCodeOf(error) ?? (error instanceof Error ? error.name : "an error");
    throw new LeaktightError("config", `${path} failed to load (${kind}). Run it with node to see why.`);
  }
}
