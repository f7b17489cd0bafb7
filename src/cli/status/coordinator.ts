import { instant } from '../../api/time.js';
import type { KubeClient } from '../../kube/client.js';
import { pause } from '../../kube/clock.js';
import { INSTALLATION_NAME } from '../../kube/installation.js';
import { type Lease, LEASES, RENEW_MS } from '../../kube/lease.js';
import { findNamespace } from '../client/installation.js';
import type { CoordinatorView } from '../terminal/results.js';

/** Two renewals, and time for one of them to be written. */
const SILENT_FOR_MS = 2 * RENEW_MS + 1000;

/** Whether a replica renews the Lease. Nothing if the caller cannot learn where it is. */
export async function readCoordinator(client: KubeClient): Promise<CoordinatorView | undefined> {
  const namespace = await findNamespace(client);
  const read = (): Promise<Lease | undefined> =>
    client.get(LEASES, { name: INSTALLATION_NAME, namespace: namespace ?? INSTALLATION_NAME });
  const first = await read();
  if (!first && !namespace) return undefined;
  const { holderIdentity, renewTime } = first?.spec ?? {};
  if (!holderIdentity) return { running: false, renewTime };
  if (Math.abs(client.clock.now() - instant(renewTime)) < SILENT_FOR_MS) return { running: true, renewTime };
  // That time is from another machine's clock, so only a Lease that stays as it is shows that nobody renews it.
  await pause(client.clock, SILENT_FOR_MS, client.signal);
  const latest = (await read())?.spec?.renewTime;
  return { running: latest !== undefined && latest !== renewTime, renewTime: latest };
}
