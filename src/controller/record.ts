import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Drain, DrainStatus } from '../api/drain.js';
import { API_VERSION, UNDO_FINALIZER } from '../api/names.js';
import type { Events } from '../audit/events.js';
import type { Metrics } from '../audit/metrics.js';
import type { Drainers } from '../drainers/drainer.js';
import type { KubeClient } from '../kube/client.js';
import type { Informer } from '../kube/informer.js';
import type { PolicySource } from '../kube/policy-source.js';
import { DRAINS } from '../kube/resources.js';
import { withConditions } from './status.js';

export interface CoordinatorDeps {
  /** Its signal aborts when this replica stops coordinating, which ends every write. */
  client: KubeClient;
  drains: Informer<Drain>;
  policy: PolicySource;
  drainers: Drainers;
  events: Events;
  metrics: Metrics;
  log: Logger;
}

/** One Drain as it is stored, and the status that it is to have. Every write is guarded by the stored version. */
export class DrainRecord {
  status: DrainStatus;

  constructor(
    private stored: Drain,
    private readonly deps: CoordinatorDeps,
  ) {
    this.status = stored.status ?? {};
  }

  get drain(): Drain {
    return { ...this.stored, status: this.status };
  }

  async save(status = this.status): Promise<void> {
    const { client, drains } = this.deps;
    const before = this.stored.status ?? {};
    this.status = status;
    const next = JSON.parse(JSON.stringify(withConditions(this.drain, client.clock.now()))) as DrainStatus;
    if (isDeepStrictEqual(next, before)) return;
    const body = { ...this.stored, apiVersion: API_VERSION, kind: 'Drain', status: next };
    this.stored = drains.upsert(await client.replace(DRAINS, body, 'status'));
    this.status = this.stored.status ?? {};
    if (next.phase !== before.phase || next.attempt !== before.attempt) this.announce();
  }

  async setFinalizer(present: boolean): Promise<void> {
    const { finalizers = [] } = this.stored.metadata;
    if (finalizers.includes(UNDO_FINALIZER) === present) return;
    const others = finalizers.filter((finalizer) => finalizer !== UNDO_FINALIZER);
    const metadata = { finalizers: present ? [...others, UNDO_FINALIZER] : others };
    const patched = await this.deps.client.patch(DRAINS, this.stored, { metadata });
    // The reply to the last removal describes an object that no longer exists.
    if (present) this.stored = this.deps.drains.upsert(patched);
  }

  private announce(): void {
    const { log, events, metrics } = this.deps;
    const { name, uid } = this.stored.metadata;
    const { phase = '', outcome, reason, attempt, message = '' } = this.status;
    log.info({ drain: name, phase, outcome, reason, attempt }, message);
    if (phase !== 'Queued' && phase !== 'Draining') metrics.finished.inc({ phase, outcome: outcome ?? '' });
    const worrying = phase === 'Failed' || outcome === 'TimedOut' || outcome === 'Forced';
    events.emit({ apiVersion: API_VERSION, kind: 'Drain', name, uid }, worrying ? 'Warning' : 'Normal', phase, message);
  }
}
