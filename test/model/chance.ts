import { createHash } from 'node:crypto';

/** Seeded randomness. Each part of a schedule has a stream of its own, so that one part's draws do not move another's. */
export class Chance {
  private state: number;

  constructor(seed: number, stream: string) {
    this.state = createHash('sha256').update(`${seed} ${stream}`).digest().readUInt32BE();
  }

  readonly next = () => (this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0) / 2 ** 32;

  /** Both ends included. */
  between(low: number, high: number) {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  odds(probability: number) {
    return this.next() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)];
  }
}
