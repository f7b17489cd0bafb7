import type { Drain } from '../../api/drain.js';
import { describeTarget } from '../../api/names.js';
import { firstFew, messageOf } from '../../api/text.js';
import { Notifier } from '../../kube/clock.js';
import { Informer } from '../../kube/informer.js';
import { DRAINS } from '../../kube/resources.js';
import type { Connection } from './connection.js';
import { blockerLines, headline, stateOf, viewsOf } from './drain-view.js';
import { EXIT, Stop } from './exit.js';
import type { DrainView } from './results.js';
import type { Line } from './terminal.js';

const BLOCKERS_SHOWN = 5;
const REDRAW_MS = 1000;
const UNANSWERED_MS = 10_000;
const OUT_OF_TOUCH_MS = 120_000;

/** The error for drains that did not finish. A failure comes before the cancellations that it caused. */
export function blockedBy(views: readonly DrainView[], { suggest }: Connection): Stop | undefined {
  const failed = views.filter(({ phase }) => phase === 'Failed');
  const ended = failed.length > 0 ? failed : views.filter(({ phase }) => phase === 'Cancelled');
  if (ended.length === 0) return undefined;
  const which = firstFew(ended.map((view) => `${describeTarget(view.target)} is ${stateOf(view)}`));
  const retry = suggest(`drain ${ended.map(({ name }) => `drain/${name}`).join(' ')}`);
  const remedy = failed.length > 0 ? 'clear the blockers, then run' : 'to start again, run';
  return new Stop(EXIT.blocked, `the drain of ${which}: ${remedy} ${retry}`);
}

/** Watches Drains for a command that waits on some of them, and shows their progress. */
export class Follower {
  readonly drains: Informer<Drain>;
  /** The Drains that the command waits on now. */
  names: string[] = [];
  private readonly notifier: Notifier;
  private readonly said = new Map<string, Set<string>>();
  private lastAnswer: number;
  private lastTouch: number;

  constructor(
    private readonly connection: Connection,
    private readonly advice: (drains: Drain[]) => string[] = () => [],
  ) {
    const { client } = connection;
    this.drains = new Informer(client, DRAINS);
    this.notifier = new Notifier(client.clock);
    this.lastAnswer = this.lastTouch = client.clock.now();
    this.drains.subscribe((current, previous) => {
      if (this.names.includes((current ?? previous)?.metadata.name ?? '')) this.notifier.notify();
    });
  }

  current(): Drain[] {
    return this.names.flatMap((name) => this.drains.get(name) ?? []);
  }

  /** Shows progress, and sleeps until a Drain changes or a moment has passed. Throws when the wait is over. */
  async pause(answered: (drain: Drain) => boolean, longestMs = REDRAW_MS): Promise<void> {
    const { client, waitUntil } = this.connection;
    const now = client.clock.now();
    if (!this.drains.error) this.lastTouch = now;
    else if (now - this.lastTouch > OUT_OF_TOUCH_MS) throw this.drains.error;
    if (this.current().every(answered)) this.lastAnswer = now;
    this.show(viewsOf(this.current().filter(answered)), now);
    if (now >= waitUntil) throw new Stop(EXIT.stillRunning, '--max-wait ran out');
    await this.notifier.wait(Math.min(longestMs, REDRAW_MS, waitUntil - now), client.signal);
    client.signal.throwIfAborted();
  }

  /** Says, for a command that ends early, what is still running, and how to cancel it. */
  withWhatRuns(error: unknown): unknown {
    const held = viewsOf(this.current()).filter(({ phase, goneTime }) => !goneTime && !/Failed|Cancelled/.test(phase));
    if (held.length === 0) return error;
    const { suggest, terminal } = this.connection;
    const list = held.map(({ name }) => `drain/${name}`).join(' ');
    terminal.note(...held.map((view) => headline(view)), `To follow: ${suggest('status')}`);
    terminal.note(`To cancel: ${suggest(`cancel ${list}`)}`);
    if (!(error instanceof Stop) || (error.code !== EXIT.interrupted && error.code !== EXIT.stillRunning)) return error;
    return new Stop(error.code, `${error.message}; ${held.length === 1 ? 'the drain goes' : 'the drains go'} on`);
  }

  private warnings(now: number): string[] {
    const { error: fault } = this.drains;
    if (fault) return [`Out of touch with the cluster, and trying again: ${messageOf(fault)}`];
    if (now - this.lastAnswer < UNANSWERED_MS) return this.advice(this.current());
    return ['No coordinator has answered yet. Check: kubectl get pods -A -l app.kubernetes.io/name=draingate'];
  }

  private show(views: DrainView[], now: number): void {
    const { terminal } = this.connection;
    const warnings = this.warnings(now);
    if (terminal.live) {
      const frame = views.flatMap((view) => [headline(view, now), ...blockerLines(view, BLOCKERS_SHOWN)]);
      return terminal.draw([...warnings.map((text): Line => ({ text, style: 'red' })), ...frame]);
    }
    if (this.fresh('', warnings).length > 0) terminal.note(...warnings);
    for (const view of views) {
      const head = headline(view);
      const fresh = this.fresh(view.name, [head.text, ...blockerLines(view, BLOCKERS_SHOWN)]);
      if (fresh.length > 0) terminal.note(head, ...fresh.filter((line) => line !== head.text));
    }
  }

  /** In a pipe, only what has changed is worth a line. */
  private fresh(topic: string, lines: string[]): string[] {
    const before = this.said.get(topic);
    this.said.set(topic, new Set(lines));
    return lines.filter((line) => !before?.has(line));
  }
}
