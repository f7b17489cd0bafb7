// A Node takes its bypass with it. A StatefulSet outlives the removal, and would stay unguarded for good.
import { partition } from 'es-toolkit';
import { z } from 'zod';
import { BYPASS_ANNOTATION } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { guardOf } from '../api/settings.js';
import { instant } from '../api/time.js';
import { Notifier } from '../kube/clock.js';
import { keepCurrent } from '../kube/keep-current.js';
import { STATEFUL_SETS } from '../kube/resources.js';
import type { ControllerDeps } from './deps.js';

const BYPASS_LASTS_MS = 60 * 60_000;
const LIST_EVERY_MS = 60_000;

type Deps = Pick<ControllerDeps, 'client' | 'policy' | 'policies' | 'events' | 'log'>;

const bypassOwner = z.object({
  time: z.string(),
  fieldsV1: z.object({
    'f:metadata': z.object({ 'f:annotations': z.object({ [`f:${BYPASS_ANNOTATION}`]: z.object({}) }) }),
  }),
});

/** When the field manager that set the bypass last changed the object. The bypass is at least that old. */
function lastWriteOfOwner({ metadata }: KubeObject): number {
  const owners = ((metadata.managedFields ?? []) as unknown[]).flatMap(
    (entry) => bypassOwner.safeParse(entry).data ?? [],
  );
  return Math.min(...owners.map(({ time }) => instant(time)));
}

export class BypassExpiry {
  /** By UID and reason. It keeps a field manager that goes on writing from prolonging its bypass. */
  private setTimes = new Map<string, number>();

  constructor(private readonly deps: Deps) {}

  /** Takes each bypass off a guarded StatefulSet an hour after it was set, until the client's signal aborts. */
  async run(): Promise<void> {
    const { client, policies } = this.deps;
    const changed = new Notifier(client.clock);
    policies.subscribe(changed.notify, client.signal);
    await keepCurrent(this.deps, 'take off the bypasses that have expired', changed, () => this.sweep());
  }

  /** Returns when the next one is due. */
  async sweep(): Promise<number> {
    const { clock } = this.deps.client;
    const sets = await this.bypassedSets();
    const now = clock.now();
    const bypasses = sets.map((set) => {
      const key = `${set.metadata.uid} ${set.metadata.annotations?.[BYPASS_ANNOTATION]}`;
      return { set, key, setAt: Math.min(this.setTimes.get(key) ?? now, lastWriteOfOwner(set)) };
    });
    this.setTimes = new Map(bypasses.map(({ key, setAt }) => [key, setAt]));
    const [expired, running] = partition(bypasses, ({ setAt }) => now >= setAt + BYPASS_LASTS_MS);
    // A set whose write is refused must not keep the bypass on the others.
    const writes = await Promise.allSettled(expired.map(({ set, key }) => this.takeOff(set, key)));
    const refused = writes.find((write) => write.status === 'rejected');
    if (refused) throw refused.reason;
    return Math.min(LIST_EVERY_MS, ...running.map(({ setAt }) => setAt + BYPASS_LASTS_MS - now));
  }

  private async bypassedSets(): Promise<KubeObject[]> {
    const policy = this.deps.policy();
    const sets: KubeObject[] = [];
    for (const namespace of new Set(policy.statefulSets.map((entry) => entry.namespace)))
      sets.push(...(await this.deps.client.list(STATEFUL_SETS, { namespace }, ({ metadata }) => ({ metadata }))).items);
    return sets.filter((set) => set.metadata.annotations?.[BYPASS_ANNOTATION] !== undefined && guardOf(policy, set));
  }

  private async takeOff(set: KubeObject, key: string): Promise<void> {
    const { client, events, log } = this.deps;
    const { namespace, name, uid } = set.metadata;
    await client.patch(STATEFUL_SETS, set, { metadata: { annotations: { [BYPASS_ANNOTATION]: null } } });
    this.setTimes.delete(key);
    const message = `${BYPASS_ANNOTATION} was set an hour ago, and has been taken off`;
    log.info({ kind: 'StatefulSet', namespace, name }, message);
    events.emit(
      client,
      { apiVersion: 'apps/v1', kind: 'StatefulSet', namespace, name, uid },
      'Normal',
      'BypassExpired',
      message,
    );
  }
}
