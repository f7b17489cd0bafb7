// A gate that is in Audit mode, switched off or not installed allows what is not drained, and what has local data.
// `delete` and `scale` do not: they have the coordinator drain it first, or stop.
import { stateOf } from '../../admission/victims.js';
import { BlockedError } from '../../api/blocker.js';
import { type Drain, isDrained } from '../../api/drain.js';
import { describeTarget, drainName } from '../../api/names.js';
import { withDefaults } from '../../api/settings.js';
import { firstFew, messageOf } from '../../api/text.js';
import { hasStatus, isTransient } from '../../kube/client.js';
import type { Informer } from '../../kube/informer.js';
import { isObserved, startDrain } from '../../requests/drain-commands.js';
import type { Victim } from '../../requests/removal.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { type Connection, notInstalled, readPolicy, rewordForCaller, unlessUnavailable } from './connection.js';
import { LocalDataReads } from './local-data.js';
import type { RemovalRequest } from './request-removal.js';
import { findVictims, type FoundVictims } from './victims.js';

const OR_WITHOUT = 'or pass --no-drain to remove it with whatever runs there';

function cannotTell(what: string): (error: unknown) => never {
  return (error) => {
    // The request is repeated through an outage of the API server.
    if (isTransient(error) && !(error instanceof BlockedError)) throw error;
    const cause = messageOf(rewordForCaller(error));
    throw new Stop(EXIT.error, `cannot tell whether what this removes ${what} (${cause}): fix that, ${OR_WITHOUT}`);
  };
}

/** The drains that a command starts itself for one request. */
export class OwnDrains {
  readonly started = new Set<string>();

  constructor(
    private readonly connection: Connection,
    private readonly drains: Informer<Drain>,
    private readonly request: RemovalRequest,
  ) {}

  /** For a command that has choices of its own. A drain that a denial began would go by the policy alone. */
  async startWithChoices(): Promise<void> {
    const found = await findVictims(this.connection, this.drains, this.request);
    for (const victim of await this.undrainedAmong(found)) await this.start(victim);
  }

  /** For a request that nothing has checked. Returns the Drains to wait for, or none if the request may be sent. */
  async startInPlaceOfGate(): Promise<string[]> {
    const found = await findVictims(this.connection, this.drains, this.request).catch(cannotTell('is drained'));
    const undrained = await this.undrainedAmong(found).catch(cannotTell('is drained'));
    const isWaiting = undrained.some(({ target }) => this.started.has(drainName(target)));
    if (!isWaiting) await this.stopForLocalData(found, undrained.length > 0);
    const which = firstFew(undrained.map(({ target }) => describeTarget(target)));
    if (hasStatus(this.drains.error, 404)) {
      if (!which) return [];
      throw new Stop(
        EXIT.blocked,
        `draingate is not installed, so it cannot drain ${which}: install it, ${OR_WITHOUT}`,
      );
    }
    // Only the gate pins the Machines of a scale-down, and drains its victims as one.
    if (undrained.length > 1 || undrained[0]?.unpinned) {
      const remedy = `set the policy's mode to Enforce with this gate on, ${OR_WITHOUT}`;
      throw new Stop(EXIT.blocked, `the gate does not enforce here, so nothing would drain ${which}: ${remedy}`);
    }
    if (which && !isWaiting)
      this.connection.terminal.note(`The gate does not enforce here, so this command drains ${which} first.`);
    // A Start makes the coordinator check the proof of a Drain that has already finished.
    for (const victim of found.victims) await this.start(victim);
    const isProved = (drain: Drain | undefined): boolean =>
      drain !== undefined && isObserved(drain) && isDrained(drain) && !drain.status?.error;
    return found.victims.map(({ target }) => drainName(target)).filter((name) => !isProved(this.drains.get(name)));
  }

  private async start({ target }: Victim): Promise<void> {
    if (this.started.has(drainName(target))) return;
    const { choices, reason } = this.request;
    this.drains.upsert(await startDrain(this.connection.client, target, { ...choices, reason }).catch(notInstalled));
    this.started.add(drainName(target));
  }

  private async undrainedAmong({ victims, reads }: FoundVictims): Promise<Victim[]> {
    const undrained: Victim[] = [];
    for (const victim of victims) {
      const isDone = hasStatus(this.drains.error, 404)
        ? await reads.drainers[victim.target.kind].isEmpty(victim.target, victim.object)
        : isDrained(stateOf(victim, this.drains).drain);
      if (!isDone || victim.unpinned) undrained.push(victim);
    }
    return undrained;
  }

  /** Unless the gate has plainly let something through, it may well have checked, and the caller needs no right to. */
  private async stopForLocalData({ victims, undrained, reads }: FoundVictims, isGateOpen: boolean): Promise<void> {
    const [all, localData] = [
      [...victims, ...undrained],
      new LocalDataReads((cluster) => reads.clusters.client(cluster)),
    ];
    // The policy can only excuse a volume, so it is read only once there is one.
    const finding = localData
      .refusal(all, withDefaults())
      .then(async (found) => found && localData.refusal(all, await readPolicy(this.connection.client)));
    const checking = isGateOpen ? finding : unlessUnavailable(this.connection, 'local data', finding);
    const refusal = await checking.catch(cannotTell('has local data'));
    if (refusal)
      throw new Stop(EXIT.blocked, `${refusal.message} The gate does not enforce here, so --no-drain works too.`);
  }
}
