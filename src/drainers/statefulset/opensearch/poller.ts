import { LRUCache } from 'lru-cache';
import { type Address, Connection, type ConnectionDeps } from './connection.js';
import { readView, type View } from './view.js';

const SHORTEST_POLL_MS = 1000;
const LONGEST_POLL_MS = 15_000;
/** A cluster manager is to spend at most a fifth of its time on our routing tables. */
const WAIT_PER_POLL_TIME = 4;
/** More clusters than a policy can name. */
const MAX_CLUSTERS = 256;

/** Runs one poll at a time for each cluster, and shares it among all who asked before it began. */
export class Poller {
  /** How long to wait between polls, going by what the latest one cost. */
  pollMs = SHORTEST_POLL_MS;
  /** The sequence number of the latest poll to begin, of any cluster. */
  lastPoll = 0;
  private readonly latest = new LRUCache<string, { sequence: number; view: Promise<View> }>({ max: MAX_CLUSTERS });

  constructor(private readonly deps: ConnectionDeps) {}

  /** The result of a poll that began after the one with this number. It starts one if there is none. */
  async view(address: Address, afterPoll = this.lastPoll): Promise<View> {
    const { url, credentialsSecretRef, caSecretRef } = address.endpoint;
    const key = JSON.stringify([address.namespace, url, credentialsSecretRef, caSecretRef]);
    const earlier = this.latest.get(key);
    if (earlier && earlier.sequence <= afterPoll) await Promise.allSettled([earlier.view]);
    const current = this.latest.get(key);
    if (current && current.sequence > afterPoll) return current.view;
    const started = { sequence: ++this.lastPoll, view: this.poll(address) };
    this.latest.set(key, started);
    return started.view;
  }

  private async poll(address: Address): Promise<View> {
    const { clock } = this.deps.client;
    const connection = await Connection.open(this.deps, address);
    const began = clock.monotonic();
    const view = await readView(connection);
    const waitMs = (clock.monotonic() - began) * WAIT_PER_POLL_TIME;
    this.pollMs = Math.min(LONGEST_POLL_MS, Math.max(SHORTEST_POLL_MS, waitMs));
    return view;
  }
}
