import { BlockList, isIP } from "node:net";
import type { SecureContext } from "node:tls";
import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { LeaktightError } from "../../core/error.js";
import type { Environment } from "../config/model-config.js";
import { isLoopback } from "./is-loopback.js";

/** By client certificate, then by proxy. */
const agents = new WeakMap<object, Map<string, Dispatcher>>();
const NO_CERTIFICATE = {};

/** Connects as the usual proxy variables in `env` say, except that loopback is never proxied. */
export function dispatcherFor(url: URL, env: Environment, secureContext?: SecureContext): Dispatcher {
  const proxy = (url.protocol === "https:" && (env.https_proxy || env.HTTPS_PROXY)) || env.http_proxy || env.HTTP_PROXY;
  const noProxy = env.no_proxy || env.NO_PROXY || "";
  const isDirect = !proxy || isLoopback(url) || noProxy.split(/[\s,]+/).some((entry) => coversAddress(entry, url));
  const key = isDirect ? "" : `${proxy} ${noProxy}`;
  const known = agents.get(secureContext ?? NO_CERTIFICATE) ?? new Map<string, Dispatcher>();
  const options = { autoSelectFamily: true, connect: secureContext && { secureContext } };
  const agent = known.get(key) ?? (isDirect ? new Agent(options) : proxyAgent(proxy, { ...options, noProxy }));
  agents.set(secureContext ?? NO_CERTIFICATE, known.set(key, agent));
  return agent;
}

function proxyAgent(
  proxy: string,
  options: { connect?: { secureContext: SecureContext }; noProxy: string },
): Dispatcher {
  const uri = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (!/^https?:/i.test(uri) || !URL.canParse(uri)) {
    throw new LeaktightError("config", "HTTPS_PROXY or HTTP_PROXY is not an http:// or https:// URL. Fix or unset it.");
  }
  // Many proxies allow CONNECT to port 443 only, so plain HTTP is forwarded rather than tunnelled.
  const settings = { httpProxy: uri, httpsProxy: uri, proxyTunnel: false, requestTls: options.connect, ...options };
  return new EnvHttpProxyAgent(settings);
}

/** The `NO_PROXY` entries that undici does not read: a subnet, an IPv6 address without brackets, and `*` in a list. */
function coversAddress(entry: string, { hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, "");
  if (entry === "*" || entry === host) return true;
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  const version = isIP(host);
  if (version === 0 || version !== isIP(network) || Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const subnet = new BlockList();
  subnet.addSubnet(network, Number(bits), family);
  return subnet.check(host, family);
}
