import type { Clock } from '../../src/kube/clock.js';
import type { Chance } from './chance.js';
import type { VirtualClock } from './virtual-clock.js';

/** What wakes a process: a reply, a timer, or a connection such as one watch, whose events keep their order. */
type Source = 'reply' | 'timer' | object;

/** One replica's clocks and event loop. */
export class Process implements Clock {
  readonly random;
  private readonly bootedAt;
  /** While the process is stopped, what it has yet to be told. */
  private backlog?: { source: Source; callback: () => void }[];

  constructor(
    private readonly clock: VirtualClock,
    private readonly chance: Chance,
    /** How far its wall clock is ahead of true time. */
    readonly skewMs: number,
  ) {
    this.random = chance.next;
    this.bootedAt = clock.now() - chance.between(0, 100_000);
  }

  get paused() {
    return this.backlog !== undefined;
  }

  now() {
    return this.clock.now() + this.skewMs;
  }

  monotonic() {
    return this.clock.now() - this.bootedAt;
  }

  after(ms: number, callback: () => void) {
    let cancelled = false;
    const cancel = this.clock.after(ms, () => this.deliver('timer', () => cancelled || callback()));
    return () => {
      cancelled = true;
      cancel();
    };
  }

  deliver(source: Source, callback: () => void) {
    if (this.backlog) this.backlog.push({ source, callback });
    else callback();
  }

  /** SIGSTOP, and SIGCONT after `ms`. Replies then come first, so work goes on before a timer can say that it is late. */
  pause(ms: number) {
    if (this.backlog) return;
    const backlog = (this.backlog = []) as NonNullable<Process['backlog']>;
    const ranks = new Map<Source, number>([
      ['reply', -1],
      ['timer', this.chance.pick([0, 1])],
    ]);
    const rankOf = (source: Source) => ranks.get(source) ?? ranks.set(source, this.chance.next()).get(source)!;
    const catchUp = () => {
      const next = backlog.shift();
      if (next) this.clock.after(0, catchUp);
      else this.backlog = undefined;
      next?.callback();
    };
    this.clock.after(ms, () => {
      backlog.sort((a, b) => rankOf(a.source) - rankOf(b.source));
      catchUp();
    });
  }
}
