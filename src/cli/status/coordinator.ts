import { instant } from '../../api/time.js';
import type { KubeClient } from '../../kube/client.js';
import { pause } from '../../kube/clock.js';
import { INSTALLATION_NAME } from '../../kube/installation.js';
import { type Lease, LEASES, RENEW_MS } from '../../kube/lease.js';
import { type LeaseReport, reportOn } from '../../server/lease-report.js';
import { LeaseRenewals } from '../client/lease-renewals.js';
import type { CoordinatorView } from '../terminal/results.js';

/** Two renewals, and time for one of them to be written. */
const SILENT_FOR_MS = 2 * RENEW_MS + 1000;

export interface Coordinator extends CoordinatorView {
  /** The host name of the Lease's holder, which in a cluster is its pod's name. */
  host?: string;
  /** From its last renewal, however long ago that was. */
  report?: LeaseReport;
}

/** Whether a replica renews the Lease. */
export class CoordinatorCheck {
  private readonly renewals: LeaseRenewals;
  private lease?: Lease;
  private hasRenewed = false;
  private isKnownSilent = false;
  private lastRead?: string;

  constructor(
    private readonly live: KubeClient,
    private readonly namespace: string | undefined,
  ) {
    this.renewals = new LeaseRenewals(live.clock);
  }

  /** Nothing if the caller cannot learn where the Lease is. `reader` may answer from a watch. */
  async read(reader: KubeClient): Promise<Coordinator | undefined> {
    const { clock, signal } = this.live;
    const ref = { name: INSTALLATION_NAME, namespace: this.namespace ?? INSTALLATION_NAME };
    const lease = await reader.get(LEASES, ref);
    if (!lease && !this.namespace) return undefined;
    if (lease?.metadata.resourceVersion !== this.lastRead) this.see(lease);
    this.lastRead = lease?.metadata.resourceVersion;

    if (this.lease?.spec?.holderIdentity && !this.isRunning() && !this.isKnownSilent) {
      await pause(clock, SILENT_FOR_MS - this.renewals.silentForMs(), signal);
      // It may be the watch that has gone silent.
      this.see(await this.live.get(LEASES, ref));
      this.isKnownSilent = !this.isRunning();
    }
    const { holderIdentity, renewTime } = this.lease?.spec ?? {};
    return { running: this.isRunning(), renewTime, host: holderIdentity?.split('_')[0], report: reportOn(this.lease) };
  }

  private see(lease: Lease | undefined): void {
    const hasChanged = this.renewals.see(lease);
    // Clocks that agree spare the wait for the next renewal.
    const looksRecent = Math.abs(this.live.clock.now() - instant(lease?.spec?.renewTime)) < SILENT_FOR_MS;
    this.hasRenewed ||= hasChanged || looksRecent;
    if (hasChanged) this.isKnownSilent = false;
    this.lease = lease;
  }

  private isRunning(): boolean {
    return this.hasRenewed && this.renewals.silentForMs() < SILENT_FOR_MS;
  }
}
