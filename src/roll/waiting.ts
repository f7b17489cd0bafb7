// How one node of a roll waits, and the ways in which its turn can end early.
import { clamp } from 'es-toolkit';
import { DEFAULT_READY_TIMEOUT } from '../api/roll.js';
import { parseDuration } from '../api/time.js';
import type { KubeClient } from '../kube/client.js';
import { Notifier, pause } from '../kube/clock.js';
import type { RollProgress } from './progress.js';

/** Watches announce changes. This bounds how long it takes to notice that time has passed. */
export const TICK_MS = 2000;
const SHORTEST_POLL_MS = 100;
/** A poll comes at most this share of the whole wait late. */
const POLL_SHARE = 0.1;
/** A shorter wait is not worth a write. */
const SHOW_AFTER_MS = 1000;

/** The roll stops at this node, which stays as it is. */
export class NodeFailed extends Error {}
/** The node could not be emptied or checked, so its command has not run. */
export class NodeBlocked extends NodeFailed {}
/** The roll is stopping or is held, for a reason that has nothing to do with this node. */
export class Interrupted extends Error {}
export class NodeGone extends Error {}

/** For `catch`, before the node's command. */
export function asBlocked(error: unknown): never {
  throw error instanceof NodeFailed ? new NodeBlocked(error.message) : error;
}

export class NodeWaits {
  private readonly notifier: Notifier;

  constructor(
    private readonly client: KubeClient,
    private readonly progress: RollProgress,
    private readonly name: string,
  ) {
    this.notifier = new Notifier(client.clock);
  }

  wake(): void {
    this.notifier.notify();
  }

  /** Until the node's Drain or the Roll changes, or a tick has passed. */
  async forChange(): Promise<void> {
    await this.notifier.wait(TICK_MS, this.client.signal);
    this.client.signal.throwIfAborted();
  }

  /**
   * Polls until `look` no longer names anything to wait for, and shows what it names as the node's message. It fails after the
   * roll's readyTimeout, without the time for which `isTimed` was false.
   */
  async while(look: () => Promise<string | undefined>, isTimed = (): boolean => true): Promise<void> {
    const { clock, signal } = this.client;
    const began = clock.monotonic();
    for (let [timedMs, lookedAt] = [0, began]; ;) {
      const awaited = await look();
      if (awaited === undefined) return;
      const now = clock.monotonic();
      [timedMs, lookedAt] = [timedMs + (isTimed() ? now - lookedAt : 0), now];
      const { readyTimeout = DEFAULT_READY_TIMEOUT } = this.progress.spec;
      if (timedMs >= parseDuration(readyTimeout))
        throw new NodeFailed(`gave up after ${readyTimeout} of waiting for ${awaited}`);
      if (now - began >= SHOW_AFTER_MS) await this.show(`waiting for ${awaited}`);
      await pause(clock, clamp((now - began) * POLL_SHARE, SHORTEST_POLL_MS, TICK_MS), signal);
      signal.throwIfAborted();
    }
  }

  async show(message: string | undefined): Promise<void> {
    if (this.progress.node(this.name).message !== message) await this.progress.record(this.name, { message });
  }
}
