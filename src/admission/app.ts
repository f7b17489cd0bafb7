import express, { type ErrorRequestHandler, type Express, type RequestHandler } from 'express';
import type { Logger } from 'pino';
import { messageOf, plain } from '../api/text.js';
import type { Metrics } from '../audit/metrics.js';
import type { RecordBatches } from '../audit/records/batches.js';
import { logOverride, recordVerdict, type Verdict } from '../audit/trail.js';
import { HttpError, ReviewReader } from './limits.js';
import { observed } from './observed.js';
import { overrideOf } from './overrides.js';
import { decodeReview, encodeReview, type Review } from './review.js';

export interface AppDeps {
  handle: (review: Review, rulesOnly?: boolean) => Verdict | Promise<Verdict>;
  records: Pick<RecordBatches, 'addVerdict' | 'addOverride'>;
  log: Logger;
  /** Resolves once the lines logged so far are written, and rejects if they cannot be. */
  flushed: () => Promise<void>;
  metrics: Metrics;
}

const NOTED: Verdict = { verdict: 'Passed', reason: 'Observed', message: 'it is only recorded' };

/**
 * `/validate` gives verdicts, and `/rules` those of rules and pauses alone. `/observe` only records removals that must
 * not wait, and `/overrides` the writes that change what is let through.
 */
export function admissionApp(deps: AppDeps): Express {
  const reader = new ReviewReader();
  const answerWith =
    (handle: (review: Review) => Verdict | Promise<Verdict>): RequestHandler =>
    (request, response) =>
      reader.read(request, response, async (body) => {
        const review = decodeReview(body);
        if (typeof review === 'string') throw new HttpError(400, review);
        const verdict = await handle(review);
        // A verdict must not take effect before its audit line is written.
        await deps.flushed().catch(() => {
          throw new HttpError(503, 'the audit log cannot be written');
        });
        response.setHeader('Content-Type', 'application/json').end(JSON.stringify(encodeReview(review, verdict)));
      });

  const audited = (handle: AppDeps['handle'], rulesOnly = false): RequestHandler =>
    answerWith(async (review) => {
      const began = performance.now();
      const verdict = await handle(review, rulesOnly);
      recordVerdict(deps, review.removal, verdict, (performance.now() - began) / 1000);
      if (review.route) deps.records.addVerdict(review.removal, verdict);
      return verdict;
    });

  const noteOverride = ({ removal }: Review): Verdict => {
    const override = overrideOf(removal);
    if (override) {
      logOverride(deps.log, override);
      deps.records.addOverride(override);
    }
    return NOTED;
  };

  // Express recognises an error handler by its four parameters.
  const sendError: ErrorRequestHandler = (
    error: Error & { status?: number; type?: string },
    _request,
    response,
    next,
  ) => {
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
    .post('/validate', audited(deps.handle))
    .post('/rules', audited(deps.handle, true))
    .post('/observe', audited(observed))
    .post('/overrides', answerWith(noteOverride))
    .use(sendError);
}
