// The periods in which removals were not reviewed or not refused, and the nodes that went meanwhile.
import { chunk, partition } from 'es-toolkit';
import { LRUCache } from 'lru-cache';
import { type AuditRecord, MAX_VICTIMS, type RecordedVictim } from '../../api/audit-record.js';
import { instant, timestamp } from '../../api/time.js';
import type { KubeClient } from '../../kube/client.js';
import { describeMode, webhookProblem } from '../enforcement.js';
import { gap, HEARTBEAT, type Note } from '../records/notes.js';
import { RecordStore } from '../records/store.js';
import { nodeVictim, ownPassOf, requestKeyOf } from '../reducer/record-of.js';
import { RECORDS_ARRIVE_WITHIN_MS } from './attempts.js';
import { Checkpoint, type NodeNames } from './checkpoint.js';
import type { UpkeepDeps } from './deps.js';

/** A standby takes the Lease of a killed replica in less than half of this. */
const LONGEST_TAKEOVER_MS = 30_000;

interface GoneNode {
  name: string;
  uid: string;
  time: string;
  /** The outage in which it went. */
  during?: Note;
}

const deleteKeyOf = ({ name, uid }: GoneNode): string =>
  requestKeyOf({ operation: 'DELETE', object: { kind: 'Node', name, uid } });

export class Gaps {
  private readonly checkpoint = new Checkpoint();
  /** Missing until the checkpoint has been read. */
  private known?: NodeNames;
  /** The gaps that have not ended. */
  private open: Note[] = [];
  /** These wait for the record of their delete. */
  private gone: GoneNode[] = [];
  /** The cap may have removed such a record by the time that it is looked for. */
  private readonly allowedKeys = new LRUCache<string, true>({ max: 10_000 });

  constructor(
    private readonly deps: UpkeepDeps,
    /** When the last coordinator last renewed the Lease. */
    private readonly lastRenewTime: string | undefined,
  ) {
    deps.records.subscribe((record) => {
      if (record && ownPassOf(record.spec)) this.allowedKeys.set(requestKeyOf(record.spec), true);
    });
    deps.enforcement.subscribe(() => this.known && this.noteEnforcement(), deps.client.signal);
  }

  async update(): Promise<void> {
    const { client, nodes } = this.deps;
    const current: NodeNames = new Map(
      (await nodes.all(undefined)).map(({ metadata }) => [metadata.uid, metadata.name]),
    );
    const outage = this.known ? undefined : await this.begin();
    this.noteGoneNodes(current, outage);
    this.noteEnforcement();
    await this.noteUnreviewed();
    await this.checkpoint.saveIfDue(client, this.toRemember());
  }

  /** At the end of the term, with a client that outlives it. */
  async save(client: KubeClient): Promise<void> {
    if (!this.known) return;
    await this.checkpoint.save(client, this.toRemember());
  }

  /** The next coordinator is to find those gone that this one has not accounted for. */
  private toRemember(): NodeNames {
    return new Map([...(this.known ?? []), ...this.gone.map(({ uid, name }) => [uid, name] as const)]);
  }

  /** Takes over from the last coordinator. Returns the gap since then, if there is one. */
  private async begin(): Promise<Note | undefined> {
    const { client, records, trail } = this.deps;
    const last = await this.checkpoint.read(client);
    const specs = records.values().map(({ spec }) => spec);
    this.known = last?.nodes ?? new Map();
    this.open = specs
      .filter(({ action, endTime }) => action === 'Gap' && !endTime)
      .map(({ reasons, message, firstTime }) => gap(reasons[0] ?? '', message, firstTime));
    if (!last) return undefined;

    const [since, now] = [Math.max(last.time, instant(this.lastRenewTime)), client.clock.now()];
    const ranThen = ({ action, firstTime, lastTime }: AuditRecord['spec']): boolean =>
      action === HEARTBEAT && instant(firstTime) < since && instant(lastTime) > since;
    const hadStandby = trail.startTime < since || specs.some(ranThen);
    if (hadStandby && now - since < LONGEST_TAKEOVER_MS) return undefined;
    const message = hadStandby ? 'no server could hold the Lease' : 'no server ran';
    const outage = gap('NoServer', message, timestamp(Math.min(since, now)), timestamp(now));
    trail.note(outage);
    return outage;
  }

  private noteGoneNodes(current: NodeNames, during: Note | undefined): void {
    const time = timestamp(this.deps.client.clock.now());
    const gone = [...(this.known ?? [])].flatMap(([uid, name]) =>
      current.has(uid) ? [] : { uid, name, time, during },
    );
    this.known = current;
    for (const { name, uid } of gone) this.deps.trail.nodeGone(nodeVictim(name, uid));
    if (during || this.open.length === 0) this.gone.push(...gone);
    else for (const open of this.open) this.addNodes(open, gone);
  }

  private noteEnforcement(): void {
    const { enforcement, trail, client } = this.deps;
    const inForce = enforcement.current();
    if (!inForce) return;
    const now = timestamp(client.clock.now());
    const problem = webhookProblem(inForce.webhook);
    const wanted = [
      ...(problem ? [gap('NoWebhook', problem, now)] : []),
      ...(inForce.mode === 'Audit' ? [gap('AuditMode', describeMode(inForce), now)] : []),
    ];
    const isAmong = (notes: Note[]) => (note: Note) => notes.some(({ message }) => message === note.message);
    const [lasting, ended] = partition(this.open, isAmong(wanted));
    const begun = wanted.filter((note) => !isAmong(lasting)(note));
    for (const note of ended) trail.note({ ...note, ending: 'Done', endTime: now });
    for (const note of begun) trail.note(note);
    this.open = [...lasting, ...begun];
  }

  /** A Node that has gone with no record of its delete. Nobody can have been waiting to write one during an outage. */
  private async noteUnreviewed(): Promise<void> {
    const { client } = this.deps;
    this.gone = this.gone.filter((node) => !this.allowedKeys.has(deleteKeyOf(node)));
    const due = this.gone.filter(
      ({ time, during }) => during ?? client.clock.now() - instant(time) >= RECORDS_ARRIVE_WITHIN_MS,
    );
    const records = await new RecordStore(client, 'Coordinator').ofRequests(due.map(deleteKeyOf));
    const allowed = new Set(records.flatMap(({ spec }) => (ownPassOf(spec) ? requestKeyOf(spec) : [])));
    for (const node of due.filter((each) => !allowed.has(deleteKeyOf(each)))) {
      const message = 'a node went with no review of its delete on record';
      this.addNodes(node.during ?? gap('Unreviewed', message, node.time, node.time), [node]);
    }
    this.gone = this.gone.filter((node) => !due.includes(node));
  }

  private addNodes(note: Note, nodes: readonly GoneNode[]): void {
    const asVictim = ({ name, uid, time }: GoneNode): RecordedVictim => ({
      ...nodeVictim(name, uid),
      ending: 'Removed',
      endTime: time,
    });
    for (const some of chunk(nodes, MAX_VICTIMS)) this.deps.trail.note({ ...note, victims: some.map(asVictim) });
  }
}
