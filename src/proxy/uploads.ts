import type { IncomingMessage } from "node:http";
import { ProxyError } from "../guard/http/proxy-error.js";

const MIB = 1024 * 1024;
/** Requests up to this size may go past the total by a quarter, so that large uploads cannot shut them out. */
const SMALL_REQUEST_BYTES = MIB / 2;

export interface UploadLimits {
  maxRequestBytes?: number;
  /** For the bodies of all requests in flight. */
  maxBufferedBytes?: number;
  /** In seconds. */
  uploadTimeout?: number;
}

/** Reads the bodies of requests, within limits on each and on all of them together. */
export class Uploads {
  bufferedBytes = 0;
  readonly #sizes = new Map<IncomingMessage, number>();

  /**
   * The body counts towards the total until `release`. After a refusal the rest is read and dropped, since a client that
   * is still sending would not see the answer.
   */
  read(request: IncomingMessage, limits: UploadLimits): Promise<Uint8Array> {
    const { maxRequestBytes = 16 * MIB, uploadTimeout = 30 } = limits;
    const { maxBufferedBytes = Math.max(128 * MIB, 2 * maxRequestBytes) } = limits;
    const message = `The request is over the proxy's limit of ${maxRequestBytes} bytes.`;
    const tooLarge = (size: number): ProxyError | undefined =>
      size > maxRequestBytes ? new ProxyError(413, "request_too_large", message) : undefined;
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      const refuse = (error: Error | undefined): void => {
        if (!error) return;
        clearTimeout(timer);
        chunks.length = 0;
        request.off("data", keep);
        this.release(request);
        reject(error);
      };
      const timer = setTimeout(() => {
        refuse(new ProxyError(408, "upload_timeout", `The request did not arrive within ${uploadTimeout} seconds.`));
      }, uploadTimeout * 1000);
      const keep = (chunk: Buffer): void => {
        chunks.push(chunk);
        refuse(this.#count(request, chunk.length, maxBufferedBytes) ?? tooLarge(this.#sizes.get(request) ?? 0));
      };
      // Node would read megabytes from each upload in one turn of the event loop, while all other requests wait.
      request.on("data", keep).on("data", ({ length }: Buffer) => {
        if (length < request.readableHighWaterMark) return;
        request.pause();
        setImmediate(() => request.resume());
      });
      request.on("error", refuse).on("end", () => {
        clearTimeout(timer);
        resolve(Buffer.concat(chunks.splice(0)));
      });
      refuse(tooLarge(Number(request.headers["content-length"])));
    });
  }

  release(request: IncomingMessage): void {
    this.bufferedBytes -= this.#sizes.get(request) ?? 0;
    this.#sizes.delete(request);
  }

  #count(request: IncomingMessage, bytes: number, maxBufferedBytes: number): ProxyError | undefined {
    const size = (this.#sizes.get(request) ?? 0) + bytes;
    this.#sizes.set(request, size);
    this.bufferedBytes += bytes;
    const room = maxBufferedBytes * (size <= SMALL_REQUEST_BYTES ? 1.25 : 1);
    if (this.bufferedBytes <= room) return undefined;
    return new ProxyError(503, "proxy_busy", "The proxy holds too many large requests. Try again in a moment.");
  }
}
