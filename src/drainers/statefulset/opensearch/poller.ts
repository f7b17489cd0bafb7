import type { BackendDeps } from '../deps.js';
import { type Address, Connection } from './connection.js';
import { readView, type View } from './view.js';

const SHORTEST_POLL_MS = 1000;
const LONGEST_POLL_MS = 15_000;
/** A cluster manager is to spend at most a fifth of its time on our routing tables. */
const WAIT_PER_POLL_TIME = 4;

/** Reads clusters, and keeps track of what that costs. */
export class Poller {
  /** How long to wait between polls, going by what the latest one cost. */
  pollMs = SHORTEST_POLL_MS;

  constructor(private readonly deps: BackendDeps) {}

  /** The result of a poll that began after the one with this number. */
  view(address: Address, afterPoll = this.deps.polls.last): Promise<View> {
    const { url, credentialsSecretRef, caSecretRef } = address.endpoint;
    const cluster = [address.namespace, url, credentialsSecretRef, caSecretRef];
    return this.deps.polls.share(cluster, afterPoll, () => this.poll(address));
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
