import { join } from 'node:path';
import type { Child } from './child.js';
import type { Json } from './client.js';
import { freePort } from './ports.js';

/** etcd's default limit on the operations of one transaction. */
const MAX_OPERATIONS = 128;

/** A single etcd member on loopback, and direct access to the keys that the API server keeps in it. */
export class Etcd {
  private constructor(
    readonly url: string,
    readonly child: Child,
  ) {}

  static async start(directory: string, spawn: (args: string[]) => Child): Promise<Etcd> {
    const [client, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
    const child = spawn([
      `--data-dir=${join(directory, 'etcd')}`,
      `--listen-client-urls=${client}`,
      `--advertise-client-urls=${client}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      '--heartbeat-interval=20',
      '--election-timeout=100',
      '--unsafe-no-fsync',
      '--logger=zap',
      '--log-level=error',
    ]);
    return new Etcd(client, child);
  }

  /** The revision of each object's last change, by its key, such as `/registry/pods/default/web`. */
  async revisions(): Promise<Map<string, string>> {
    const range = { key: btoa('/registry/'), range_end: btoa('/registry0'), keys_only: true };
    const { kvs = [] } = await this.call('range', range);
    return new Map(kvs.map(({ key, mod_revision }: Json) => [atob(key), mod_revision]));
  }

  /** Deletes in the given order. Watchers see ordinary deletions, but no finalizer or webhook has a say. */
  async delete(keys: string[]): Promise<void> {
    const operations = keys.map((key) => ({ request_delete_range: { key: btoa(key) } }));
    while (operations.length > 0) await this.call('txn', { success: operations.splice(0, MAX_OPERATIONS) });
  }

  /** Stores values by their keys, far faster than an API server could, and with none of its checks. */
  async put(values: [key: string, value: string][]): Promise<void> {
    const operations = values.map(([key, value]) => ({ request_put: { key: btoa(key), value: btoa(value) } }));
    while (operations.length > 0) await this.call('txn', { success: operations.splice(0, MAX_OPERATIONS) });
  }

  private async call(method: string, body: Json): Promise<Json> {
    const request = { method: 'POST', body: JSON.stringify(body), signal: AbortSignal.timeout(60_000) };
    const response = await fetch(`${this.url}/v3/kv/${method}`, request);
    if (!response.ok) throw new Error(`etcd refused a ${method}: ${await response.text()}`);
    return response.json();
  }
}
