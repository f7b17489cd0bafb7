import { isDeepStrictEqual } from 'node:util';
import { describeSubject } from '../api/blocker.js';
import type { Drain, DrainStatus } from '../api/drain.js';
import { API_VERSION, UNDO_FINALIZER } from '../api/names.js';
import { withNotice } from '../api/not-ready.js';
import { firstFew } from '../api/text.js';
import { hasStatus } from '../kube/client.js';
import { DRAINS } from '../kube/resources.js';
import type { ControllerDeps } from './deps.js';
import { withConditions } from './status.js';

/** Every eviction adds to `removedPods`. While the drain runs, they wait for the next report of its progress. */
function isWorthWriting(next: DrainStatus, before: DrainStatus): boolean {
  const ignored = next.phase === 'Draining' ? { removedPods: undefined, moreRemovedPods: undefined } : {};
  return !isDeepStrictEqual({ ...next, ...ignored }, { ...before, ...ignored });
}

/** The gate counts denials on the Drain at any moment. No decision reads those counts. */
function hasOnlyNewCounts(newer: Drain | undefined, older: Drain): newer is Drain {
  const decisive = ({ metadata, spec, status }: Drain): object => ({
    metadata: { ...metadata, resourceVersion: undefined, managedFields: undefined },
    spec,
    status: { ...status, requests: undefined },
  });
  if (!newer || isDeepStrictEqual(newer.status?.requests, older.status?.requests)) return false;
  return isDeepStrictEqual(decisive(newer), decisive(older));
}

/**
 * One Drain as it is stored. Every write is guarded by that version, and fails with 409 if it has changed, unless it is
 * Draining and only its counts of denials are new.
 */
export class StoredDrain {
  constructor(
    public drain: Drain,
    private readonly deps: ControllerDeps,
  ) {}

  /** Writes only if the status differs. */
  async save(status: DrainStatus): Promise<void> {
    const before = this.drain.status ?? {};
    const draft = { ...this.drain, status: { ...status, requests: before.requests } };
    const dated = withConditions(draft, this.deps.client.clock.now());
    const next = JSON.parse(JSON.stringify(dated)) as DrainStatus;
    if (!isWorthWriting(next, before)) return;
    this.drain = this.deps.drains.upsert(await this.write(next));
    if (next.phase !== before.phase || next.attempt !== before.attempt) this.announce(next, before);
    if ((next.warnings?.length ?? 0) > (before.warnings?.length ?? 0)) this.announceWarnings(next);
  }

  async setFinalizer(present: boolean): Promise<void> {
    const { finalizers = [] } = this.drain.metadata;
    if (finalizers.includes(UNDO_FINALIZER) === present) return;
    const others = finalizers.filter((finalizer) => finalizer !== UNDO_FINALIZER);
    const metadata = { finalizers: present ? [...others, UNDO_FINALIZER] : others };
    const patched = await this.deps.client.patch(DRAINS, this.drain, { metadata });
    // The reply to the last removal describes an object that no longer exists.
    if (present) this.drain = this.deps.drains.upsert(patched);
  }

  private async write(status: DrainStatus): Promise<Drain> {
    const { client, drains } = this.deps;
    const writeOver = (base: Drain): Promise<Drain> => {
      const body = { ...base, apiVersion: API_VERSION, kind: 'Drain' };
      return client.replace(DRAINS, { ...body, status: { ...status, requests: base.status?.requests } }, 'status');
    };
    // A write that starts a drain must keep to its version: on seeing a newer one, the queue gives the place away.
    if (this.drain.status?.phase !== 'Draining') return writeOver(this.drain);
    const cached = drains.get(this.drain.metadata.name);
    try {
      return await writeOver(hasOnlyNewCounts(cached, this.drain) ? cached : this.drain);
    } catch (error) {
      const live = hasStatus(error, 409) ? await client.get(DRAINS, this.drain.metadata) : undefined;
      if (!hasOnlyNewCounts(live, this.drain)) throw error;
      return writeOver(live);
    }
  }

  private announceWarnings({ warnings = [], nodeNotReady }: DrainStatus): void {
    const { name, uid } = this.drain.metadata;
    for (const reason of new Set(warnings.map((warning) => warning.reason))) {
      const alike = warnings.filter((warning) => warning.reason === reason);
      const message = withNotice(
        `Evicting ${firstFew(alike.map(describeSubject))}. ${alike[0]?.message}`,
        nodeNotReady,
      );
      this.deps.events.emit({ apiVersion: API_VERSION, kind: 'Drain', name, uid }, 'Warning', reason, message);
    }
  }

  private announce(
    { phase = 'Queued', outcome, reason, attempt, message = '' }: DrainStatus,
    before: DrainStatus,
  ): void {
    const { log, events, metrics } = this.deps;
    const { name, uid } = this.drain.metadata;
    log.info({ drain: name, phase, outcome, reason, attempt }, message);
    if (phase !== 'Queued' && phase !== 'Draining') metrics.finished.inc({ phase, outcome: outcome ?? '' });
    // A node that was empty has had no drain to tell of, and an autoscaler removes those by the hundred.
    if (!before.phase && outcome === 'Complete') return;
    const type = phase === 'Failed' || outcome === 'TimedOut' || outcome === 'Forced' ? 'Warning' : 'Normal';
    events.emit({ apiVersion: API_VERSION, kind: 'Drain', name, uid }, type, phase, message);
  }
}
