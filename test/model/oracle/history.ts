import type { Json } from '../../sandbox/client.js';
import { addressOf } from '../cluster/api-server.js';
import type { Request } from '../cluster/admission.js';
import type { Cluster } from '../cluster/cluster.js';
import { isTearingDown } from '../cluster/machines.js';
import type { Change } from '../cluster/store.js';
import type { Replica } from '../replicas.js';
import { drainNameOf, isActive, uidOf, workloadsOn } from './objects.js';
import { PauseHistory } from './pause-history.js';

/** One attempt of a Drain as it really went. Every time is true time. */
export interface Attempt {
  /** The name of the Node or member. */
  target: string;
  previous?: Attempt;
  /** It goes on from a proof that stopped being true, so nobody had to ask for it. */
  resumed: boolean;
  /** A user began it or took it over. */
  byUser: boolean;
  /** A user changed the Drain's own timeout or onTimeout during it. */
  edited: boolean;
  startedAt?: number;
  /** When a person first cancelled it, deleted its Drain or uncordoned its node. */
  interruptedAt?: number;
  /** When the write that made it Drained, Failed or Cancelled was sent, and when it landed. */
  decidedAt?: number;
  finishedAt?: number;
  /** The UIDs of the pods that were on the node when it finished. */
  podsAtFinish: Set<string>;
  /** Its Drain as last written. */
  drain: Json;
}

/** A write by which the coordinator changed a Drain's status. */
export interface Transition {
  attempt: Attempt;
  replica: Replica;
  before: Json;
  after: Json;
  /** The write begins the attempt. */
  begins: boolean;
  /** The phase that the attempt enters with this write, if any. */
  enters?: string;
}

function concerns({ plural, object }: Request, target: string) {
  if (plural === 'statefulsets') return target.startsWith('data-');
  if (plural === 'machinesets') return !target.startsWith('data-');
  return object.metadata.name.replace('machine-', '') === target;
}

/** What one installation was asked and what it did, in true time. The rules read this, and no time in a status. */
export class History {
  readonly world;
  readonly pauses;
  readonly requests: (Request & { answeredAt: number; viewSince: number; isRefused?: boolean })[] = [];
  /** The latest attempt under each Drain name, even when the Drain is gone. */
  readonly attempts = new Map<string, Attempt>();
  readonly listeners: ((transition: Transition) => void)[] = [];
  private readonly sentAt = new Map<string, number>();

  constructor(readonly cluster: Cluster) {
    const { clock, clusters } = (this.world = cluster.world);
    this.pauses = new PauseHistory(cluster);
    cluster.admission.observers.push((request, replica) => {
      const record = { ...request, answeredAt: Infinity, viewSince: replica.viewSince(), isRefused: false };
      this.requests.push(record);
      return ({ reason }) => {
        record.answeredAt = clock.now();
        record.isRefused = reason === 'Paused' || reason === 'RemovalRule';
      };
    });
    cluster.taps.push((replica, { path, body }) => {
      if (addressOf(path).subresource !== 'status') return;
      const key = `${replica.name} ${path.split('/').at(-2)} ${(body as Json)?.metadata?.resourceVersion}`;
      if (!this.sentAt.has(key)) this.sentAt.set(key, clock.now());
    });
    cluster.store.onChange((change) => change.plural === 'drains' && change.before && this.onDrain(change));
    for (const { store } of clusters) store.onChange((change) => change.plural === 'nodes' && this.onNode(change));
  }

  attemptOn(node: string) {
    return this.attempts.get(drainNameOf(this.cluster, node));
  }

  /** Whether a request that may remove the target arrived, or was still being answered, at or after that time. */
  wasAskedSince(target: string, time: number) {
    return this.requests.some((request) => request.answeredAt >= time && concerns(request, target));
  }

  /** Whether such a request reached a gate that must have known of what happened at that time. One that a rule or a pause refuses asks for no drain. */
  wasAskedInViewOf(target: string, time: number) {
    return this.requests.some(
      (request) => request.viewSince >= time && !request.isRefused && concerns(request, target),
    );
  }

  /** A teardown deletes the MachineSet, and a request for one Machine of a deleted set stands for all of them. */
  isWantedByTeardown(node: string) {
    const { store } = this.world.management;
    const wasAsked = this.requests.some(({ plural }) => plural === 'machines');
    return wasAsked && isTearingDown(store) && store.get('machines', `machine-${node}`) !== undefined;
  }

  /** Whether the MachineSet's controller has asked to delete the node's Machine. */
  isWantedByController(node: string) {
    const isFromController = ({ user, object }: Request) =>
      user === 'set-controller' && object.metadata.name === `machine-${node}`;
    return this.requests.some(isFromController) || this.isWantedByTeardown(node);
  }

  private onNode({ name, time, before, after }: Change) {
    const attempt = this.attemptOn(name);
    const uncordoned = before?.spec.unschedulable && !after?.spec.unschedulable;
    if (attempt && uncordoned && isActive(attempt.drain)) attempt.interruptedAt ??= time;
  }

  private onDrain({ name, by, time, before, after }: Change) {
    const replica = this.world.replicas.get(by);
    let attempt = this.attempts.get(name);
    if (attempt && !replica && isActive(before)) {
      const { timeout, onTimeout, command } = after?.spec ?? {};
      if (timeout !== before.spec.timeout || onTimeout !== before.spec.onTimeout) attempt.edited = true;
      if (!after || after.metadata.deletionTimestamp || command?.action === 'Cancel') attempt.interruptedAt ??= time;
    }
    if (!replica || !after?.status?.phase) return;

    const { spec, status } = after;
    const was = before.status ?? {};
    const started = status.handledCommand !== was.handledCommand && spec.command?.action === 'Start';
    const begins = !attempt || !was.phase || status.attempt !== was.attempt;
    if (!attempt || begins) {
      const previous = attempt;
      const resumed = was.phase === 'Drained' && !was.goneTime && was.uid === status.uid;
      const byUser = resumed ? previous!.byUser : !was.phase && spec.origin !== 'Denial';
      const edited = resumed && previous!.edited;
      attempt = { target: spec.target.name, previous, resumed, byUser, edited, podsAtFinish: new Set(), drain: after };
      this.attempts.set(name, attempt);
    }
    attempt.drain = after;
    attempt.byUser ||= started;
    const enters = begins || status.phase !== was.phase ? status.phase : undefined;
    if (enters === 'Draining') attempt.startedAt ??= time;
    if (['Drained', 'Failed', 'Cancelled'].includes(enters)) {
      attempt.finishedAt = time;
      attempt.decidedAt = this.sentAt.get(`${by} ${name} ${before.metadata.resourceVersion}`);
      attempt.podsAtFinish = new Set(workloadsOn(this.world, attempt.target).map(uidOf));
    }
    if (enters) this.world.count([enters, status.outcome ?? (isActive(after) ? '' : status.reason)].join(' ').trim());
    for (const listener of this.listeners) listener({ attempt, replica, before, after, begins, enters });
  }
}
