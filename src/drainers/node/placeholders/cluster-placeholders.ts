import { drainName, PLACEHOLDER_DRAIN_ANNOTATION, PLACEHOLDER_NODE_ANNOTATION } from '../../../api/names.js';
import { isTerminating } from '../../../api/object.js';
import type { ClusterRef } from '../../../api/target.js';
import { messageOf } from '../../../api/text.js';
import type { KubeClient, Scope } from '../../../kube/client.js';
import { Notifier, pause } from '../../../kube/clock.js';
import { Informer } from '../../../kube/informer.js';
import { INSTALLATION_NAME } from '../../../kube/installation.js';
import { DEPLOYMENTS, type Pod, PODS } from '../../../kube/resources.js';
import { trimPod } from '../../../kube/pods.js';
import { PLACEHOLDER_NAME, placeholderPod, type PlaceholderRequest } from './placeholder-pod.js';

/** A new coordinator's drains need this long to ask again for the placeholders that it has found. */
const TAKE_OVER_MS = 10_000;
const AFTER_ERROR_MS = 5000;
/** A placeholder that is preempted or deleted again and again is not made anew any faster. */
const SHORTEST_INTERVAL_MS = 200;

export interface PlaceholdersDeps {
  /** The cluster of the nodes, and draingate's own. */
  client: KubeClient;
  local: KubeClient;
  cluster: ClusterRef | undefined;
  namespace: string;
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
export async function deletePlaceholders(deps: Omit<PlaceholdersDeps, 'local'>, drain: string): Promise<void> {
  const { items } = await deps.client.list(PODS, scopeIn(deps.namespace), trimPod);
  for (const pod of items) if (ownDrainOf(pod, deps.cluster) === drain) await deps.client.delete(PODS, pod);
}

/** Keeps the placeholder pods of one cluster to those that its running drains ask for, until the client's signal aborts. */
export class ClusterPlaceholders {
  /** By the placeholder's name. With null it is kept if it exists, and not created. */
  private readonly requests = new Map<string, PlaceholderRequest | null>();
  private readonly errors = new Map<string, string>();
  /** The names of the placeholders that a drain of this coordinator has asked for, until they have gone. */
  private readonly known = new Set<string>();
  private readonly pods: Informer<Pod>;
  private readonly notifier: Notifier;

  constructor(private readonly deps: PlaceholdersDeps) {
    this.pods = new Informer(deps.client, PODS, { ...scopeIn(deps.namespace), trim: trimPod });
    this.notifier = new Notifier(deps.client.clock);
    this.pods.subscribe(this.notifier.notify);
  }

  ask(name: string, request: PlaceholderRequest): void {
    if (!this.requests.get(name)) this.notifier.notify();
    this.requests.set(name, request);
    this.known.add(name);
  }

  /** Its pod is about to move, and the replacement may preempt it. */
  keepOnly(name: string): void {
    this.requests.set(name, null);
  }

  withdraw(name: string): void {
    this.requests.delete(name);
    this.errors.delete(name);
    this.notifier.notify();
  }

  get(name: string): Pod | undefined {
    return this.pods.get(name, this.deps.namespace);
  }

  /** Why it could not be created. */
  errorOf(name: string): string | undefined {
    return this.errors.get(name);
  }

  async run(): Promise<void> {
    const { clock, signal } = this.deps.client;
    const takenOverAt = clock.monotonic() + TAKE_OVER_MS;
    await this.pods.start();
    while (!signal.aborted) {
      const hasTakenOver = clock.monotonic() >= takenOverAt;
      const results = await Promise.all([...this.createMissing(), ...this.deleteUnwanted(hasTakenOver)]);
      const hasFailed = results.includes(false);
      if (results.length > 0) await pause(clock, SHORTEST_INTERVAL_MS, signal);
      await this.notifier.wait(
        hasFailed ? AFTER_ERROR_MS : hasTakenOver ? Infinity : takenOverAt - clock.monotonic(),
        signal,
      );
    }
  }

  private createMissing(): Promise<boolean>[] {
    const { client, local, namespace } = this.deps;
    const missing = [...this.requests].flatMap(([name, request]) =>
      request && !this.get(name) ? { name, request } : [],
    );
    if (missing.length === 0) return [];
    const reading = local.get(DEPLOYMENTS, { namespace, name: INSTALLATION_NAME });
    return missing.map(async ({ name, request }) => {
      try {
        const installation = await reading;
        if (!installation)
          throw new Error(`there is no Deployment ${namespace}/${INSTALLATION_NAME} to take the image from`);
        this.pods.upsert(await client.create(PODS, placeholderPod(request, installation), namespace));
        this.errors.delete(name);
        return true;
      } catch (error) {
        if (this.requests.has(name)) this.errors.set(name, messageOf(error));
        return false;
      }
    });
  }

  private deleteUnwanted(hasTakenOver: boolean): Promise<boolean>[] {
    const { client, cluster } = this.deps;
    for (const name of this.known) if (!this.requests.has(name) && !this.get(name)) this.known.delete(name);
    return this.pods
      .values()
      .filter((pod) => ownDrainOf(pod, cluster) && !isTerminating(pod) && !this.requests.has(pod.metadata.name))
      .filter(({ metadata }) => hasTakenOver || this.known.has(metadata.name))
      .map((pod) =>
        client.delete(PODS, pod).then(
          () => true,
          () => false,
        ),
      );
  }
}
