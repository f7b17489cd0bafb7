import { randomBytes } from 'node:crypto';
import type { Logger } from 'pino';
import { attemptId, MAX_VICTIMS, type RecordedVictim } from '../api/audit-record.js';
import type { Drain, RemovedPod } from '../api/drain.js';
import { describeTarget, drainName } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import type { Target } from '../api/target.js';
import { plain } from '../api/text.js';
import { timestamp } from '../api/time.js';
import type { Clock } from '../kube/clock.js';
import type { AuditEvent, NewEvent, VerdictEvent } from './audit-events.js';
import type { Metrics } from './metrics.js';
import { type Note, noteAt } from './records/notes.js';
import type { RecordWriter } from './records/writer.js';

export interface Verdict {
  verdict: 'Allowed' | 'Denied' | 'Passed' | 'WouldDeny';
  /** One word from the code, so that it can be a metric label. */
  reason: string;
  message: string;
  /** The caller of a request that goes through is shown the message as a warning. */
  warns?: boolean;
  /** The Drains of the victims. */
  drains?: string[];
  victims?: RecordedVictim[];
  /** For a denial: what stood in the way, each in one word. */
  obstacles?: string[];
  /** For a refusal by a rule, a pause or local data: the name of the rule, pause or claim. */
  refusedBy?: string;
  /** For break glass: the reason in the annotation. */
  givenReason?: string;
}

export interface Requester {
  user: string;
  operation: string;
  /** The kind of the resource itself, also for `/scale`. Pod for an eviction, and Unknown for what is not gated. */
  kind: string;
  namespace?: string;
  name: string;
  uid?: string;
  dryRun: boolean;
}

/** A write that changes what draingate lets through, or starts or ends a drain or a roll. */
export interface Override extends Omit<Requester, 'dryRun'> {
  action: string;
  message: string;
  givenReason?: string;
  victim?: RecordedVictim;
}

interface TrailDeps {
  clock: Clock;
  log: Logger;
  metrics: Metrics;
  writer: Pick<RecordWriter, 'add'>;
}

/** A pod's removal comes with its Drain. */
type Listener = (event: AuditEvent, drain?: Drain) => void;

const MAX_LOGGED_DRAINS = 100;

export function victimOf(target: Target, uid?: string, attempt?: string): RecordedVictim {
  return { ...target, uid, drain: drainName(target), attempt };
}

function requestFields({
  user,
  operation,
  kind,
  namespace = '',
  name,
  uid = '',
}: Omit<Requester, 'dryRun'>): Required<Omit<Requester, 'dryRun'>> {
  const object = { kind, namespace: plain(namespace), name: plain(name), uid: plain(uid) };
  return { user: plain(user), operation: plain(operation), ...object };
}

/** One replica's audit trail. Every event gets an ID, becomes a line of the log, and is then passed on to the records. */
export class Trail {
  /** Tells this process's events from those of any other. */
  readonly id = randomBytes(6).toString('hex');
  readonly startTime: number;
  private events = 0;
  private readonly listeners = new Set<Listener>();
  /** The cache of denials answers a repeated request with the same Verdict, whose line is then made only once. */
  private readonly lines = new WeakMap<Verdict, { user: string; fields: NewEvent<VerdictEvent>; log: Logger }>();

  constructor(private readonly deps: TrailDeps) {
    this.startTime = deps.clock.now();
  }

  /** `repeated` says that the API server has had this very request reviewed before. */
  verdict(requester: Requester, given: Verdict, seconds: number, repeated = false): void {
    const { metrics, writer } = this.deps;
    const { user, kind, dryRun } = requester;
    const { verdict, reason, message, drains, victims, obstacles, givenReason } = given;
    let line = this.lines.get(given);
    if (line?.user !== user) {
      const named = { drains: drains?.slice(0, MAX_LOGGED_DRAINS), victims: victims?.slice(0, MAX_VICTIMS) };
      const request = requestFields(requester);
      const fields = { audit: 1 as const, verdict, ...request, reason, obstacles, givenReason, dryRun, ...named };
      this.lines.set(given, (line = { user, fields, log: this.deps.log.child(fields) }));
    }
    const own = { ...this.stamp(), repeated: repeated || undefined };
    line.log.info(own, message);
    writer.add({ ...line.fields, ...own, msg: message }, repeated ? undefined : line);
    metrics.verdicts.inc({ verdict, kind, reason });
    metrics.verdictSeconds.observe({ verdict }, seconds);
    if (reason === 'Bypass' && !dryRun) metrics.bypasses.inc();
  }

  override({ action, givenReason, victim, message, ...request }: Override, repeated = false): void {
    const named = victim && { drains: [victim.drain], victims: [victim] };
    const fields = { action, ...requestFields(request), givenReason, ...named, repeated: repeated || undefined };
    this.emit({ override: 1, ...fields }, message);
  }

  /** Returns the pod's entry for the Drain. */
  podRemoved(drain: Drain, { metadata }: KubeObject, action: 'Evicted' | 'Deleted'): RemovedPod {
    const { namespace = '', name, uid } = metadata;
    const message = `${action.toLowerCase()} pod ${namespace}/${name} from ${describeTarget(drain.spec.target)}`;
    const pod = { action, namespace, name };
    this.emit({ podRemoval: 1, ...pod, uid, drain: drain.metadata.name, attempt: attemptId(drain) }, message, drain);
    return pod;
  }

  nodeGone({ name, drain, uid }: RecordedVictim): void {
    this.emit({ progress: 1, drain, uid, state: 'Removed' }, `node ${name} has gone`);
  }

  note(note: Note): void {
    this.emit({ note: 1, record: noteAt(this.deps.clock.now(), note) }, note.message);
  }

  emit(fields: NewEvent, message: string, drain?: Drain): void {
    const line = { ...fields, ...this.stamp() };
    this.deps.log.info(line, message);
    const event = { ...line, msg: message };
    this.deps.writer.add(event);
    for (const listener of this.listeners) listener(event, drain);
  }

  /** For every event but the verdicts. */
  subscribe(listener: Listener): void {
    this.listeners.add(listener);
  }

  private stamp(): Pick<AuditEvent, 'id' | 'eventTime'> {
    return { id: `${this.id}-${++this.events}`, eventTime: timestamp(this.deps.clock.now()) };
  }
}
