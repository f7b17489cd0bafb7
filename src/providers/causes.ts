// Why a Machine's controller wants it deleted. Controllers say neither that nor when they change their minds: they only
// ask, ever more rarely, or stop asking. So the gate and the coordinator both read it from the cluster.
import { LRUCache } from 'lru-cache';
import { controllerOf, isTerminating, type OwnerReference } from '../api/object.js';
import type { CauseReason } from '../api/request.js';
import { addUntil, type Clock } from '../kube/clock.js';
import { surplusOf } from './deletion-order.js';
import type { MachineCache } from './machine-cache.js';
import type { OwnerCache } from './owner-cache.js';
import type { Machine, Owner } from './provider.js';
import { providerOf } from './registry.js';

const MAX_REMEMBERED_SETS = 10_000;

/** `ofSet` is false for a change to one of its Machines. */
type Listener = (machineSetUid: string, ofSet: boolean) => void;

interface SetState {
  /** On the monotonic clock. */
  changedAt: number;
  /** The UIDs of the Machines that it deletes, and the spec that they were worked out for. */
  surplus?: { spec: string; uids: Set<string> };
}

export function machineSetRefOf(machine: Machine): OwnerReference | undefined {
  const owner = controllerOf(machine);
  const { group } = providerOf(machine.apiVersion ?? '');
  return owner?.kind === 'MachineSet' && owner.apiVersion.startsWith(`${group}/`) ? owner : undefined;
}

/** All that a Machine contributes to its set's choice. */
function choiceInputs(machine: Machine | undefined): string | undefined {
  if (!machine) return undefined;
  const provider = providerOf(machine.apiVersion ?? '');
  const urgency = provider.urgency(machine, 'Random');
  return [isTerminating(machine), controllerOf(machine)?.uid, urgency, provider.failsHealthCheck(machine)].join();
}

export class Causes {
  private readonly states = new LRUCache<string, SetState>({ max: MAX_REMEMBERED_SETS });
  private readonly listeners = new Set<Listener>();

  constructor(
    private readonly clock: Clock,
    private readonly machines: MachineCache,
    private readonly sets: OwnerCache,
  ) {
    sets.subscribe(({ metadata }) => this.changed(metadata.uid, true));
    machines.subscribe((current, previous) => {
      if (choiceInputs(current) === choiceInputs(previous)) return;
      const owners = new Set([current, previous].map((machine) => machine && controllerOf(machine)?.uid));
      for (const uid of owners) if (uid) this.changed(uid, false);
    });
  }

  /** With `live`, the MachineSet is read anew. The set's other Machines always come from the cache. */
  async of(machine: Machine, live: boolean): Promise<CauseReason | undefined> {
    const { apiVersion = '', metadata } = machine;
    const ref = machineSetRefOf(machine);
    if (ref) {
      const set = await this.sets.get(
        apiVersion,
        { namespace: metadata.namespace, name: ref.name, uid: ref.uid },
        live,
      );
      if (set && !isTerminating(set)) {
        if ((await this.surplus(apiVersion, set)).has(metadata.uid)) return 'Surplus';
      } else if (!set?.metadata.finalizers?.includes('orphan')) {
        return 'OwnerDeleted';
      }
    }
    return providerOf(apiVersion).failsHealthCheck(machine) ? 'Remediation' : undefined;
  }

  /** How long ago this replica last saw a change that could alter which Machines the set deletes. */
  msSinceChange(machineSetUid: string): number {
    return this.clock.monotonic() - (this.states.get(machineSetUid)?.changedAt ?? -Infinity);
  }

  subscribe(listener: Listener, until: AbortSignal): void {
    addUntil(this.listeners, listener, until);
  }

  /** A Machine that is already terminating counts, since the caller's copy of it may be older than the cache's. */
  private async surplus(apiVersion: string, set: Owner): Promise<Set<string>> {
    const { uid } = set.metadata;
    const view = await this.machines.view(apiVersion);
    const spec = JSON.stringify([apiVersion, set.spec?.replicas, set.spec?.deletePolicy, set.spec?.deletion]);
    const state = this.states.get(uid) ?? { changedAt: -Infinity };
    if (state.surplus?.spec === spec) return state.surplus.uids;
    const machines = view.current(uid);
    const going = [...surplusOf(providerOf(apiVersion), set, machines), ...machines.filter(isTerminating)];
    const uids = new Set(going.map(({ metadata }) => metadata.uid));
    this.states.set(uid, { ...state, surplus: { spec, uids } });
    return uids;
  }

  private changed(uid: string, ofSet: boolean): void {
    this.states.set(uid, { changedAt: this.clock.monotonic() });
    for (const listener of this.listeners) listener(uid, ofSet);
  }
}
