import { blocked, type Blocker } from '../../../api/blocker.js';
import type { Drain } from '../../../api/drain.js';
import { drainName, PLACEHOLDER_DRAIN_ANNOTATION, PLACEHOLDER_NODE_ANNOTATION } from '../../../api/names.js';
import { isTerminating } from '../../../api/object.js';
import type { ClusterRef } from '../../../api/target.js';
import { messageOf } from '../../../api/text.js';
import type { KubeClient, Scope } from '../../../kube/client.js';
import { Notifier } from '../../../kube/clock.js';
import { Informer } from '../../../kube/informer.js';
import { INSTALLATION_NAME, type InstallationDeps } from '../../../kube/installation.js';
import { keepCurrent } from '../../../kube/keep-current.js';
import { subjectOf, trimPod } from '../../../kube/pods.js';
import { type Deployment, DEPLOYMENTS, type Pod, PODS } from '../../../kube/resources.js';
import { PLACEHOLDER_NAME, placeholderNameOf, placeholderPod, type PlaceholderRequest } from './placeholder-pod.js';

/** A new coordinator's drains need this long to ask again for the placeholders that it has found. */
const TAKE_OVER_MS = 10_000;
/** A little more than the scheduler's longest back-off. After that, a placeholder is Pending for a reason of its own. */
const WAIT_FOR_SCHEDULER_MS = 15_000;

interface Wanted extends PlaceholderRequest {
  /** Why it could not be created. */
  error?: string;
  /** Since when its pod has had room, on the monotonic clock. The replacement may now preempt it, so it is not created again. */
  hasRoomSince?: number;
}

/** `client` is for the cluster of the nodes, and `local` for draingate's own. */
export interface PlaceholdersDeps extends InstallationDeps {
  local: KubeClient;
  cluster: ClusterRef | undefined;
}

function scopeIn(namespace: string): Scope {
  return { namespace, labelSelector: { matchLabels: { 'app.kubernetes.io/name': PLACEHOLDER_NAME } } };
}

/** The name of the placeholder's Drain. A workload cluster may run a draingate of its own, whose Drains are named otherwise. */
function ownDrainOf({ metadata: { annotations = {} } }: Pod, cluster: ClusterRef | undefined): string | undefined {
  const name = drainName({ kind: 'Node', name: annotations[PLACEHOLDER_NODE_ANNOTATION] ?? '', cluster });
  return annotations[PLACEHOLDER_DRAIN_ANNOTATION] === name ? name : undefined;
}

/** For an undo, which may run with no server. */
export async function deletePlaceholders(deps: Omit<PlaceholdersDeps, 'local' | 'log'>, drain: string): Promise<void> {
  const { items } = await deps.client.list(PODS, scopeIn(deps.namespace), trimPod);
  for (const pod of items) if (ownDrainOf(pod, deps.cluster) === drain) await deps.client.delete(PODS, pod);
}

/** Keeps the placeholder pods of one cluster to those that its running drains ask for, until the client's signal aborts. */
export class Placeholders {
  /** By the placeholder's name. */
  private readonly wanted = new Map<string, Wanted>();
  /** The names of those that a drain of this coordinator no longer wants, which need not wait for the takeover. */
  private readonly withdrawn = new Set<string>();
  private readonly pods: Informer<Pod>;
  private readonly changed: Notifier;

  constructor(private readonly deps: PlaceholdersDeps) {
    this.pods = new Informer(deps.client, PODS, { ...scopeIn(deps.namespace), trim: trimPod });
    this.changed = new Notifier(deps.client.clock);
    this.pods.subscribe(this.changed.notify);
  }

