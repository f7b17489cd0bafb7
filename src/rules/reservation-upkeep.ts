import pLimit from 'p-limit';
import { drainName } from '../api/names.js';
import { isTerminating } from '../api/object.js';
import { contentOf, nodeTargetOf, type Reservation } from '../api/reservation.js';
import { isHeldByRoll } from '../api/roll.js';
import { CONCURRENT_READS } from '../kube/client.js';
import { Notifier, pause } from '../kube/clock.js';
import { keepCurrent } from '../kube/keep-current.js';
import { hasAutoscalerTaint } from '../providers/autoscalers.js';
import { isBeingRemoved, type Machines } from '../providers/machines.js';
import { afterRemoval, withPastMerged } from './past-removals.js';
import { AutoscalerMarks } from './autoscaler-marks.js';
import type { RuleDeps } from './deps.js';
import { beforeRemoval, hasDrainUnderWay } from './reservation-end.js';

/** Nodes and the time change what is due, and neither is announced here. */
const LOOK_EVERY_MS = 2000;
const WHILE_EMPTY_MS = 60_000;

const PAUSE_MS_PER_DRAIN = 0.2;

export type UpkeepDeps = RuleDeps & { machines: Machines };

/** Ends reservations, and keeps the autoscaler's marks in step with its refusals. */
export class ReservationUpkeep {
  /** By UID and time of reservation. `busyAt` is on the monotonic clock. */
  private seen = new Map<string, { hadDrain: boolean; busyAt: number }>();

  constructor(private readonly deps: UpkeepDeps) {}

  /** Runs until the client's signal aborts. */
  async run(): Promise<void> {
    const { client, reservations: store, drains } = this.deps;
    const changed = new Notifier(client.clock);
    const marks = new AutoscalerMarks(this.deps);
    store.informer.subscribe(changed.notify, client.signal);
    drains.subscribe((drain) => (this.seen.size > 0 || drain?.spec.roll) && changed.notify(), client.signal);
    await keepCurrent(this.deps, 'update the reservations', changed, async () => {
      const stored = store.cached();
      const before = contentOf(stored);
      const reservations = withPastMerged(await this.stillReserved(before.reservations));
      const autoscalerRefusals = await marks.update({ ...before, reservations });
      await store.write(stored, { reservations, autoscalerRefusals });
      // A large set is costly to go through and to write, so more changes are left to come together.
      const [entries, allDrains] = [reservations.length + autoscalerRefusals.length, drains.values()];
      const isEmpty = entries === 0 && !allDrains.some(isHeldByRoll);
      await pause(client.clock, entries + allDrains.length * PAUSE_MS_PER_DRAIN, client.signal);
      return isEmpty ? WHILE_EMPTY_MS : LOOK_EVERY_MS;
    });
  }

  private async stillReserved(all: readonly Reservation[]): Promise<Reservation[]> {
    const { client, drains, drainers, machines, policy } = this.deps;
    const seenBefore = this.seen;
    this.seen = new Map();
    const next = await pLimit(CONCURRENT_READS).map(all, async (reservation) => {
      const { uid, time, goneTime, machine } = reservation;
      const target = nodeTargetOf(reservation);
      const node = goneTime ? undefined : await drainers.Node.nodes.find(target, uid).catch(() => 'Unknown' as const);
      if (!node) return afterRemoval(reservation, policy(), client.clock.now());

      const drain = drains.get(drainName(target));
      const isLeaving = node !== 'Unknown' && (isTerminating(node) || hasAutoscalerTaint(node));
      const isUnderWay =
        isLeaving || hasDrainUnderWay(drain) || (await machines.get(machine).then(isBeingRemoved, () => true));
      const now = client.clock.monotonic();
      const seen = seenBefore.get(`${uid} ${time}`) ?? { hadDrain: false, busyAt: now };
      seen.hadDrain ||= hasDrainUnderWay(drain);
      if (isUnderWay) seen.busyAt = now;
      this.seen.set(`${uid} ${time}`, seen);
      const progress = { hadDrain: seen.hadDrain, idleMs: isUnderWay ? undefined : now - seen.busyAt };
      return beforeRemoval(reservation, drain, progress, client.clock.now());
    });
    return next.filter((each) => each !== undefined);
  }
}
