import { setImmediate } from 'node:timers/promises';
import express, { type ErrorRequestHandler, type Express, type RequestHandler } from 'express';
import type { Logger } from 'pino';
import { messageOf, plain } from '../api/text.js';
import type { Metrics } from '../audit/metrics.js';
import { recordVerdict, type Verdict } from '../audit/trail.js';
import { Intake, Refusal } from './limits.js';
import { observed } from './observed.js';
import { decodeReview, encodeReview, type Review } from './review.js';

export interface AppDeps {
  handle: (review: Review) => Verdict | Promise<Verdict>;
  log: Logger;
  metrics: Metrics;
}

/** `/validate` gives verdicts. `/observe` only records removals that must not wait. */
export function admissionApp(deps: AppDeps): Express {
  const intake = new Intake();
  const answerWith =
    (handle: AppDeps['handle']): RequestHandler =>
    (request, response) =>
      intake.read(request, response, async (body) => {
        const review = decodeReview(body);
        if (typeof review === 'string') throw new Refusal(400, review);
        const began = performance.now();
        const verdict = await handle(review);
        recordVerdict(deps, review.removal, verdict, (performance.now() - began) / 1000);
        // The log is written at the end of this turn, and no verdict may take effect before it is on record.
        await setImmediate();
        response.setHeader('Content-Type', 'application/json').end(JSON.stringify(encodeReview(review, verdict)));
      });

  // Express knows an error handler by its four parameters.
  const refuse: ErrorRequestHandler = (error: Error & { status?: number; type?: string }, _request, response, next) => {
    if (response.headersSent) return next(error);
    const { status = 500, type } = error;
    if (status === 500) deps.log.error(`a review failed: ${messageOf(error)}`);
    deps.metrics.refusedReviews.inc({ code: status });
    // The parser's own message quotes the body.
    const message = type === 'entity.parse.failed' ? 'the body is not JSON' : plain(error.message, 256);
    response.status(status).set('Connection', 'close').json({ error: message });
  };

  return express()
    .disable('x-powered-by')
    .post('/validate', answerWith(deps.handle))
    .post('/observe', answerWith(observed))
    .use(refuse);
}
