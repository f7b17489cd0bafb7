import type { Blocker } from '../../api/blocker.js';
import type { OnTimeout } from '../../api/fields.js';
import { describeTarget } from '../../api/names.js';
import { diesFirst, withNotice, withoutNotice } from '../../api/not-ready.js';
import { instant, toTheSecond } from '../../api/time.js';
import { budgetsOf } from '../../kube/pods.js';
import { BUDGETS, type Pod } from '../../kube/resources.js';
import { describeNotReady } from '../../providers/dead-nodes.js';
import type { Evacuation } from './evacuation.js';

const LOOK_EVERY_MS = 1000;
const TELL_AFTER_MS = 10_000;
/** Well within the hour for which an API server keeps an Event. */
const REPEAT_AFTER_MS = 10 * 60_000;

const AT_DEADLINE: Record<OnTimeout, string> = {
  Fail: 'then gives up',
  Proceed: 'then lets the node go with the pod on it',
  Force: 'then deletes the pod',
};

/** Tells a team that has rights in its own namespace only that its pod blocks a drain: on the pod, and on its budgets. */
export class OwnerEvents {
  /** By pod UID, on the monotonic clock. */
  private blockedSince = new Map<string, number>();
  /** By the UID of a pod or a budget. */
  private readonly told = new Map<string, { reason: string; at: number }>();
  private lookedAt = -Infinity;

  constructor(private readonly evacuation: Evacuation) {}

  /** `read` is called at most once a second. */
  update(read: () => { pod: Pod; blocker: Blocker }[]): void {
    const now = this.evacuation.client.clock.monotonic();
    if (now - this.lookedAt < LOOK_EVERY_MS) return;
    this.lookedAt = now;
    const blocked = read().filter(({ blocker }) => !blocker.progress);
    const since = ({ metadata }: Pod): number => this.blockedSince.get(metadata.uid) ?? now;
    this.blockedSince = new Map(blocked.map(({ pod }) => [pod.metadata.uid, since(pod)]));
    for (const { pod, blocker } of blocked) if (now - since(pod) >= TELL_AFTER_MS) this.tell(pod, blocker, now);
  }

  private tell(pod: Pod, { reason, message }: Blocker, now: number): void {
    const { task, deps } = this.evacuation;
    const { metadata, spec, status: { deadline, onTimeout } = {} } = task.drain();
    const waits = `The drain of ${describeTarget(spec.target)} (Drain ${metadata.name}) waits for pod ${pod.metadata.name}`;
    const nodeNotReady = describeNotReady(deps.nodeState());
    const until = diesFirst({ nodeNotReady, deadline })
      ? 'until then'
      : `until ${toTheSecond(instant(deadline))}, and ${AT_DEADLINE[onTimeout as OnTimeout]}`;
    const text = withNotice(`${waits} ${until}. ${reason}: ${withoutNotice(message, nodeNotReady)}`, nodeNotReady);
    const isOfBudget = reason === 'DisruptionBudget' || reason === 'MultipleBudgets';
    const budgets = isOfBudget ? budgetsOf(pod, this.evacuation.budgets().values()) : [];
    const objects = [
      { apiVersion: 'v1', kind: 'Pod', ...pod.metadata },
      ...budgets.map((budget) => ({ apiVersion: BUDGETS.apiVersion, kind: 'PodDisruptionBudget', ...budget.metadata })),
    ];
    for (const { apiVersion, kind, namespace, name, uid } of objects) {
      const last = this.told.get(uid);
      if (last?.reason === reason && now - last.at < REPEAT_AFTER_MS) continue;
      const object = { apiVersion, kind, namespace, name, uid };
      if (deps.events.emit(deps.client, object, 'Warning', 'HoldsDrain', text)) this.told.set(uid, { reason, at: now });
    }
  }
}
