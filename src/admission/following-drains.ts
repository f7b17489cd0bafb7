import pLimit from 'p-limit';
import type { Logger } from 'pino';
import type { Drain } from '../api/drain.js';
import type { Policy } from '../api/policy.js';
import { messageOf } from '../api/text.js';
import type { KubeClient } from '../kube/client.js';
import type { Informer } from '../kube/informer.js';
import { RecentReads } from '../kube/recent-reads.js';
import { type Arrival, isNews } from '../requests/record.js';
import { CONCURRENT_WRITES, type RequestRecorder } from '../requests/recorder.js';
import { type Victims, victimsOf } from './victims.js';

/** The garbage collector asks for every Machine of a set, and one of those requests is enough to start the others. */
const ONCE_EVERY_MS = 10_000;

export interface FollowingDrainsDeps {
  client: KubeClient;
  drains: Informer<Drain>;
  recorder: RequestRecorder;
  log: Logger;
}

/** Asks for the drains that later requests are sure to need. No verdict waits for this. */
export class FollowingDrains {
  private readonly recent: RecentReads<void>;

  constructor(private readonly deps: FollowingDrainsDeps) {
    this.recent = new RecentReads(deps.client.clock, ONCE_EVERY_MS);
  }

  /** `reserve` resolves to a refusal if a rule or a pause holds those victims. */
  request(
    { following, enforced }: Victims,
    policy: Policy,
    arrival: Arrival,
    reserve: (victims: Victims) => Promise<unknown>,
  ): void {
    const { drains, recorder, log } = this.deps;
    const machineSet = enforced[0]?.victim.request.cause?.machineSet;
    if (!following || !machineSet) return;
    void this.recent.get(machineSet, false, async () => {
      try {
        const states = victimsOf({ type: 'victims', victims: await following() }, policy, drains).enforced;
        await pLimit(CONCURRENT_WRITES).map(states, async (state) => {
          const { victim } = state;
          if (victim.refusal || (await reserve({ type: 'victims', enforced: [state], audited: [] }))) return;
          await recorder.record(victim, arrival, false, (drain) => isNews(drain, victim.request));
        });
      } catch (error) {
        log.warn(`cannot start the other drains of a deleted MachineSet: ${messageOf(error)}`);
      }
    });
  }
}
