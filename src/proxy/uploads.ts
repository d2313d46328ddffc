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
  readonly #limits: Required<UploadLimits>;
  readonly #sizes = new Map<IncomingMessage, number>();

  constructor({ maxRequestBytes = 16 * MIB, maxBufferedBytes, uploadTimeout = 30 }: UploadLimits) {
    maxBufferedBytes ??= Math.max(128 * MIB, 2 * maxRequestBytes);
    this.#limits = { maxRequestBytes, maxBufferedBytes, uploadTimeout };
  }

  /**
   * The body counts towards the total until `release`. After a refusal the rest is read and dropped, since a client that
   * is still sending would not see the answer.
   */
  read(request: IncomingMessage): Promise<Buffer> {
    const { uploadTimeout } = this.#limits;
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      const refuse = (error: Error | undefined): void => {
        if (!error) return;
        clearTimeout(timer);
        chunks.length = 0;
        request.removeAllListeners("data").resume();
        this.release(request);
        reject(error);
      };
      const timer = setTimeout(() => {
        refuse(new ProxyError(408, "upload_timeout", `The request did not arrive within ${uploadTimeout} seconds.`));
      }, uploadTimeout * 1000);
      request.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        refuse(this.#count(request, chunk.length));
      });
      request.on("error", refuse).on("end", () => {
        clearTimeout(timer);
        resolve(Buffer.concat(chunks.splice(0)));
      });
      refuse(this.#tooLarge(Number(request.headers["content-length"])));
    });
  }

  release(request: IncomingMessage): void {
    this.bufferedBytes -= this.#sizes.get(request) ?? 0;
    this.#sizes.delete(request);
  }

  #count(request: IncomingMessage, bytes: number): ProxyError | undefined {
    const size = (this.#sizes.get(request) ?? 0) + bytes;
    this.#sizes.set(request, size);
    this.bufferedBytes += bytes;
    const room = this.#limits.maxBufferedBytes * (size <= SMALL_REQUEST_BYTES ? 1.25 : 1);
    if (this.bufferedBytes <= room) return this.#tooLarge(size);
    return new ProxyError(503, "proxy_busy", "The proxy holds too many large requests. Try again in a moment.");
  }

  #tooLarge(size: number): ProxyError | undefined {
    const { maxRequestBytes } = this.#limits;
    const message = `The request is over the proxy's limit of ${maxRequestBytes} bytes.`;
    return size > maxRequestBytes ? new ProxyError(413, "request_too_large", message) : undefined;
  }
}
