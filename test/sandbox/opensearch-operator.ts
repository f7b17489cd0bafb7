import { paths, type Json, type Reply } from './client.js';
import type { Sandbox } from './sandbox.js';
import { until } from './wait.js';

export const guardedLabels = { 'draingate.io/statefulsets': 'guarded', 'draingate.io/evictions': 'guarded' };

/** Writes to the StatefulSet `data` of one namespace the way the OpenSearch operator does. */
export class Operator {
  readonly path: string;

  constructor(
    private readonly sandbox: Sandbox,
    readonly namespace: string,
  ) {
    this.path = `/apis/apps/v1/namespaces/${namespace}/statefulsets/data`;
  }

  drainOf(member: string): string {
    return `pod-${this.namespace}.${member}`;
  }

  /**
   * One PUT of the whole object, repeated only when the controller's own status write got in first. A dry run goes to
   * /scale, since that gets the real verdict.
   */
  async put(replicas: number, { dryRun = false } = {}): Promise<Reply> {
    const { api } = this.sandbox;
    return until('a PUT without a conflict', async () => {
      const url = this.path + (dryRun ? '/scale?dryRun=All' : '');
      const set = await api.get(url);
      const reply = await api.request('PUT', url, { ...set, spec: { ...set.spec, replicas } });
      return reply.status !== 409 && reply;
    });
  }

  /** Asks until it is let through, and returns the denials. */
  async putUntilAccepted(replicas: number, options?: { dryRun?: boolean }): Promise<string[]> {
    const denials: string[] = [];
    await until(
      () => `${replicas} replicas to be accepted: ${denials.at(-1)}`,
      async () => {
        const { status, body } = await this.put(replicas, options);
        if (status !== 200) denials.push(body.message);
        return status === 200;
      },
      { interval: 300 },
    );
    return denials;
  }

  evict(name: string, query = ''): Promise<Reply> {
    const { namespace } = this;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace, name } };
    return this.sandbox.api.request('POST', `/api/v1/namespaces/${namespace}/pods/${name}/eviction${query}`, eviction);
  }

  /** Waits until the member's Drain shows a blocker with that reason, and returns it. */
  blocker(member: string, reason: string): Promise<Json> {
    let status: Json;
    return until(
      () => `${member} to be blocked by ${reason}; its status is ${JSON.stringify(status)}`,
      async () => {
        status = (await this.sandbox.api.find(paths.drain(this.drainOf(member))))?.status;
        return status?.blockers?.find((blocker: Json) => blocker.reason === reason);
      },
      { interval: 100 },
    );
  }
}
