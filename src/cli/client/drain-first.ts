// A gate that is in Audit mode, switched off or not installed allows what is not drained, and what has local data.
// `delete` and `scale` do not.
import { isDeepStrictEqual } from 'node:util';
import type { LimitFunction } from 'p-limit';
import { MAX_CAUSES } from '../../admission/review.js';
import { stateOf } from '../../admission/victims.js';
import { BlockedError } from '../../api/blocker.js';
import { type Drain, isDrained } from '../../api/drain.js';
import { describeTarget, drainName } from '../../api/names.js';
import type { Policy } from '../../api/policy.js';
import { withDefaults } from '../../api/settings.js';
import { firstFew, messageOf } from '../../api/text.js';
import { isCordoned } from '../../kube/nodes.js';
import { hasStatus, isTransient } from '../../kube/client.js';
import type { Informer } from '../../kube/informer.js';
import { INSTALLATION_NAME } from '../../kube/installation.js';
import type { Reply } from '../../kube/transport.js';
import type { Removal, Victim } from '../../requests/removal.js';
import type { Refusal } from '../../rules/why-refused.js';
import { routeOf } from '../../requests/routes.js';
import { createReads } from '../../server/compose.js';
import { KINDS, type Kind } from '../terminal/arguments.js';
import { commandEdges } from './command-edges.js';
import { type Connection, readPolicy, rewordForCaller, unlessUnavailable } from './connection.js';
import { drainsAwaited, isUndecided } from './denial.js';
import { type DrainChoices, startDrain } from './drain-commands.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { GivenReason } from './given-reason.js';
import { LocalDataReads } from './local-data.js';
import type { Found } from './locate.js';

/** What the requests of one command share. */
export interface Batch {
  /** So that each first dry run sees what the others have reserved. */
  oneAtATime?: LimitFunction;
  underWay: number;
  /** When the gate last answered any of them. */
  lastVerdictTime?: number;
  connectionLostTime?: number;
  maxOutageMs?: number;
}

export interface RemovalRequest {
  found: Found;
  /** Missing for a delete. */
  replicas?: number;
  /** False if what is undrained may go where the gate does not enforce. */
  drain: boolean;
  /** With these the command starts the drain itself, also where the gate enforces. */
  choices?: DrainChoices;
  reason?: string;
  batch?: Batch;
  /** Called at least once a second while the request waits for its drains. */
  whileWaiting?: () => void;
  /** Makes the request once, or a dry run of it. */
  send: (dryRun: boolean) => Promise<Reply>;
}

const OR_WITHOUT = 'or pass --no-drain to remove it with whatever runs there';

function cannotTell(what: string): (error: unknown) => never {
  return (error) => {
    // The request is repeated through an outage of the API server.
    if (isTransient(error) && !(error instanceof BlockedError)) throw error;
    const cause = messageOf(rewordForCaller(error));
    throw new Stop(EXIT.error, `cannot tell whether what this removes ${what} (${cause}): fix that, ${OR_WITHOUT}`);
  };
}

/** The request as the gate would see it. */
function removalOf({ id, resource, object }: Found, replicas: number | undefined): Removal {
  const [version = '', group = ''] = resource.apiVersion.split('/').reverse();
  const request = { ...id, group, version, resource: KINDS[id.kind as Kind].plural, uid: object.metadata.uid };
  const common = { ...request, user: '', groups: [], dryRun: true, oldObject: object };
  if (replicas === undefined) return { ...common, operation: 'DELETE' };
  return { ...common, operation: 'UPDATE', subresource: 'scale', object: { metadata: {}, spec: { replicas } } };
}

/**
 * Sends a request only after a dry run of it, each time, since the gate's mode can change while the command waits. If
 * the dry run passes, it finds out with the caller's credentials whether anything undrained would go.
 */
export class DrainFirst {
  /** The Drains that the command has itself started. */
  readonly started = new Set<string>();
  /** Whether the latest try made the request itself, and not only its dry run. */
  hasJustAsked = false;
  /** The Drains that the gate last asked for, if its denial had room for all. */
  private awaited: string[] = [];
  /** The Drains of all that the request removes, as far as the command has had to find out. */
  private victimDrains: string[] = [];
  /** All that the request removes, as last found. That includes Machines that need no drain. */
  private victims: Victim[] = [];
  private isFirst = true;
  private policy?: Policy;
  private reads?: ReturnType<typeof createReads>;
  private readonly reason: GivenReason;

  constructor(
    private readonly connection: Connection,
    private readonly drains: Informer<Drain>,
    private readonly request: RemovalRequest,
    /** Whether repeating a request that the gate has denied could do nothing but start a drain that has been stopped. */
    private readonly isRepeatNeedless: () => boolean,
  ) {
    this.reason = new GivenReason(connection, request.reason);
  }

  /** The API server's reply, or the Drains that the command has itself started in place of the request. */
  send(): Promise<Reply | string[]> {
    const { drain, choices, batch } = this.request;
    const oneAtATime = batch?.oneAtATime;
    this.hasJustAsked = false;
    if (!drain && !choices) return this.sendWithReason([]);
    const sending = this.isFirst && oneAtATime ? oneAtATime(() => this.sendAfterDryRun()) : this.sendAfterDryRun();
    this.isFirst = false;
    return sending;
  }

