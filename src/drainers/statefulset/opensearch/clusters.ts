import { type Address, Connection, type ConnectionDeps } from './connection.js';
import { SharedReads } from './shared-reads.js';
import { readView, type View } from './view.js';

const SHORTEST_POLL_MS = 1000;
const LONGEST_POLL_MS = 15_000;
/** A cluster manager is to spend at most a fifth of its time on our routing tables. */
const WAIT_PER_POLL_TIME = 4;

/** Polls clusters, once for all who ask together. */
export class Clusters {
  /** How long to wait between polls, going by what the latest one cost. */
  pollMs = SHORTEST_POLL_MS;
  private readonly polls = new SharedReads<View>();

  constructor(private readonly wiring: ConnectionDeps) {}

  /** Callers take this before their first await, so that those who began together share a poll. */
  mark(): number {
    return this.polls.mark();
  }

  /** By a poll that began after the mark. */
  view(address: Address, mark = this.mark()): Promise<View> {
    const { url, credentialsSecretRef, caSecretRef } = address.endpoint;
    const key = JSON.stringify([address.namespace, url, credentialsSecretRef, caSecretRef]);
    return this.polls.after(mark, key, () => this.poll(address));
  }

  private async poll(address: Address): Promise<View> {
    const { clock } = this.wiring.client;
    const connection = await Connection.open(this.wiring, address);
    const began = clock.monotonic();
    const view = await readView(connection);
    this.pollMs = Math.min(
      LONGEST_POLL_MS,
      Math.max(SHORTEST_POLL_MS, (clock.monotonic() - began) * WAIT_PER_POLL_TIME),
    );
    return view;
  }
}
