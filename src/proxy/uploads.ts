import { on } from "node:events";
import type { IncomingMessage } from "node:http";
import type { Flags } from "../core/options.js";
import { ProxyError } from "../guard/http/proxy-error.js";

const MIB = 1024 * 1024;
/** Requests up to this size may go past the total by a quarter, so that large uploads cannot shut them out. */
const SMALL_REQUEST_BYTES = MIB / 2;
const BUSY = "The proxy holds too many large requests. Try again in a moment.";

/** `maxBufferedBytes` is for the bodies of all requests in flight, and `uploadTimeout` is in seconds. */
export type UploadLimits = Pick<Flags, "maxRequestBytes" | "maxBufferedBytes" | "uploadTimeout">;

/** Reads the bodies of requests, within limits on each and on all of them together. */
export class Uploads {
  bufferedBytes = 0;
  readonly #sizes = new Map<IncomingMessage, number>();

  /**
   * The body counts towards the total until `release`. After a refusal the rest is read and dropped, since a client that
   * is still sending would not see the answer.
   */
  async read(request: IncomingMessage, limits: UploadLimits): Promise<Uint8Array> {
    const { maxRequestBytes = 16 * MIB, uploadTimeout = 30 } = limits;
    const { maxBufferedBytes = Math.max(128 * MIB, 2 * maxRequestBytes) } = limits;
    const tooLarge = (): ProxyError =>
      new ProxyError(413, "request_too_large", `The request is over the proxy's limit of ${maxRequestBytes} bytes.`);
    if (Number(request.headers["content-length"]) > maxRequestBytes) throw tooLarge();
    const signal = AbortSignal.timeout(Math.ceil(uploadTimeout * 1000));
    const chunks: Buffer[] = [];
    try {
      for await (const [chunk] of on(request, "data", { signal, close: ["end"] })) {
        const size = (this.#sizes.get(request) ?? 0) + chunk.length;
        this.#sizes.set(request, size);
        this.bufferedBytes += chunk.length;
        const room = maxBufferedBytes * (size <= SMALL_REQUEST_BYTES ? 1.25 : 1);
        if (this.bufferedBytes > room) throw new ProxyError(503, "proxy_busy", BUSY);
        if (size > maxRequestBytes) throw tooLarge();
        chunks.push(chunk);
        // Node would read megabytes from each upload in one turn of the event loop, while all other requests wait.
        if (chunk.length < request.readableHighWaterMark) continue;
        request.pause();
        setImmediate(() => request.resume());
      }
      return Buffer.concat(chunks);
    } catch (error) {
      this.release(request);
      if (!signal.aborted) throw error;
      throw new ProxyError(408, "upload_timeout", `The request did not arrive within ${uploadTimeout} seconds.`);
    }
  }

  release(request: IncomingMessage): void {
    this.bufferedBytes -= this.#sizes.get(request) ?? 0;
    this.#sizes.delete(request);
  }
}
