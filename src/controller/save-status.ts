// The one write of a Drain's status, and the log line and Events that follow it.
import { isDeepStrictEqual } from 'node:util';
import { describeSubject } from '../api/blocker.js';
import type { Drain, DrainStatus } from '../api/drain.js';
import { API_VERSION } from '../api/names.js';
import { withNotice } from '../api/not-ready.js';
import { firstFew } from '../api/text.js';
import { DRAINS } from '../kube/resources.js';
import type { ControllerDeps } from './deps.js';
import { withConditions } from './status.js';

type Deps = Pick<ControllerDeps, 'client' | 'drains' | 'events' | 'log' | 'metrics'>;

/** Every eviction adds to `removedPods`. While the drain runs, they wait for the next report of its progress. */
function isWorthWriting(next: DrainStatus, before: DrainStatus): boolean {
  const ignored = next.phase === 'Draining' ? { removedPods: undefined, moreRemovedPods: undefined } : {};
  return !isDeepStrictEqual({ ...next, ...ignored }, { ...before, ...ignored });
}

function announce({ client, log, events, metrics }: Deps, { metadata, status = {} }: Drain, before: DrainStatus): void {
  const { phase = 'Queued', outcome, reason, attempt, message = '', warnings = [], nodeNotReady } = status;
  const involved = { apiVersion: API_VERSION, kind: 'Drain', name: metadata.name, uid: metadata.uid };
  if (status.phase !== before.phase || attempt !== before.attempt) {
    log.info({ drain: metadata.name, phase, outcome, reason, attempt }, message);
    if (phase !== 'Queued' && phase !== 'Draining') metrics.finished.inc({ phase, outcome: outcome ?? '' });
    const type = phase === 'Failed' || outcome === 'TimedOut' || outcome === 'Forced' ? 'Warning' : 'Normal';
    // A node that was empty has had no drain to tell of, and an autoscaler removes those by the hundred.
    if (before.phase || outcome !== 'Complete') events.emit(client, involved, type, phase, message);
  }
  if (warnings.length <= (before.warnings?.length ?? 0)) return;
  for (const harm of new Set(warnings.map((warning) => warning.reason))) {
    const alike = warnings.filter((warning) => warning.reason === harm);
    const text = `Evicting ${firstFew(alike.map(describeSubject))}. ${alike[0]?.message}`;
    events.emit(client, involved, 'Warning', harm, withNotice(text, nodeNotReady));
  }
}

/** Writes only if the status differs. Fails with 409 if the Drain has changed since it was read, as by a new request. */
export async function saveStatus(deps: Deps, drain: Drain, status: DrainStatus): Promise<Drain> {
  const { client, drains } = deps;
  const before = drain.status ?? {};
  const next = JSON.parse(JSON.stringify(withConditions({ ...drain, status }, client.clock.now()))) as DrainStatus;
  if (!isWorthWriting(next, before)) return drain;
  const saved = drains.upsert(await client.replace(DRAINS, { ...drain, status: next }, 'status'));
  announce(deps, saved, before);
  return saved;
}
