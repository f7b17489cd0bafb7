/** A pod that calls every Service of its namespace five times a second, and logs how each call ended. */
import { create, kubectl, list, waitFor } from './programs.js';
import { IDLE, PORT, running } from './workloads.js';

export interface Count {
  calls: number;
  failed: number;
  /** The number of each such call, with its exit code: 1 if it was refused, and 143 if it took over 3 s. */
  failures: string[];
}

/** How many calls in a row show that a Service is steady. */
const STEADY_CALLS = 5;

export class Client {
  private readonly startedAt = new Map<string, number>();

  private constructor(
    private readonly namespace: string,
    private readonly services: string[],
  ) {}

  /** Returns once every Service answers steadily. Only later calls count. */
  static async start(namespace: string, nodeName: string): Promise<Client> {
    const services = await list('services', '--namespace', namespace);
    // By address, since the cluster's DNS pods may be on the drained node too.
    const loops = services.map(({ metadata: { name }, spec: { clusterIP } }) => {
      const host = clusterIP.includes(':') ? `[${clusterIP}]` : clusterIP;
      const call = `timeout 3 wget -q -O /dev/null http://${host}:${PORT}/ 2>/dev/null`;
      // No call waits for the one before it, or an outage in which calls hang would count for little.
      const logged = `{ ${call} && echo ${name} $n ok || echo ${name} $n exit=$?; } &`;
      return `n=0; while :; do ${logged} n=$((n + 1)); sleep 0.2; done &`;
    });
    const spec = { ...running([...loops, IDLE].join('\n')), nodeName, restartPolicy: 'Never' };
    await create({ apiVersion: 'v1', kind: 'Pod', metadata: { namespace, name: 'client' }, spec });
    await kubectl('wait', 'pod/client', '--namespace', namespace, '--for=condition=Ready', '--timeout=90s');
    const client = new Client(
      namespace,
      services.map(({ metadata }) => metadata.name),
    );
    for (const [service, results] of await client.steady()) client.startedAt.set(service, results.length);
    return client;
  }

  /** Each Service's calls since the start, up to when all answer steadily again. */
  async counts(): Promise<Record<string, Count>> {
    const entries = [...(await this.steady())].map(([service, results]) => {
      const counted = results.slice(this.startedAt.get(service));
      const failures = counted.flatMap((result, call) => (result === 'ok' ? [] : `${call} ${result}`));
      return [service, { calls: counted.length, failed: failures.length, failures }];
    });
    return Object.fromEntries(entries);
  }

  /** Each Service's results in the order of the calls, up to the first call that has yet to end. */
  private async results(): Promise<Map<string, string[]>> {
    const log = await kubectl('logs', 'client', '--namespace', this.namespace);
    const byCall = new Map([...log.matchAll(/^(\S+ \d+) (ok|exit=\d+)$/gm)].map(([, call, result]) => [call, result]));
    const resultsOf = (service: string) => {
      const results: string[] = [];
      while (byCall.has(`${service} ${results.length}`)) results.push(byCall.get(`${service} ${results.length}`)!);
      return results;
    };
    return new Map(this.services.map((service) => [service, resultsOf(service)]));
  }

  private async steady(): Promise<Map<string, string[]>> {
    const before = await this.results();
    return waitFor('every Service to answer steadily', async () => {
      const now = await this.results();
      const isSteady = (service: string) => {
        const latest = now.get(service)!.slice(before.get(service)!.length).slice(-STEADY_CALLS);
        return latest.length === STEADY_CALLS && latest.every((result) => result === 'ok');
      };
      return this.services.every(isSteady) && now;
    });
  }
}
