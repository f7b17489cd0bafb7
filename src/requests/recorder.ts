import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { type Drain, type DrainStatus, isActive, newDrain, type Target } from '../api/drain.js';
import { API_VERSION } from '../api/names.js';
import { type Demand, type DeniedRequest, type LastRequest, MAX_REQUESTS } from '../api/request.js';
import { compareText, messageOf, plain } from '../api/text.js';
import { instant, timestamp } from '../api/time.js';
import type { Requester } from '../audit/trail.js';
import { hasStatus, type KubeClient, retryConflicts } from '../kube/client.js';
import type { Informer } from '../kube/informer.js';
import { DRAINS } from '../kube/resources.js';

const FLUSH_EVERY_MS = 2000;
/** A scale-down of many victims is written less often, so that it costs ten writes a second at most. */
const FLUSH_MS_PER_DRAIN = 100;
export const CONCURRENT_WRITES = 8;

type Denials = Omit<DeniedRequest, 'firstTime' | 'lastTime'> & { first: number; last: number };

interface Tally {
  demand: Demand;
  time: number;
  denials: Map<string, Denials>;
}

/** Whether the Drain's latest request already says all that this demand does. */
export function covers(last: LastRequest | undefined, demand: Demand): last is LastRequest {
  if (!last || last.withdrawn || last.podUid !== demand.podUid) return false;
  return Object.entries(demand).every(
    ([key, value]) => value === undefined || isDeepStrictEqual(last[key as keyof Demand], value),
  );
}

/** A Node's request must not erase what its Machine's or its scale-down's request has said. */
function merged(drain: Drain, demand: Demand): Demand {
  const last = drain.status?.lastRequest;
  if (!last || (demand.uid ?? last.uid) !== last.uid) return demand;
  const { uid, machine, group, timeout, skipVolumes } = last;
  const scaleDown = isActive(drain) ? last.scaleDown : undefined;
  const kept = demand.machine ? { uid, scaleDown } : { uid, scaleDown, machine, group, timeout, skipVolumes };
  return { ...demand, ...kept, uid: demand.uid ?? uid, scaleDown: demand.scaleDown ?? scaleDown };
}

function tallied(status: DrainStatus, { demand, time, denials }: Tally): DrainStatus {
  const requests = new Map(status.requests?.map((each) => [`${each.operation} ${each.kind} ${each.user}`, each]));
  for (const [key, { first, last, ...denial }] of denials) {
    const before = requests.get(key);
    requests.set(key, {
      ...denial,
      count: denial.count + (before?.count ?? 0),
      firstTime: before?.firstTime ?? timestamp(first),
      lastTime: timestamp(Math.max(last, instant(before?.lastTime))),
    });
  }
  const last = status.lastRequest;
  const renewed = covers(last, demand) && time > instant(last.time);
  const waiting = instant(last?.waitUntil) > time ? {} : { waitUntil: undefined, empty: undefined };
  return {
    ...status,
    requests: [...requests.values()].sort((a, b) => compareText(b.lastTime, a.lastTime)).slice(0, MAX_REQUESTS),
    lastRequest: renewed ? { ...last, ...waiting, serial: last.serial + 1, time: timestamp(time) } : last,
  };
}

/** All that the gate ever writes: Drains, and the requests on them. */
export class Requests {
  private tallies = new Map<string, Tally>();
  private readonly writing = new Map<string, Promise<unknown>>();
  private nextFlushAt = 0;
  private cancelFlush?: () => void;

  constructor(
    private readonly client: KubeClient,
    private readonly drains: Informer<Drain>,
    private readonly log: Logger,
  ) {}