  private async sendAfterDryRun(): Promise<Reply | string[]> {
    const { drain, choices, send } = this.request;
    const dryRun = await send(true);
    if (dryRun.status < 300) {
      const isProved = this.awaited.length > 0 && this.awaited.every((name) => isDrained(this.drains.get(name)));
      const started = isProved || !drain ? [] : await this.startInPlaceOfGate();
      if (started.length > 0) return started;
    } else if (dryRun.status !== 403 || isUndecided(dryRun)) {
      return dryRun;
    } else if (this.isStillAwaited(dryRun) && this.isRepeatNeedless()) {
      return dryRun;
    } else if (choices && this.started.size === 0 && drainsAwaited(dryRun).length > 0) {
      // A drain that the denial began would go by the policy alone.
      for (const victim of await this.findUndrained()) await this.start(victim);
    }
    const reply = await this.sendWithReason(drainsAwaited(dryRun));
    this.awaited = drainsAwaited(reply).length < MAX_CAUSES ? drainsAwaited(reply) : [];
    return reply;
  }

  private isStillAwaited(denial: Reply): boolean {
    return this.awaited.length > 0 && isDeepStrictEqual(drainsAwaited(denial), this.awaited);
  }

  /** `expected` are the Drains that the request would start. For an empty node it is allowed in the same call. */
  private async sendWithReason(expected: string[]): Promise<Reply> {
    await this.reason.putOn(this.victimDrains);
    this.hasJustAsked = true;
    const reply = await this.request.send(false);
    await this.reason.putOn([...expected, ...drainsAwaited(reply)]).catch((error: unknown) => {
      if (reply.status >= 300) throw error;
    });
    if (reply.status < 300) this.reason.warnIfUnused();
    return reply;
  }

  private async start({ target }: Victim): Promise<void> {
    const { choices, reason } = this.request;
    this.drains.upsert(await startDrain(this.connection, target, { ...choices, reason }));
    this.started.add(drainName(target));
  }

  /** Returns the Drains to wait for, or none if the request may be sent. */
  private async startInPlaceOfGate(): Promise<string[]> {
    const { terminal } = this.connection;
    const undrained = await this.findUndrained().catch(cannotTell('is drained'));
    const [victim, ...others] = undrained;
    const isWaiting = victim !== undefined && this.started.has(drainName(victim.target));
    if (!isWaiting) await this.stopForLocalData(victim !== undefined);
    if (!victim) return [];
    const which = firstFew(undrained.map(({ target }) => describeTarget(target)));
    if (hasStatus(this.drains.error, 404))
      throw new Stop(
        EXIT.blocked,
        `draingate is not installed, so it cannot drain ${which}: install it, ${OR_WITHOUT}`,
      );
    // Only the gate pins the Machines of a scale-down, and drains its victims as one.
    if (others.length > 0 || victim.unpinned) {
      const remedy = `set the policy's mode to Enforce with this gate on, ${OR_WITHOUT}`;
      throw new Stop(EXIT.blocked, `the gate does not enforce here, so nothing would drain ${which}: ${remedy}`);
    }
    const name = drainName(victim.target);
    if (!this.started.has(name)) {
      terminal.note(`The gate does not enforce here, so this command drains ${which} first.`);
      await this.start(victim);
    }
    return [name];
  }

  /** Unless the gate has plainly let something through, it may well have checked, and the caller needs no right to. */
  private async stopForLocalData(isGateOpen: boolean): Promise<void> {
    const finding = this.findLocalData();
    const checking = isGateOpen ? finding : unlessUnavailable(this.connection, 'local data', finding);
    const refusal = await checking.catch(cannotTell('has local data'));
    if (refusal)
      throw new Stop(EXIT.blocked, `${refusal.message} The gate does not enforce here, so --no-drain works too.`);
  }

  private async findLocalData(): Promise<Refusal | undefined> {
    const reads = new LocalDataReads((cluster) => this.reads?.clusters.client(cluster) ?? this.connection.client);
    // The policy can only excuse a volume, so it is read only once there is one.
    if (!(await reads.refusal(this.victims, this.policy ?? withDefaults()))) return undefined;
    return reads.refusal(this.victims, await readPolicy(this.connection.client));
  }

  private async findUndrained(): Promise<Victim[]> {
    const { client } = this.connection;
    // Whoever may only delete Nodes need not be able to read the policy, which has no say in what that removes.
    const { found, replicas } = this.request;
    const isNode = found.id.kind === 'Node';
    const policy = (this.policy = isNode ? withDefaults() : await readPolicy(client));
    const reads = (this.reads ??= createReads(
      { ...commandEdges(client, INSTALLATION_NAME), policy: () => this.policy ?? policy },
      this.drains,
    ));
    const removal = removalOf(found, replicas);
    const resolution = await routeOf(removal)?.resolve(removal, { ...reads, policy });
    this.victims = resolution?.type === 'victims' ? [...resolution.victims, ...(resolution.undrained ?? [])] : [];
    if (resolution?.type !== 'victims') return [];

    this.victimDrains = resolution.victims.map(({ target }) => drainName(target));

    const undrained: Victim[] = [];
    for (const resolved of resolution.victims) {
      // A pool that goes altogether has no choice to make.
      const victim = { ...resolved, unpinned: resolved.unpinned && replicas !== 0 };
      const { target, object } = victim;
      const isDone = hasStatus(this.drains.error, 404)
        ? await reads.drainers[target.kind].isEmpty(target, object)
        : isDrained(stateOf(victim, this.drains).drain) && (!object || isCordoned(object));
      if (!isDone || victim.unpinned) undrained.push(victim);
    }
    return undrained;
  }
}
