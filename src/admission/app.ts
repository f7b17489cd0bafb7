import express, { type ErrorRequestHandler, type Express, type RequestHandler } from 'express';
import type { Logger } from 'pino';
import { messageOf, plain } from '../api/text.js';
import type { Metrics } from '../audit/metrics.js';
import type { Trail, Verdict } from '../audit/trail.js';
import type { SecretPaths } from '../tls/secret-paths.js';
import { covers, type WebhookEntry } from '../tls/webhook-entries.js';
import { HttpError, ReviewReader } from './limits.js';
import { observed } from './observed.js';
import { overridesOf } from './overrides.js';
import { RepeatedReviews } from './repeats.js';
import { decodeReview, encodeReview, type Review } from './review.js';

export interface AppDeps {
  handle: (review: Review, rulesOnly?: boolean) => Verdict | Promise<Verdict>;
  paths: Pick<SecretPaths, 'entryAt' | 'reportFailedCalls'>;
  trail: Pick<Trail, 'verdict' | 'override'>;
  log: Logger;
  /** Resolves once the lines logged so far are written, and rejects if they cannot be. */
  flushed: () => Promise<void>;
  metrics: Metrics;
}

const NOTED: Verdict = { verdict: 'Passed', reason: 'Observed', message: 'it is only recorded' };

type Handle = (review: Review, entry: WebhookEntry) => Verdict | Promise<Verdict>;

function unauthorized(): HttpError {
  return new HttpError(401, 'only the API server may post reviews');
}

/**
 * Answers the API server, which calls each webhook entry on a secret path. The entry's route says how: `validate` gives
 * verdicts, and `rules` those of rules and pauses alone. `observe` only records removals that must not wait, and
 * `overrides` the writes that change what is let through.
 */
export function admissionApp(deps: AppDeps): Express {
  const [removals, overrides] = [new RepeatedReviews(), new RepeatedReviews()];
  const audited =
    (handle: Handle): Handle =>
    async (review, entry) => {
      const { removal } = review;
      const [began, isRepeat] = [performance.now(), removals.isRepeat(removal)];
      const deciding = handle(review, entry);
      const verdict = await deciding;
      deps.trail.verdict(removal, verdict, (performance.now() - began) / 1000, isRepeat);
      // A denial is reviewed again once at most, and one from the cache leaves the object no time to change.
      if (verdict.verdict !== 'Denied' || (!isRepeat && deciding !== verdict)) removals.expect(removal);
      return verdict;
    };

  const noteOverrides = ({ removal }: Review): Verdict => {
    const isRepeat = overrides.isRepeat(removal);
    for (const override of overridesOf(removal)) deps.trail.override(override, isRepeat);
    overrides.expect(removal);
    return NOTED;
  };

  const routes: Record<WebhookEntry['route'], Handle> = {
    validate: audited((review) => deps.handle(review)),
    rules: audited((review) => deps.handle(review, true)),
    observe: audited((review, { users }) => observed(review, users)),
    overrides: noteOverrides,
  };

  const reader = new ReviewReader();
  const answer: RequestHandler = async (request, response) => {
    // Before the body is read, so that a stranger's review takes up none of the limits.
    const entry = await deps.paths.entryAt(request.path);
    if (!entry) throw unauthorized();
    response.on('close', () => {
      if (!response.writableEnded) deps.paths.reportFailedCalls();
    });
    await reader.read(request, response, async (body) => {
      const review = decodeReview(body);
      if (typeof review === 'string') throw new HttpError(400, review);
      if (!covers(entry, review.removal)) throw unauthorized();
      const verdict = await routes[entry.route](review, entry);
      // A verdict must not take effect before its audit line is written.
      await deps.flushed().catch(() => {
        throw new HttpError(503, 'the audit log cannot be written');
      });
      response.setHeader('Content-Type', 'application/json').end(JSON.stringify(encodeReview(review, verdict)));
    });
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

  return express().disable('x-powered-by').use(answer).use(sendError);
}
