import type { Clock } from '../../kube/clock.js';
import type { Lease } from '../../kube/lease.js';

/** Tells whether anybody renews a Lease. Its times are from another machine's clock, so only a change shows that. */
export class LeaseRenewals {
  private latest?: { lease: Lease | undefined; seenAt: number };

  constructor(private readonly clock: Clock) {}

  /** Takes in a read of the Lease. Returns whether it differs from an earlier read. */
  see(lease: Lease | undefined): boolean {
    const before = this.latest;
    if (before && before.lease?.metadata.resourceVersion === lease?.metadata.resourceVersion) return false;
    this.latest = { lease, seenAt: this.clock.now() };
    return before !== undefined;
  }

  /** For how long it has been seen to stay as it is. One that nobody holds has been silent for ever. */
  silentForMs(): number {
    return this.latest?.lease?.spec?.holderIdentity ? this.clock.now() - this.latest.seenAt : Infinity;
  }
}
