// Brings the open records up to date, and ends those of which nothing more comes.
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from 'es-toolkit';
import pLimit from 'p-limit';
import { attemptId, type AuditRecord, type AuditSpec, type RecordedVictim } from '../../api/audit-record.js';
import { isActive } from '../../api/drain.js';
import { controllerOf, isTerminating } from '../../api/object.js';
import { count } from '../../api/text.js';
import { instant, parseDuration } from '../../api/time.js';
import { warnOf } from '../../kube/keep-current.js';
import { isFinished, onNode } from '../../kube/pods.js';
import { type Pod, PODS } from '../../kube/resources.js';
import { isServerState } from '../records/notes.js';
import { RecordStore } from '../records/store.js';
import { withProgress } from '../reducer/progress.js';
import { awaitsDrain, isOpen, lastActiveOf, ownPassOf, requestKeyOf, seriesOf } from '../reducer/record-of.js';
import { concluded } from '../reducer/reduce.js';
import type { UpkeepDeps } from './deps.js';

const CONCURRENT_CALLS = 4;
/** By then the API server has stored a write that was allowed, or never will. */
const STORED_WITHIN_MS = 15_000;
/** How long a controller may take to get from an allowed request to the Node. */
const REMOVED_WITHIN_MS = 3_600_000;

/** What is written at once. Phases and pods wait for it, or for the next full round. */
function milestonesOf({ ending, endTime, endedBy, victims = [] }: AuditSpec): unknown[] {
  return [ending, endTime, endedBy?.time, ...victims.flatMap((victim) => [victim.outcome, victim.endTime])];
}

function belongsToNode(pod: Pod): boolean {
  const { kind } = controllerOf(pod) ?? {};
  return kind === 'DaemonSet' || kind === 'Node';
}

export class OpenRecords {
  private readonly store: RecordStore;
  /** The UIDs of the records whose nodes have been searched for pods. */
  private searched = new Set<string>();

  constructor(private readonly deps: UpkeepDeps) {
    this.store = new RecordStore(deps.client, 'Coordinator');
  }

  async update(isFullRound: boolean): Promise<void> {
    const { attempts, drains } = this.deps;
    const records = this.all();
    for (const { spec } of records) {
      const followed = spec.victims?.filter(({ attempt, endTime }) => !endTime && (attempt ?? awaitsDrain(spec))) ?? [];
      for (const drain of followed.flatMap((victim) => drains.get(victim.drain) ?? [])) attempts.takeUp(drain);
    }
    const passed = records.filter(({ spec }) => ownPassOf(spec));
    const unsearched = passed.filter(({ metadata }) => !this.searched.has(metadata.uid));
    this.searched = new Set(passed.map(({ metadata }) => metadata.uid));
    await pLimit(CONCURRENT_CALLS).map(unsearched, ({ spec }) => this.noteUndrained(spec));

    const conclude = (specs: AuditSpec[]): AuditSpec[] => {
      const updated = concluded(specs, attempts.progress);
      for (const spec of updated) attempts.noteListedIn(spec);
      const isDue = (spec: AuditSpec, index: number): boolean =>
        isFullRound || !isDeepStrictEqual(milestonesOf(spec), milestonesOf(specs[index] as AuditSpec));
      return updated.some(isDue) ? updated : specs;
    };
    const groups = Object.values(groupBy(records, ({ spec }) => requestKeyOf(spec)));
    await pLimit(CONCURRENT_CALLS).map(groups, (group) => this.store.update(group, conclude));
  }

  /** `lasts` says which of the records with a key are ended by whoever made them. */
  async endQuiet(lasts: (spec: AuditSpec) => boolean): Promise<void> {
    const { attempts, trail, policy, client } = this.deps;
    await pLimit(CONCURRENT_CALLS).map(this.all(), async (record) => {
      const spec = withProgress(record.spec, attempts.progress);
      const lastActive = lastActiveOf(spec);
      const quietMs = client.clock.now() - instant(lastActive);
      const patienceMs = spec.ending === 'Allowed' ? STORED_WITHIN_MS : parseDuration(policy().abandonAfter);
      if (!isOpen(spec) || quietMs < patienceMs || (!spec.endTime && lasts(spec))) return;
      let isAnyUnderWay = false;
      for (const victim of spec.victims?.filter(({ endTime }) => !endTime) ?? [])
        if (await this.isUnderWay(victim, spec, quietMs)) isAnyUnderWay = true;
      if (isAnyUnderWay || !isOpen(withProgress(spec, attempts.progress))) return;
      const message = `nothing more has come of the record ${record.metadata.name}`;
      trail.emit({ lapse: 1, series: seriesOf(spec), lastActive }, message);
    });
  }

  private all(): AuditRecord[] {
    return this.deps.records.values().filter(({ spec }) => !isServerState(spec));
  }

  /** Whether the victim's drain or its removal may still go on. It makes an event of a Node that it finds gone. */
  private async isUnderWay(victim: RecordedVictim, { object }: AuditSpec, quietMs: number): Promise<boolean> {
    const { drains, nodes, trail, hasAutoscalerTaint } = this.deps;
    const { kind, name, cluster, uid, attempt, ending } = victim;
    const isAllowed = ending === 'Allowed';
    const drain = drains.get(victim.drain);
    const isInAttempt = drain !== undefined && isActive(drain) && attemptId(drain) === attempt;
    if (isInAttempt && (!isAllowed || drain.status?.leavingTime)) return true;
    const awaitsController = isAllowed && object.kind !== 'Node' && quietMs < REMOVED_WITHIN_MS;
    if (kind !== 'Node' || !uid) return awaitsController;
    const node = await nodes.find({ kind, name, cluster }, uid).catch(() => 'Unreachable' as const);
    if (node === 'Unreachable') return quietMs < REMOVED_WITHIN_MS;
    if (node) return awaitsController || (isAllowed && (isTerminating(node) || hasAutoscalerTaint(node)));
    trail.nodeGone(victim);
    return false;
  }

  /**
   * For the Nodes that were let go with no drain to tell of them: whether they have gone already, and their pods. Those stay for
   * most of a minute after their Node, and an autoscaler waits some seconds before it evicts.
   */
  private async noteUndrained(spec: AuditSpec): Promise<void> {
    const { attempts, clusters, nodes, trail } = this.deps;
    const { victims = [] } = withProgress(spec, attempts.progress);
    for (const victim of victims) {
      const { kind, name, cluster, uid, drain, outcome, ending } = victim;
      const wasLetGo = kind === 'Node' && (ending === 'Allowed' || ending === 'Removed');
      if (!wasLetGo || outcome === 'Complete' || outcome === 'Forced') continue;
      const warn = warnOf(this.deps, `cannot record what became of node ${name}`);
      const isThere = ending === 'Allowed' && uid ? nodes.find({ kind, name, cluster }, uid).then(Boolean) : undefined;
      if ((await isThere?.catch(warn)) === false) trail.nodeGone(victim);
      const found = (await clusters.client(cluster).listRecent(PODS, onNode(name)).catch(warn)) ?? [];
      const pods = found
        .filter((pod) => !isFinished(pod) && !belongsToNode(pod))
        .map(({ metadata: { namespace = '', name } }) => ({ namespace, name, action: 'Undrained' }));
      const message = `node ${name} had ${count(pods.length, 'pod')} when its removal was allowed`;
      if (pods.length > 0) trail.emit({ progress: 1, drain, uid, pods }, message);
    }
  }
}
