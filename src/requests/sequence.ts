import type { Drain } from '../api/drain.js';
import type { Informer } from '../kube/informer.js';

/** No counter gets here by counting, and one that started from here would soon lose precision. */
const IMPLAUSIBLE = 2 ** 52;

function highestIn(drain: Drain | undefined): number {
  const { sequence = {}, lastRequest, abandonedSequence } = drain?.status ?? {};
  const stored = [sequence.queued, sequence.started, sequence.finished, abandonedSequence, lastRequest?.afterSequence];
  return Math.max(...stored.map((number = 0) => (number < IMPLAUSIBLE ? number : 0)));
}

/**
 * The one counter that orders what happens to all Drains, so that no replica reads another's clock. The coordinator
 * numbers each event, and a gate notes on a request the highest number that it had seen.
 */
export class SequenceCounter {
  /** Missing after the Drain that held it has been deleted. */
  private highest?: number;

  constructor(private readonly drains: Informer<Drain>) {
    drains.subscribe((current, previous) => {
      if (this.highest === undefined) return;
      // A coordinator that starts later cannot know a number that is no longer stored, so no gate may go on using it.
      const isLost = !current && highestIn(previous) === this.highest;
      this.highest = isLost ? undefined : Math.max(this.highest, highestIn(current));
    });
  }

  /** The highest number that is stored. */
  latest(): number {
    return (this.highest ??= this.drains.values().reduce((highest, drain) => Math.max(highest, highestIn(drain)), 0));
  }

  /** For one term of the coordinator: returns a function that hands out numbers above all earlier ones. */
  issuer(): () => number {
    let issued = 0;
    return () => (issued = Math.max(issued, this.latest()) + 1);
  }
}
