import { attemptId, type AuditSpec } from '../../api/audit-record.js';
import type { Drain } from '../../api/drain.js';
import { getOrInsert } from '../../api/map.js';
import type { Roll } from '../../api/roll.js';
import { plain } from '../../api/text.js';
import { instant, timestamp } from '../../api/time.js';
import type { KubeClient } from '../../kube/client.js';
import { pause } from '../../kube/clock.js';
import type { Note } from '../records/notes.js';
import { RecordStore } from '../records/store.js';
import { nodeVictim, requestKeyOf, rollKey } from '../reducer/record-of.js';
import { summaryOf } from '../roll-summary.js';
import { RECORDS_ARRIVE_WITHIN_MS } from './attempts.js';
import type { UpkeepDeps } from './deps.js';

const FINAL_RESULTS = ['Done', 'NotNeeded', 'Gone'];
const USER_POLL_MS = 200;

/** What is known of one Roll in this term. */
interface Followed {
  /** Whose request created it. */
  user?: string;
  /** By node: its Drain, as it last was in an attempt of this Roll. */
  drains: Map<string, Drain>;
  /** By key: the latest note. */
  said: Map<string, Note>;
}

/** The UID of the Roll that asked for the Drain's present attempt. */
function rollOf({ spec, status }: Drain): string | undefined {
  const isStarted = spec.command?.action !== 'Start' || status?.handledCommand === spec.command.id;
  return status?.origin === 'User' && isStarted ? spec.roll : undefined;
}

/** Makes one record of each Roll, and one of each node that it takes. */
export class RollRecords {
  /** By UID. */
  private readonly followed = new Map<string, Followed>();
  private deleted: Roll[] = [];
  private hasBegun = false;

  constructor(private readonly deps: UpkeepDeps) {
    deps.rolls.subscribe((current, previous) => {
      if (previous && previous.metadata.uid !== current?.metadata.uid) this.deleted.push(previous);
    }, deps.client.signal);
    const follow = (drain: Drain | undefined): void => {
      const uid = drain && rollOf(drain);
      if (uid) this.of(uid).drains.set(drain.spec.target.name, drain);
    };
    deps.drains.values().forEach(follow);
    deps.drains.subscribe(follow, deps.client.signal);
  }

  async update(): Promise<void> {
    await this.deps.rolls.syncedValues();
    this.noteChanges();
  }

  noteChanges(): void {
    if (!this.deps.rolls.hasListed) return;
    const open = new Map(this.deps.records.values().map(({ spec }) => [spec.key, spec]));
    const all = [...this.deps.rolls.values(), ...this.deleted];
    for (const roll of all) this.noteRoll(roll, open);
    this.deleted = this.deleted.filter((roll) => this.awaitsUser(roll));
    const uids = new Set(all.map(({ metadata }) => metadata.uid));
    for (const uid of this.followed.keys()) if (!uids.has(uid)) this.followed.delete(uid);
    this.hasBegun = true;
  }

  /** For the end of the term, until `lasting` aborts: the next coordinator never sees a Roll that has been deleted. */
  async readUsersOfDeleted(lasting: KubeClient): Promise<void> {
    const store = new RecordStore(lasting, 'Coordinator');
    for (const roll of this.deleted) {
      const { name, uid } = roll.metadata;
      const key = requestKeyOf({ key: rollKey(uid), operation: '', object: { kind: 'Roll', name } });
      while (this.awaitsUser(roll)) {
        await this.deps.writer.flush();
        this.of(uid).user = (await store.ofRequests([key])).find(({ spec }) => spec.user)?.spec.user;
        if (this.awaitsUser(roll)) await pause(lasting.clock, USER_POLL_MS, lasting.signal);
        lasting.signal.throwIfAborted();
      }
    }
  }

  /** Whether the record is of a Roll that still exists, or may. */
  follows({ object }: AuditSpec): boolean {
    const { rolls } = this.deps;
    return object.kind === 'Roll' && (!rolls.synced || rolls.get(object.name)?.metadata.uid === object.uid);
  }

  private of(uid: string): Followed {
    return getOrInsert(this.followed, uid, () => ({ drains: new Map(), said: new Map() }));
  }

  /** A gate has yet to record who created it. A record that had ended would not show that to the coordinator. */
  private awaitsUser({ metadata }: Roll): boolean {
    const ageMs = this.deps.client.clock.now() - instant(metadata.creationTimestamp);
    return !this.of(metadata.uid).user && ageMs < RECORDS_ARRIVE_WITHIN_MS;
  }

  private noteRoll(roll: Roll, open: ReadonlyMap<string | undefined, AuditSpec>): void {
    const { client, trail } = this.deps;
    const { name, uid } = roll.metadata;
    const [summary, key, followed] = [summaryOf(roll), rollKey(uid), this.of(uid)];
    const { drains, said } = followed;
    followed.user ||= summary.user ?? open.get(key)?.user;
    if (this.awaitsUser(roll) && !client.signal.aborted) return;
    // The term is over. The next coordinator adds the user, but only to records that are open.
    const staysOpen = this.awaitsUser(roll) && !this.deleted.includes(roll);

    const say = (note: Note & { key: string }, isOver: boolean): void => {
      const hasEnded = isOver && !staysOpen;
      const last = said.get(note.key);
      if (last?.endTime) return;
      const next = { ...note, endTime: hasEnded ? timestamp(client.clock.now()) : undefined };
      said.set(note.key, next);
      // What had ended before this term is on record, and the cap may have removed that record since.
      const isOld = !this.hasBegun && hasEnded && !open.has(note.key);
      if (isOld || JSON.stringify(next) === JSON.stringify(last)) return;
      // A node that had no drain ends with its note, and any other with its attempt.
      const victims = note.victims?.map((victim) => (victim.attempt ? victim : { ...victim, endTime: next.endTime }));
      trail.note({ ...next, victims });
    };
    const ending = summary.ending ?? (this.deleted.includes(roll) ? 'Aborted' : undefined);
    const common = {
      user: followed.user ?? '',
      object: { kind: 'Roll', name, uid },
      givenReason: summary.givenReason ?? [...drains.values()][0]?.spec.reason,
      command: summary.command,
    };
    const message = plain(summary.message);
    say({ ...common, key, action: 'Roll', message, ending: ending ?? 'Running' }, ending !== undefined);
    for (const { name: node, result, rebooted, message: detail = `a node of the ${message}` } of summary.nodes) {
      const nodeKey = `${key}/${node}`;
      if (said.get(nodeKey)?.endTime) continue;
      const drain = drains.get(node);
      const victims = [{ ...nodeVictim(node, drain?.status?.uid), attempt: drain && attemptId(drain) }];
      const note = { key: nodeKey, action: 'RollNode', message: plain(detail), rebooted, victims };
      const hasEnded = ending !== undefined || FINAL_RESULTS.includes(result ?? '');
      // A quick node can be back in service before its first note.
      const began = drain?.status?.queueTime && { firstTime: drain.status.queueTime };
      say({ ...common, ...note, ...began, ending: result ?? ending ?? 'Running' }, hasEnded);
    }
  }
}
