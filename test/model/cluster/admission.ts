import type { Json } from '../../sandbox/client.js';
import type { Replica } from '../replicas.js';
import type { Cluster } from './cluster.js';
import { mergePatch } from './store.js';

const WEBHOOK_TIMEOUT_MS = 10_000;
const GROUPS = { nodes: '', machines: 'cluster.x-k8s.io', machinesets: 'cluster.x-k8s.io', statefulsets: 'apps' };

/** A DELETE, or with `replicas` a write to `/scale`. */
export interface Request {
  user: string;
  plural: string;
  object: Json;
  replicas?: number;
}

export interface Answer {
  allowed: boolean;
  reason: string;
  /** It came at once, so it cannot have waited for a read. */
  immediate: boolean;
}

function reviewOf({ user, plural, object, replicas }: Request) {
  const { name, namespace, uid, resourceVersion } = object.metadata;
  const scale = (count: number) => ({
    metadata: { name, uid, resourceVersion },
    spec: { replicas: count || undefined },
  });
  const change =
    replicas === undefined
      ? { operation: 'DELETE', oldObject: object }
      : { operation: 'UPDATE', subResource: 'scale', oldObject: scale(object.spec.replicas), object: scale(replicas) };
  const resource = { group: GROUPS[plural], version: object.apiVersion.split('/').at(-1), resource: plural };
  const request = { uid: 'review', resource, name, namespace, userInfo: { username: user }, ...change };
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request };
}

/** The API server's side of the webhook. It fails closed, and reviews again an object that changed meanwhile. */
export class Admission {
  /** Each is told of a review as it begins, and returns what to tell of its answer. */
  readonly observers: ((request: Request, replica: Replica) => (answer: Answer) => void)[] = [];
  private readonly chance;

  constructor(private readonly cluster: Cluster) {
    this.chance = cluster.world.chance(`admission of ${cluster.name}`);
  }

  /** Whether the request went through. */
  async request(user: string, plural: string, name: string, replicas?: number, via?: number): Promise<boolean> {
    const { store, policy, world } = this.cluster;
    for (let tries = 0; tries < 3; tries++) {
      const object = store.get(plural, name);
      if (this.cluster.gone || !object || object.metadata.deletionTimestamp) return true;
      const gated = policy && (replicas === undefined || replicas < object.spec.replicas);
      if (gated && !(await this.review({ user, plural, object, replicas }, via))) return false;
      await world.clock.sleep(this.chance.between(0, 5));
      if (store.get(plural, name) !== object) continue;
      if (replicas === undefined) store.delete(user, plural, name);
      else store.replace(user, plural, mergePatch(object, { spec: { replicas } }));
      return true;
    }
    return false;
  }

  private review(request: Request, via = this.chance.between(0, 1)) {
    const { replicas, world } = this.cluster;
    const replica = replicas.at(via) ?? replicas.at(1 - via);
    if (!replica) return false;
    const listeners = this.observers.map((observe) => observe(request, replica));
    return new Promise<boolean>((resolve) => {
      let timedOut = false;
      const cancel = world.clock.after(WEBHOOK_TIMEOUT_MS, () => {
        timedOut = true;
        resolve(false);
      });
      // A process that was stopped still reads and handles a review that the API server has given up on.
      replica.process.deliver(request, async () => {
        const pending = replica.handle(world.product.decodeReview(reviewOf(request)));
        const { verdict, reason, message } = await pending;
        const allowed = verdict !== 'Denied' && !replica.dead && !timedOut;
        const what = request.replicas === undefined ? 'delete' : `scale to ${request.replicas}`;
        const answer = `${replica.name} says ${verdict} (${reason}) ${message.slice(0, 150)}`;
        world.trace.note(`${request.user}: ${what} ${request.object.metadata.name}: ${answer}`);
        for (const tell of listeners) tell({ allowed, reason, immediate: !('then' in pending) });
        cancel();
        resolve(allowed);
      });
    });
  }
}