  /** Asks for a placeholder for the pod. Returns the pod's blocker with a word on that. */
  ask(pod: Pod, needs: PlaceholderRequest['needs'], drain: Drain, blocker: Blocker): Blocker {
    const name = placeholderNameOf(pod);
    const earlier = this.wanted.get(name);
    if (!earlier || earlier.hasRoomSince !== undefined) this.changed.notify();
    const wanted = Object.assign(earlier ?? ({} as Wanted), { pod, needs, drain, hasRoomSince: undefined });
    this.wanted.set(name, wanted);
    const note = this.placeholderOf(pod)
      ? `Pod ${this.deps.namespace}/${name} asks an autoscaler for one.`
      : wanted.error && `No placeholder pod can ask an autoscaler for one: ${wanted.error}`;
    return note ? blocked(subjectOf(pod), 'NoRoom', `${blocker.message} ${note}`) : blocker;
  }

  /** For a pod that now has room. Other Pending pods may be about to take that, which only the scheduler knows. */
  whyToWait(pod: Pod): Blocker | undefined {
    const wanted = this.wanted.get(placeholderNameOf(pod));
    if (!wanted) return undefined;
    const now = this.deps.client.clock.monotonic();
    wanted.hasRoomSince ??= now;
    if (!this.isPending(pod) || now - wanted.hasRoomSince >= WAIT_FOR_SCHEDULER_MS) return undefined;
    const message = 'There is room now. It is evicted once its placeholder pod has been scheduled.';
    return blocked(subjectOf(pod), 'NoRoom', message);
  }

  withdraw(pod: Pod): void {
    if (!this.wanted.delete(placeholderNameOf(pod))) return;
    this.withdrawn.add(placeholderNameOf(pod));
    this.changed.notify();
  }

  /** Whether the pod has a placeholder that has no node. */
  isPending(pod: Pod): boolean {
    const placeholder = this.placeholderOf(pod);
    return placeholder !== undefined && !placeholder.spec?.nodeName;
  }

  async run(): Promise<void> {
    const { clock } = this.deps.client;
    const takenOverAt = clock.monotonic() + TAKE_OVER_MS;
    await this.pods.start();
    await keepCurrent(this.deps, 'create or delete placeholder pods', this.changed, async () => {
      const untilTakenOverMs = takenOverAt - clock.monotonic();
      const results = await Promise.allSettled([
        ...this.createMissing(),
        ...this.deleteUnwanted(untilTakenOverMs <= 0),
      ]);
      for (const result of results) if (result.status === 'rejected') throw result.reason;
      return untilTakenOverMs > 0 ? untilTakenOverMs : Infinity;
    });
  }

  private createMissing(): Promise<void>[] {
    const { client, local, namespace } = this.deps;
    const missing = [...this.wanted.values()].filter(
      ({ pod, hasRoomSince }) => hasRoomSince === undefined && !this.placeholderOf(pod),
    );
    let reading: Promise<Deployment | undefined> | undefined;
    return missing.map(async (wanted) => {
      try {
        const installation = await (reading ??= local.get(DEPLOYMENTS, { namespace, name: INSTALLATION_NAME }));
        if (!installation)
          throw new Error(`there is no Deployment ${namespace}/${INSTALLATION_NAME} to take the image from`);
        this.pods.upsert(await client.create(PODS, placeholderPod(wanted, installation), namespace));
        wanted.error = undefined;
      } catch (error) {
        wanted.error = messageOf(error);
        throw error;
      }
    });
  }

  private deleteUnwanted(hasTakenOver: boolean): Promise<unknown>[] {
    const { client, cluster } = this.deps;
    if (hasTakenOver) this.withdrawn.clear();
    return this.pods
      .values()
      .filter((pod) => ownDrainOf(pod, cluster) && !isTerminating(pod) && !this.wanted.has(pod.metadata.name))
      .filter(({ metadata }) => hasTakenOver || this.withdrawn.has(metadata.name))
      .map((pod) => client.delete(PODS, pod));
  }

  private placeholderOf(pod: Pod): Pod | undefined {
    return this.pods.get(placeholderNameOf(pod), this.deps.namespace);
  }
}
