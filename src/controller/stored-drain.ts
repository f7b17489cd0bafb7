import { isDeepStrictEqual } from 'node:util';
import { describeSubject } from '../api/blocker.js';
import type { Drain, DrainStatus } from '../api/drain.js';
import { API_VERSION, UNDO_FINALIZER } from '../api/names.js';
import { firstFew } from '../api/text.js';
import type { Warning } from '../api/warning.js';
import { DRAINS } from '../kube/resources.js';
import type { ControllerDeps } from './deps.js';
import { withConditions } from './status.js';

/** Every eviction adds to `removedPods`. While the drain runs, they wait for the next report of its progress. */
function isWorthWriting(next: DrainStatus, before: DrainStatus): boolean {
  const ignored = next.phase === 'Draining' ? { removedPods: undefined, moreRemovedPods: undefined } : {};
  return !isDeepStrictEqual({ ...next, ...ignored }, { ...before, ...ignored });
}

/** One Drain as it is stored. Every write is guarded by that version, and fails with 409 if it has changed. */
export class StoredDrain {
  constructor(
    public drain: Drain,
    private readonly deps: ControllerDeps,
  ) {}

  /** Writes only if the status differs. */
  async save(status: DrainStatus): Promise<void> {
    const { client, drains } = this.deps;
    const before = this.drain.status ?? {};
    const dated = withConditions({ ...this.drain, status }, client.clock.now());
    const next = JSON.parse(JSON.stringify(dated)) as DrainStatus;
    if (!isWorthWriting(next, before)) return;
    const body = { ...this.drain, apiVersion: API_VERSION, kind: 'Drain', status: next };
    this.drain = drains.upsert(await client.replace(DRAINS, body, 'status'));
    if (next.phase !== before.phase || next.attempt !== before.attempt) this.announce(next, before);
    if ((next.warnings?.length ?? 0) > (before.warnings?.length ?? 0)) this.announceWarnings(next.warnings ?? []);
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

  private announceWarnings(warnings: readonly Warning[]): void {
    const { name, uid } = this.drain.metadata;
    for (const reason of new Set(warnings.map((warning) => warning.reason))) {
      const alike = warnings.filter((warning) => warning.reason === reason);
      const message = `Evicting ${firstFew(alike.map(describeSubject))}. ${alike[0]?.message}`;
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
