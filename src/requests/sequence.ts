import type { Drain } from '../api/drain.js';
import type { Informer } from '../kube/informer.js';

/** No counter gets here by counting, and one that started from here would soon lose precision. */
const IMPLAUSIBLE = 2 ** 52;

/**
 * The one counter that orders what happens to all Drains, so that no replica reads another's clock. The coordinator
 * numbers each event, and a gate notes on a request the highest number that it had seen.
 */
export class SequenceCounter {
  private highest = 0;

  constructor(drains: Informer<Drain>) {
    drains.subscribe((drain) => {
      const { sequence = {}, lastRequest, abandonedSequence } = drain?.status ?? {};
      const stored = [sequence.queued, sequence.started, sequence.finished, abandonedSequence];
      for (const number of [...stored, lastRequest?.afterSequence]) {
        if (number !== undefined && number > this.highest && number < IMPLAUSIBLE) this.highest = number;
      }
    });
  }

  /** The highest number that has been stored. */
  latest(): number {
    return this.highest;
  }

  /** For one term of the coordinator: returns a function that hands out numbers above all earlier ones. */
  issuer(): () => number {
    let issued = 0;
    return () => (issued = Math.max(issued, this.highest) + 1);
  }
}
