import type { Drain } from '../../api/drain.js';
import { describeTarget } from '../../api/names.js';
import { firstFew, messageOf } from '../../api/text.js';
import { Notifier } from '../../kube/clock.js';
import { Informer } from '../../kube/informer.js';
import { DRAINS } from '../../kube/resources.js';
import { blockerLines, headline, stateOf, viewsOf } from '../terminal/drain-view.js';
import { EXIT, Stop } from '../terminal/exit.js';
import type { DrainView } from '../terminal/results.js';
import type { Line } from '../terminal/terminal.js';
import type { Connection } from './connection.js';
import { isObserved } from '../../requests/drain-commands.js';

const BLOCKERS_SHOWN = 5;
export const REDRAW_MS = 1000;
const MANY_PARTS = 20;
export const WARN_UNHANDLED_AFTER_MS = 10_000;
export const NO_COORDINATOR =
  'No coordinator has picked this up yet. Check: kubectl get pods -A -l app.kubernetes.io/name=draingate';
const MAX_DISCONNECTED_MS = 120_000;
/** A command that works through many nodes outlasts a restart of the control plane. */
export const LONG_OUTAGE_MS = 10 * 60_000;

/** The error for drains that did not finish. If one failed, the cancellations that its failure caused are left out. */
export function blockedBy(views: readonly DrainView[], { suggest }: Connection): Stop | undefined {
  const failed = views.filter(({ phase }) => phase === 'Failed');
  const ended = failed.length > 0 ? failed : views.filter(({ phase }) => phase === 'Cancelled');
  if (ended.length === 0) return undefined;
  const which = firstFew(ended.map((view) => `${describeTarget(view.target)} is ${stateOf(view)}`));
  const retry = suggest(`drain ${ended.map(({ name }) => `drain/${name}`).join(' ')}`);
  const areAllDown = failed.every(({ nodeNotReady }) => nodeNotReady);
  const afterFailure = areAllDown ? 'once it counts as dead, run' : 'clear the blockers, then run';
  const remedy = failed.length > 0 ? afterFailure : 'to start again, run';
  return new Stop(EXIT.blocked, `the drain of ${which}: ${remedy} ${retry}`);
}

/** Watches Drains for a command that waits on some of them, and shows their progress. */
export class Follower {
  readonly drains: Informer<Drain>;
  /** The Drains that the command waits on now. */
  names: string[] = [];
  /** What else it waits for. */
  activities: string[] = [];
  private readonly notifier: Notifier;
  private readonly printed = new Map<string, Set<string>>();
  private readonly parts = new Set<Follower>();
  private readonly following = new AbortController();
  private lastAllObserved: number;
  private lastConnected: number;
  private drawnAt = 0;

  constructor(
    private readonly connection: Connection,
    private readonly advice: (drains: Drain[]) => string[] = () => [],
    private readonly whole?: Follower,
    private readonly maxDisconnectedMs: number = whole?.maxDisconnectedMs ?? MAX_DISCONNECTED_MS,
  ) {
    const { client } = connection;
    this.drains = whole?.drains ?? new Informer(client, DRAINS);
    this.notifier = new Notifier(client.clock);
    this.lastAllObserved = this.lastConnected = client.clock.now();
    this.subscribe((current, previous) => {
      if (this.names.includes((current ?? previous)?.metadata.name ?? '')) this.notifier.notify();
    });
  }

  current(): Drain[] {
    const names = [this, ...this.parts].flatMap((follower) => follower.names);
    return names.flatMap((name) => this.drains.get(name) ?? []);
  }

  subscribe(listener: (current: Drain | undefined, previous: Drain | undefined) => void): void {
    this.drains.subscribe(listener, this.following.signal);
  }

  /** For one of several things that a command waits on at once. They share the watch, and are shown together. */
  async withPart<T>(work: (part: Follower) => Promise<T>): Promise<T> {
    const part = new Follower(this.connection, this.advice, this);
    this.parts.add(part);
    try {
      return await work(part);
    } finally {
      this.parts.delete(part);
      part.following.abort();
    }
  }

  /** Shows progress, and waits up to a second for a Drain to change. Throws on Ctrl-C or when --max-wait runs out. */
  async waitForChange(isShown = isObserved, longestMs = REDRAW_MS): Promise<void> {
    const { client, waitUntil } = this.connection;
    const now = client.clock.now();
    if (!this.drains.error) this.lastConnected = now;
    else if (now - this.lastConnected > this.maxDisconnectedMs) throw this.drains.error;
    this.redraw(isShown);
    if (now >= waitUntil) throw new Stop(EXIT.stillRunning, '--max-wait ran out');
    await this.notifier.wait(Math.min(longestMs, REDRAW_MS, waitUntil - now), client.signal);
    client.signal.throwIfAborted();
  }

  redraw(isShown = isObserved): void {
    const [whole, now] = [this.whole ?? this, this.connection.client.clock.now()];
    // Every part redraws the whole, which for hundreds of parts would leave no time for anything else.
    if (whole.parts.size > MANY_PARTS && now - whole.drawnAt < REDRAW_MS) return;
    whole.drawnAt = now;
    if (whole.current().every(isShown)) whole.lastAllObserved = now;
    whole.show(viewsOf(whole.current().filter(isShown)), now);
  }

  /** When a command ends early, prints the drains that continue and how to cancel them. Returns the error to throw. */
  reportUnfinished(error: unknown): unknown {
    const unfinished = viewsOf(this.current()).filter(
      ({ phase, goneTime }) => !goneTime && !/Failed|Cancelled/.test(phase),
    );
    if (unfinished.length === 0) return error;
    const { suggest, terminal } = this.connection;
    const list = unfinished.map(({ name }) => `drain/${name}`).join(' ');
    terminal.note(...unfinished.map((view) => headline(view)), `To follow: ${suggest('status')}`);
    terminal.note(`To cancel: ${suggest(`cancel ${list}`)}`);
    const stoppedWaiting =
      error instanceof Stop && (error.code === EXIT.interrupted || error.code === EXIT.stillRunning);
    if (!stoppedWaiting) return error;
    return new Stop(error.code, `${error.message}; ${unfinished.length === 1 ? 'the drain goes' : 'the drains go'} on`);
  }

  private warnings(now: number): string[] {
    const { error } = this.drains;
    if (error) return [`Lost the connection to the cluster, and retrying: ${messageOf(error)}`];
    if (now - this.lastAllObserved < WARN_UNHANDLED_AFTER_MS) return this.advice(this.current());
    return [NO_COORDINATOR];
  }

  private show(views: DrainView[], now: number): void {
    const { terminal } = this.connection;
    const warnings = this.warnings(now);
    const { activities } = this;
    if (terminal.live) {
      const frame = views.flatMap((view) => [headline(view, now), ...blockerLines(view, BLOCKERS_SHOWN)]);
      return terminal.draw([...warnings.map((text): Line => ({ text, style: 'red' })), ...activities, ...frame]);
    }
    if (this.newLines('', warnings).length > 0) terminal.note(...warnings);
    terminal.note(...this.newLines(' activities', activities));
    for (const view of views) {
      const head = headline(view);
      const changed = this.newLines(view.name, [head.text, ...blockerLines(view, BLOCKERS_SHOWN)]);
      if (changed.length > 0) terminal.note(head, ...changed.filter((line) => line !== head.text));
    }
  }

  /** Returns the lines that the last call for this topic did not have. Without a terminal, only changes are printed. */
  private newLines(topic: string, lines: string[]): string[] {
    const before = this.printed.get(topic);
    this.printed.set(topic, new Set(lines));
    return lines.filter((line) => !before?.has(line));
  }
}
