import { POOL_LABEL } from './policies.js';
import type { Mix } from './schedule.js';

export interface PlantedFault {
  name: string;
  /** What the oracle says of it. */
  shows: RegExp;
  /** A file under src, a text that occurs in it, and what every occurrence becomes. */
  edits: [string, string, string][];
  /** Schedules in which it shows soon. */
  focus: Mix;
  /** Where the search begins, to save time. A change to the source may move the fault to a later schedule. */
  firstSeed?: number;
}

const quiet: Mix = { clusters: 'one', requests: ['delete a Node'], troubles: [], callFaults: [], maxSkewMs: 0 };
const maintenance: Mix = { ...quiet, requests: ['drain for maintenance'] };
const machines: Mix = { ...quiet, requests: ['delete a Machine'] };
const scaleDowns: Mix = { ...quiet, requests: ['scale Machines down'] };
const members: Mix = { ...quiet, requests: ['scale members down'] };
const pool = (settings: object) => ({
  name: 'red',
  nodeSelector: { matchLabels: { [POOL_LABEL]: 'red' } },
  ...settings,
});
const oneAtATime = { maxUnavailable: 1, pools: [] };
const timesOutSoon = (onTimeout: string) => ({ timeout: '2s', onTimeout, maxUnavailable: 3, pools: [] });

const underRule = (rule: object) => ({ maxUnavailable: 3, pools: [], removalRules: [{ name: 'rule', ...rule }] });

const pausing: Mix = { ...maintenance, troubles: ['pause a drain as it runs'] };
const failsSoon = { timeout: '15s', onTimeout: 'Fail', maxUnavailable: 3, pools: [] };
/** The first attempts fail soon, and their retries have a long timeout. */
export const LONG_RETRIES: Mix = {
  ...quiet,
  troubles: ['give the policy a long timeout'],
  policy: failsSoon,
  long: true,
};

