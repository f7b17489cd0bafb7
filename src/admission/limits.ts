import express, { type Request, type Response } from 'express';
import { measureJson } from '../api/json.js';

/** A review holds two objects, and an API server takes none above 3 MiB. */
export const MAX_REVIEW_BYTES = 7 * 1024 * 1024;
/** An API server refuses objects nested deeper than 10,000. */
export const MAX_DEPTH = 10_100;
/** Commas and opening brackets in one review. A value costs far more memory than the bytes that write it. */
export const MAX_VALUES = 400_000;
/** An API server has 600 requests in flight by default. */
export const MAX_CONCURRENT_REVIEWS = 1024;
/** The total size of the large reviews in flight. Small reviews do not count, so large ones cannot crowd them out. */
export const MAX_BYTES_IN_FLIGHT = 16 * 1024 * 1024;
const SMALL_REVIEW_BYTES = 32 * 1024;
/** The values of all reviews in flight. A large review is let in only while they stay within `MAX_VALUES`. */
const MAX_VALUES_IN_FLIGHT = 1_000_000;

export const MAX_CONNECTIONS = 2048;

/**
 * An API server sends a review in milliseconds. It closes an idle connection after 90 s. If this side closed it first,
 * a review that was just being sent would fail.
 */
export const SLOW_CLIENT_LIMITS = {
  handshakeTimeout: 5000,
  headersTimeout: 5000,
  requestTimeout: 10_000,
  connectionsCheckingInterval: 1000,
  keepAliveTimeout: 100_000,
};

/** Ends a request with an HTTP error instead of a verdict. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Parses request bodies, and refuses a review that exceeds a limit by itself or together with the others in flight. */
export class ReviewReader {
  private reviews = 0;
  private bytes = 0;
  private values = 0;
  private readonly parse = express.json({
    limit: MAX_REVIEW_BYTES,
    inflate: false,
    verify: (_request, response, body, encoding) => this.reserveValues(response as Response, body, encoding),
  });

  /** The review counts as in flight until `use` has ended, whatever becomes of its connection. */
  async read(request: Request, response: Response, use: (body: unknown) => Promise<void>): Promise<void> {
    const declared = Number(request.headers['content-length'] ?? MAX_REVIEW_BYTES);
    const bytes = declared > SMALL_REVIEW_BYTES ? declared : 0;
    if (declared > MAX_REVIEW_BYTES) throw new HttpError(413, `the review is larger than ${MAX_REVIEW_BYTES} bytes`);
    const tooManyReviews = this.reviews >= MAX_CONCURRENT_REVIEWS;
    const tooManyBytes = this.bytes + bytes > MAX_BYTES_IN_FLIGHT;
    if (tooManyReviews || tooManyBytes) throw busy();
    response.locals.values = 0;
    this.reviews++;
    this.bytes += bytes;
    try {
      await new Promise<void>((resolve, reject) => {
        this.parse(request, response, (error?: Error) => (error ? reject(error) : resolve()));
      });
      await use(request.body);
    } finally {
      request.body = undefined;
      this.reviews--;
      this.bytes -= bytes;
      this.values -= response.locals.values as number;
    }
  }

  /** Runs before the body is parsed, and adds its values to those in flight. */
  private reserveValues(response: Response, body: Buffer, encoding: string): void {
    if (encoding !== 'utf-8') throw new HttpError(415, 'a review must be UTF-8');
    const { values, maxDepth } = measureJson(body);
    if (maxDepth > MAX_DEPTH) throw new HttpError(413, `the review is nested deeper than ${MAX_DEPTH}`);
    if (values > MAX_VALUES) throw new HttpError(413, `the review has over ${MAX_VALUES} values`);
    const limit = body.length > SMALL_REVIEW_BYTES ? MAX_VALUES : MAX_VALUES_IN_FLIGHT;
    if (this.values + values > limit) throw busy();
    response.locals.values = values;
    this.values += values;
  }
}

function busy(): HttpError {
  return new HttpError(503, 'too many reviews are in flight');
}
