import pLimit from 'p-limit';
import type { Logger } from 'pino';
import type { Drain } from '../api/drain.js';
import { drainName } from '../api/names.js';
import { contentOf, nodeTargetOf, type Reservation } from '../api/reservation.js';
import { messageOf } from '../api/text.js';
import type { Drainers } from '../drainers/drainer.js';
import { CONCURRENT_READS, hasStatus, type KubeClient } from '../kube/client.js';
import { Notifier, pause } from '../kube/clock.js';
import type { DrainPauses } from '../kube/drain-pauses.js';
import type { Informer } from '../kube/informer.js';
import type { PolicySource } from '../kube/policy-source.js';
import { isBeingRemoved, type Machines } from '../providers/machines.js';
import type { LocalDataCheck } from './local-data-check.js';
import { hasDrainUnderWay, isUnderWay, nextReservation } from './reservation-end.js';
import { AutoscalerMarks } from './autoscaler-marks.js';
import type { ReservationStore } from './store.js';

/** Nodes and the time change what is due, and neither is announced here. */
const LOOK_EVERY_MS = 2000;
const WHILE_EMPTY_MS = 60_000;
/** Changes that come together lead to one write. */
const SHORTEST_INTERVAL_MS = 200;

export interface UpkeepDeps {
  client: KubeClient;
  drains: Informer<Drain>;
  drainers: Drainers;
  drainPauses: DrainPauses;
  localData: LocalDataCheck;
  machines: Machines;
  policy: PolicySource;
  reservations: ReservationStore;
  log: Logger;
}

/** Ends reservations, and keeps the autoscaler's marks in step with its refusals. */
export class ReservationUpkeep {
  private readonly notifier: Notifier;
  private readonly marks: AutoscalerMarks;
  /** By UID and time of reservation. */
  private seen = new Map<string, { hadDrain: boolean; busyAt: number }>();

  constructor(private readonly deps: UpkeepDeps) {
    this.notifier = new Notifier(deps.client.clock);
    this.marks = new AutoscalerMarks(deps);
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
          autoscalerRefusals: await this.marks.update({ ...before, reservations: kept }),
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