export const PLANTED_FAULTS: PlantedFault[] = [
  {
    name: 'a paused drain goes on evicting',
    shows: /was removed during a pause/,
    edits: [['controller/phases/draining.ts', 'if (pause) return', 'if (pause && scope.now >= deadline) return']],
    focus: pausing,
  },
  {
    name: 'a deadline passes during a pause',
    shows: /deadline passed during a pause/,
    edits: [['controller/phases/draining.ts', 'if (pause) return', 'if (pause && scope.now < deadline) return']],
    focus: { ...pausing, policy: failsSoon },
  },
  {
    name: 'a drain starts during a pause',
    shows: /started during a pause/,
    edits: [
      ['controller/phases/queued.ts', 'const { target, error, pause } =', 'const { target, error, no: pause } ='],
    ],
    focus: pausing,
  },
  {
    name: 'a drain is abandoned during a pause',
    shows: /abandoned during a pause/,
    edits: [['controller/deadlines.ts', ' || observed.pause || status.pauseTime', '']],
    focus: { ...quiet, troubles: ['pause drains'], policy: oneAtATime },
  },
  {
    name: 'the gate ignores a pause',
    shows: /allowed during a pause/,
    edits: [['rules/why-refused.ts', 'if (paused) yield paused;', '']],
    focus: { ...quiet, troubles: ['pause drains'] },
  },
  {
    name: 'a pause does not move the deadline',
    shows: /with pauses of|before its deadline/,
    edits: [['controller/status.ts', 'pausedSeconds + seconds', 'pausedSeconds']],
    focus: pausing,
  },
  {
    name: 'a pause counts from before it held the node',
    shows: /with pauses of/,
    edits: [['controller/status.ts', 'wasSeenUnpaused ?', 'false ?']],
    focus: { ...pausing, troubles: [...pausing.troubles, 'move a node to another pool'] },
  },
  {
    name: 'a retry lasts for the whole of a long timeout',
    shows: /the timeout that applies is 300000 ms/,
    edits: [['controller/deadlines.ts', 'startOf(status) + RETRY_LASTS_MS', 'Infinity']],
    focus: LONG_RETRIES,
  },
  {
    name: 'a long timeout is cut to the five minutes of a retry',
    shows: /the timeout that applies is 480000 ms/,
    edits: [['controller/deadlines.ts', 'if (!status.retryPods) return ordinary;', '']],
    focus: { ...quiet, requests: ['drain with a long timeout'] },
  },
  {
    name: 'the last ready pod is evicted like any other',
    shows: /last ready pod/,
    edits: [['drainers/node/availability/check.ts', 'if (!isLast) return', 'if (true) return']],
    focus: maintenance,
  },
  {
    name: 'a reserved node still counts as staying',
    shows: /under minNodes/,
    edits: [['rules/limits.ts', ' && !this.isReserved(node)', '']],
    focus: { ...quiet, policy: underRule({ minNodes: 3 }) },
  },
  {
    name: 'a removal stops counting when its node has gone',
    shows: /over maxRemovals/,
    edits: [['rules/past-removals.ts', 'rules.length\n    ?', 'false ?']],
    focus: { ...quiet, policy: underRule({ maxRemovals: { count: 1, per: '30m' } }) },
  },
  {
    name: 'rules are checked only after the drain',
    shows: /protected node was cordoned/,
    edits: [['admission/handler.ts', 'await this.rules.beforeDrains(request, victims, superseded)', 'undefined']],
    focus: { ...quiet, policy: underRule({ nodeSelector: { matchLabels: { protected: 'true' } }, protect: true }) },
  },
  {
    name: 'a proof is not checked against the UID',
    firstSeed: 3,
    shows: /allowed without/,
    edits: [
      ['proof/check.ts', ' || uid !== victim.request.uid', ''],
      ['proof/check.ts', 'live.uid !== uid', 'false'],
      ['proof/check.ts', 'vouchesFor(drain, object)', "object.metadata.annotations?.['draingate.io/drained']"],
      ['admission/victims.ts', ' && (victim.request.uid ?? uid) === uid', ''],
    ],
    focus: { ...maintenance, troubles: ['re-create a Node', 'delay a watch'] },
  },
  {
    name: 'a proof is not checked against live state',
    shows: /allowed without the live condition/,
    edits: [['proof/check.ts', 'live.blockers.length > 0', 'false']],
    focus: { ...maintenance, troubles: ['land a pod', 'uncordon'] },
  },
  {
    name: 'a proof is spent twice',
    shows: /had no pin and proof/,
    edits: [['providers/deletion-order.ts', 'live.length - replicas', 'sets[0].spec.replicas - replicas']],
    focus: scaleDowns,
  },
  {
    name: "one member's proof vouches for the others",
    firstSeed: 7,
    shows: /allowed without/,
    edits: [['admission/handler.ts', 'states.every(', 'states.some(']],
    focus: members,
  },
  {
    name: 'a slot is held across a wait',
    shows: /is free to go/,
    edits: [
      [
        'drainers/node/evictor.ts',
        'const result = await (this.lastReply = evict(client, pod));',
        `let result = await evict(client, pod);
        while (result.type === 'DisruptionBudget' && !client.signal.aborted) {
          await new Promise((resolve) => client.clock.after(1000, resolve));
          result = await evict(client, pod);
        }`,
      ],
    ],
    focus: { ...quiet, policy: { evictionSlots: 1, pools: [] } },
  },
  {
    name: 'a drain starts over while its evictions are still out',
    firstSeed: 4,
    shows: /more evictions than slots/,
    edits: [['drainers/node/drainer.ts', 'getOrInsert(this.slots, ', 'getOrInsert(new Map(), ']],
    focus: {
      ...maintenance,
      troubles: ['uncordon for a moment'],
      callFaults: ['slow call'],
      policy: { evictionSlots: 2, maxUnavailable: 1, pools: [] },
    },
  },
  {
    name: 'a restart resets the deadline',
    shows: /its start moved/,
    edits: [
      [
        'controller/reconcile.ts',
        'scope.update(scope.steps.results);',
        `const isNew = scope.status.blockers && !scope.steps.progress && observed.live;
        scope.update({ ...scope.steps.results, ...(isNew && { startTime: timestamp(now) }) });`,
      ],
    ],
    focus: { ...maintenance, troubles: ['stop a replica'] },
  },
  {
    name: 'a drain proceeds though nobody chose that',
    shows: /nobody chose Proceed/,
    edits: [['controller/deadlines.ts', ': settings.onTimeout;', ": 'Proceed';"]],
    focus: { ...maintenance, policy: timesOutSoon('Fail') },
  },
  {
    name: "an undo lifts somebody else's cordon",
    shows: /somebody else's cordon/,
    edits: [['drainers/node/cordon.ts', 'cordon: !isCordoned(node)', 'cordon: true']],
    focus: { ...maintenance, troubles: ['cordon', 'cancel'] },
  },
  {
    name: 'a drain counts on a pod whose eviction it has just sent',
    shows: /last ready pod/,
    edits: [['drainers/node/availability/check.ts', '!this.situation.departing?.has(uid)', 'true']],
    focus: { ...maintenance, policy: { maxUnavailable: 3, pools: [] } },
  },
  {
    name: 'a cancelled drain frees its slot before its uncordon',
    shows: /over maxUnavailable/,
    edits: [['controller/queue-order.ts', ' || entry.isBeingUndone', '']],
    focus: { ...maintenance, troubles: ['cancel'], callFaults: ['slow call'], policy: oneAtATime },
  },
  {
    name: 'an undo forgets the label',
    shows: /left over: the label/,
    edits: [['drainers/node/cordon.ts', '[LOAD_BALANCER_LABEL]: null', '']],
    focus: { ...maintenance, troubles: ['cancel'] },
  },
  {
    name: 'an exclusion is lifted under a verdict that is on its way',
    firstSeed: 17,
    shows: /it left with a shard/,
    edits: [['drainers/statefulset/drainer.ts', 'undoDelayMs = 1000', 'undoDelayMs = 0']],
    focus: { ...members, troubles: ['cancel the drain of members as it is used'] },
  },
  {
    name: 'an exclusion is set before it is recorded',
    shows: /before that was recorded/,
    edits: [['drainers/statefulset/opensearch/member-drain.ts', 'await this.task.record(exclusion)', 'void 0']],
    focus: members,
  },
  {
    name: 'a repeated denial reads again',
    shows: /waited for a read/,
    edits: [['admission/handler.ts', 'if (cached)', 'if (false)']],
    focus: quiet,
  },
  {
    name: "a denial's attempt inherits the Drain's own timeout",
    firstSeed: 3,
    shows: /the timeout that applies|nobody chose/,
    edits: [['controller/phases/ended.ts', 'observedChoices: undefined', 'observedChoices: {}']],
    focus: { ...quiet, requests: ['drain for maintenance', 'delete a Node'], troubles: ['cancel'] },
  },
  {
    name: 'an earlier request reverses a cancellation',
    shows: /nobody has asked since its last attempt ended/,
    edits: [['controller/phases/ended.ts', 'cameAfterEnd(request, status)', 'true']],
    focus: { ...quiet, requests: ['ask once to delete a Node'], troubles: ['cancel just after a denial'] },
  },
  {
    name: 'a leader that was paused writes without checking its Lease',
    firstSeed: 11,
    shows: /without the Lease/,
    edits: [['kube/lease.ts', 'client.clock.monotonic() >= this.termEndsAt', 'false']],
    focus: { ...maintenance, troubles: ['pause a replica'] },
  },
  {
    name: 'one request opens every wave',
    shows: /over maxUnavailable/,
    edits: [['controller/queue-order.ts', 'waves.askedAfter(status)', 'A_NEW_REQUEST']],
    focus: { ...scaleDowns, policy: oneAtATime },
  },
  {
    name: "a pool's limit is ignored",
    firstSeed: 5,
    shows: /over maxUnavailable/,
    edits: [['controller/queue-order.ts', '(limits.pool ?? Infinity)', 'Infinity']],
    focus: {
      ...maintenance,
      policy: { maxUnavailable: 3, pools: [pool({ maxUnavailable: 1 })] },
    },
  },
  {
    name: 'a proof excuses pods by the time on two clocks',
    shows: /allowed without the live condition|stays Drained/,
    edits: [['api/conversions.ts', 'status.excusedPods ?? ', '']],
    focus: { ...maintenance, troubles: ['land a pod'], maxSkewMs: 60_000, policy: timesOutSoon('Proceed') },
  },
  {
    name: "an abandoned drain's queue slot goes to a Drain that nobody has asked for since",
    shows: /it took the place of/,
    edits: [['controller/queue-order.ts', 'abandonedSequence > asked', 'false']],
    focus: { ...quiet, requests: ['ask once to delete a Node'], policy: oneAtATime },
  },
  {
    name: "the cluster's settings stand in for a pool's that cannot be read",
    shows: /nobody chose/,
    edits: [
      [
        'controller/phases/draining.ts',
        'target && (scope.status.onTimeout as OnTimeout | undefined)',
        '(target ? scope.status : scope.observed.policy).onTimeout',
      ],
      ['controller/phases/draining.ts', '  if (!error) {', '  if (!scope.observed.actionFailed) {'],
    ],
    focus: {
      ...machines,
      troubles: ['refuse reads of Machines or Nodes'],
      policy: { ...timesOutSoon('Force'), timeout: '10s', pools: [pool({ onTimeout: 'Fail' })] },
    },
  },
  {
    name: 'a timeout that was removed from a Machine still ends its drain',
    shows: /the timeout that applies|before its deadline|nobody chose/,
    edits: [
      [
        'controller/observe.ts',
        'await machines.drainTimeout(object, live)',
        '(await machines.drainTimeout(object, live)) ?? (drain.status?.onTimeout === "Proceed" ? "3s" : undefined)',
      ],
    ],
    focus: { ...machines, troubles: ["set or remove a Machine's timeout"] },
  },
  {
    name: 'a retry evicts every pod',
    firstSeed: 8,
    shows: /a retry evicted/,
    edits: [['controller/phases/retry.ts', 'pods.length > 0 ? pods : undefined', 'undefined']],
    focus: { ...quiet, troubles: ['open or close a budget', 'land a pod'], policy: timesOutSoon('Fail') },
  },
  {
    name: 'a pin lands after its undo',
    shows: /left over: the pin/,
    edits: [['controller/undo.ts', 'await rejectLateWrites(', 'void (']],
    focus: { ...quiet, requests: ['undo a pin before it lands'] },
  },
  {
    name: 'a surge lands after its undo',
    shows: /left over: the surge/,
    edits: [['drainers/node/restore-pods.ts', 'await rejectLateWrites(client, PODS, pod)', 'void 0']],
    focus: { ...quiet, requests: ['undo a surge before it lands'], policy: { surge: true, pools: [] } },
  },
  {
    name: "two callers keep replacing each other's victims",
    shows: /keep superseding/,
    edits: [['controller/phases/ended.ts', 'isContested(scope) || undefined', 'undefined']],
    focus: { ...quiet, requests: ['scale Machines down to two sizes'], policy: oneAtATime },
  },
  {
    name: "a failed scale-down keeps cancelling another caller's drain",
    firstSeed: 12,
    shows: /one failed sibling/,
    edits: [['admission/request-drains.ts', 'hasFailure && !empty', 'false']],
    focus: {
      ...quiet,
      requests: ['scale Machines down to two sizes', 'delete a Machine'],
      policy: timesOutSoon('Fail'),
    },
  },
  {
    name: "two installations overwrite each other's proof",
    shows: /overwrote the proof/,
    edits: [['proof/issue.ts', 'shared === true', 'false']],
    focus: { ...quiet, clusters: 'two installations', requests: ['delete a Machine', 'drain for maintenance'] },
  },
  {
    name: 'an undo is retried in a cluster that has been torn down',
    shows: /has been torn down/,
    edits: [['controller/observe.ts', 'return clusterGone ?', 'return false ?']],
    focus: { ...scaleDowns, clusters: 'two', troubles: ['tear the workload cluster down'] },
  },
];