  /** Creates the victim's Drain if need be, and records at once what is asked of it. Returns the request's serial. */
  async ask(
    name: string,
    target: Target,
    demand: Demand,
    timing: Pick<LastRequest, 'time' | 'waitUntil' | 'empty'>,
  ): Promise<number> {
    // The count of this request can wait, and would compete with the start of the drain.
    this.nextFlushAt = Math.max(this.nextFlushAt, this.client.clock.now() + FLUSH_EVERY_MS);
    const create = (): Promise<Drain> => this.client.create(DRAINS, newDrain({ target, origin: 'Denial' }));
    const status = await this.update(name, create, (drain) => {
      const { phase, lastRequest: last } = drain.status ?? {};
      const underWay = isActive(drain) && phase !== 'Drained' && !timing.empty;
      if (covers(last, demand) && (underWay || instant(last.time) >= instant(timing.time)) && phase !== 'Drained')
        return undefined;
      const lastRequest = { ...merged(drain, demand), ...timing, serial: (last?.serial ?? 0) + 1 };
      return { ...drain.status, lastRequest };
    });
    return status?.lastRequest?.serial ?? 0;
  }

  /** Tells a Drain that the scale-down no longer wants its victim. Returns the request's serial. */
  async withdraw(name: string): Promise<number> {
    const status = await this.update(name, undefined, ({ status }) => {
      const last = status?.lastRequest;
      if (!last?.scaleDown) return undefined;
      const lastRequest = { ...last, scaleDown: undefined, empty: undefined, withdrawn: true, serial: last.serial + 1 };
      return { ...status, lastRequest };
    });
    return status?.lastRequest?.serial ?? 0;
  }

  /** Counts a denial. Counts reach the Drains in batches; the log has every one at once. */
  denied(
    victims: readonly { name: string; demand: Demand }[],
    { user, operation, kind }: Requester,
    time: number,
  ): void {
    const who = plain(user, 256);
    const key = `${operation} ${kind} ${who}`;
    for (const { name, demand } of victims) {
      const denials = this.tallies.get(name)?.denials ?? new Map<string, Denials>();
      const before = denials.get(key);
      if (before) Object.assign(before, { count: before.count + 1, last: time });
      else if (denials.size < MAX_REQUESTS)
        denials.set(key, { user: who, operation, kind, count: 1, first: time, last: time });
      this.tallies.set(name, { demand, time, denials });
    }
    this.schedule();
  }

  async flush(): Promise<void> {
    const batch = this.tallies;
    this.tallies = new Map();
    this.cancelFlush?.();
    this.cancelFlush = undefined;
    this.nextFlushAt = this.client.clock.now() + Math.max(FLUSH_EVERY_MS, batch.size * FLUSH_MS_PER_DRAIN);
    await pLimit(CONCURRENT_WRITES).map(batch, async ([name, tally]) => {
      try {
        await this.update(name, undefined, ({ status = {} }) => tallied(status, tally));
      } catch (error) {
        if (!this.client.signal.aborted) this.log.warn({ drain: name }, `denials not recorded: ${messageOf(error)}`);
      }
    });
  }

  private schedule(): void {
    const { clock } = this.client;
    this.cancelFlush ??= clock.after(this.nextFlushAt - clock.now(), () => void this.flush());
  }

  /** One guarded write at a time for each Drain, so that this replica does not conflict with itself. */
  private update(
    name: string,
    create: (() => Promise<Drain>) | undefined,
    change: (drain: Drain) => DrainStatus | undefined,
  ): Promise<DrainStatus | undefined> {
    let tries = 0;
    const write = async (): Promise<DrainStatus | undefined> => {
      const known = tries++ === 0 ? this.drains.get(name) : await this.client.get(DRAINS, { name });
      const drain = known ?? (await create?.());
      const status = drain && change(drain);
      if (!drain || !status) return drain?.status;
      try {
        const body = { ...drain, apiVersion: API_VERSION, kind: 'Drain', status };
        return this.drains.upsert(await this.client.replace(DRAINS, body, 'status')).status;
      } catch (error) {
        if (hasStatus(error, 404) && tries === 1) return write();
        throw error;
      }
    };
    const result = (this.writing.get(name) ?? Promise.resolve()).then(() => retryConflicts(write));
    const leave = (): void => void (this.writing.get(name) === turn && this.writing.delete(name));
    const turn: Promise<void> = result.then(leave, leave);
    this.writing.set(name, turn);
    return result;
  }
}
