import pLimit from 'p-limit';
import { drainName } from '../api/names.js';
import { contentOf, nodeTargetOf, type Reservation } from '../api/reservation.js';
import { messageOf } from '../api/text.js';
import { CONCURRENT_READS, hasStatus } from '../kube/client.js';
import { Notifier, pause } from '../kube/clock.js';
import { isBeingRemoved } from '../providers/machines.js';
import type { ControllerDeps } from './deps.js';
import { hasDrainUnderWay, isUnderWay, nextReservation } from './reservations.js';
import { ScaleDownBans } from './scale-down-bans.js';

/** Nodes and the time change what is due, and neither is announced here. */
const LOOK_EVERY_MS = 2000;
const WHILE_EMPTY_MS = 60_000;
/** Changes that come together lead to one write. */
const SHORTEST_INTERVAL_MS = 200;

/** Ends reservations, and keeps the autoscaler's bans in step with its refusals. */
export class ReservationUpkeep {
  private readonly notifier: Notifier;
  private readonly bans: ScaleDownBans;
  /** By UID and time of reservation. */
  private seen = new Map<string, { hadDrain: boolean; busyAt: number }>();

  constructor(private readonly deps: ControllerDeps) {
    this.notifier = new Notifier(deps.client.clock);
    this.bans = new ScaleDownBans(deps);
  }

  /** Runs until the client's signal aborts. */
  async run(): Promise<void> {
    const { client, reservations, drains, log } = this.deps;
    const { clock, signal } = client;
    const unsubscribes = [
      reservations.informer.subscribe(this.notifier.notify),
      drains.subscribe(() => this.seen.size > 0 && this.notifier.notify()),
    ];
    while (!signal.aborted) {
      const stored = reservations.cached();
      const before = contentOf(stored);
      try {
        const kept = await this.stillReserved(before.reservations);
        await reservations.write(stored, {
          reservations: kept,
          autoscalerRefusals: await this.bans.update({ ...before, reservations: kept }),
        });
      } catch (error) {
        if (!hasStatus(error, 409) && !signal.aborted)
          log.warn(`the reservations could not be kept up: ${messageOf(error)}`);
      }
      const isEmpty = before.reservations.length + before.autoscalerRefusals.length === 0;
      await pause(clock, isEmpty ? 0 : SHORTEST_INTERVAL_MS + before.reservations.length, signal);
      await this.notifier.wait(isEmpty ? WHILE_EMPTY_MS : LOOK_EVERY_MS, signal);
    }
    for (const unsubscribe of unsubscribes) unsubscribe();
  }

  private async stillReserved(all: readonly Reservation[]): Promise<Reservation[]> {
    const { client, drains, drainers, machines, policy } = this.deps;
    const seenBefore = this.seen;
    this.seen = new Map();
    const next = await pLimit(CONCURRENT_READS).map(all, async (reservation) => {
      const { uid, time, goneTime, machine } = reservation;
      const target = nodeTargetOf(reservation);
      const finding = goneTime ? Promise.resolve(undefined) : drainers.Node.nodes.find(target, uid);
      const node = await finding.then(
        (found) => found ?? ('Gone' as const),
        () => 'Unknown' as const,
      );
      const drain = drains.get(drainName(target));
      const needsMachine = node !== 'Gone' && !hasDrainUnderWay(drain);
      const machineIsLeaving = needsMachine && (await machines.get(machine).then(isBeingRemoved, () => true));

      const now = client.clock.monotonic();
      const seen = seenBefore.get(`${uid} ${time}`) ?? { hadDrain: false, busyAt: now };
      seen.hadDrain ||= hasDrainUnderWay(drain);
      if (isUnderWay({ node, drain, machineIsLeaving })) seen.busyAt = now;
      if (!goneTime) this.seen.set(`${uid} ${time}`, seen);
      const facts = { node, drain, machineIsLeaving, hadDrain: seen.hadDrain, idleMs: now - seen.busyAt };
      return nextReservation(reservation, facts, policy(), client.clock.now());
    });
    return next.filter((each) => each !== undefined);
  }
}
