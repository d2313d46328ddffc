import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { swapValues } from "../core/mask.js";
import { upstreamLocator } from "../guard/http/routes.js";
import { type Rules, workSettings } from "../guard/http/work.js";
import { Threads } from "./threads.js";
import type { UploadLimits } from "./uploads.js";

const MAX_REQUEST_ID_CHARS = 200;

export interface ProxySettings extends Omit<Rules, "work">, UploadLimits {
  upstream: string;
  /** The seconds that requests in flight are given to end when the proxy closes. */
  drainTimeout?: number;
}

/** The settings in force. A request keeps those that it arrived under. */
interface ProxyRules extends ProxySettings {
  version: string;
  work: Threads;
  /** A request's address at the upstream. */
  locate(request: IncomingMessage): URL;
  /** The caller chooses a request's id, so it could hold a secret, or characters that a terminal acts on. */
  loggable(id: string): string;
}

/** Returns the function that loads each set of rules. It throws if they are invalid. */
export function rulesLoader(): (settings: ProxySettings) => ProxyRules {
  let [latest, count] = ["", 0];
  return (settings) => {
    const { policy = [], secrets = [], prompts = [], seals, strict, protectTools, guardTimeout = 30 } = settings;
    const locate = upstreamLocator(settings.upstream);
    const work = new Threads(workSettings(settings), guardTimeout * 1000);
    const values = [...secrets, ...(seals?.values ?? [])];
    // Node reads a header as Latin-1, whichever encoding the client wrote it in.
    const asRead = values.map((value) => Buffer.from(value).toString("latin1"));
    const hide = swapValues([...values, ...asRead], () => "[hidden]");

    // A guess could be checked against a digest of protected text, so the digest leaves that out, and changes are counted.
    const outline = policy.map((rule) => (rule.class === "public" ? rule : { ...rule, text: null, pattern: null }));
    const shown = JSON.stringify([outline, secrets.length, prompts.length, seals?.named, strict, protectTools]);
    const all = shown + JSON.stringify([policy, secrets, prompts, settings.public, settings.formats, seals?.values]);
    [latest, count] = [all, count + Number(all !== latest)];
    return {
      ...settings,
      work,
      version: `${createHash("sha256").update(shown).digest("hex").slice(0, 8)}.${count}`,
      locate({ url = "" }) {
        const [, path = "", query = ""] = /^([^?]*)\??(.*)/.exec(url) ?? [];
        return locate(path, query);
      },
      loggable: (id) =>
        hide(id)
          .replace(/[^ -~]/g, "?")
          .slice(0, MAX_REQUEST_ID_CHARS),
    };
  };
}
