import type { Json } from '../../sandbox/client.js';
import { addressOf } from '../cluster/api-server.js';
import type { History } from './history.js';

/** Promise 7: what a replica may send at all. A gate writes a Drain's spec, reservations and records; everything else takes the Lease. */
export function checkWrites({ world, cluster }: History) {
  cluster.taps.push((replica, { method, path, body }) => {
    const { plural, name = '', subresource = '' } = addressOf(path);
    if (method === 'GET' || plural === 'leases') return;
    if (method === 'DELETE' && plural !== 'drains' && plural !== 'pods') world.violate(1, name, 'draingate deleted it');
    if ((method === 'PATCH' || method === 'PUT') && !(body as Json).metadata?.resourceVersion) {
      world.violate(7, name, 'a write is not guarded by a resourceVersion');
    }
    // A drain retries after any error, so a programming error would otherwise show only as a delay.
    if (plural === 'drains' && /Cannot read properties|is not a function/.test(JSON.stringify(body ?? '')))
      world.violate(3, name, 'its status shows a programming error');
    const isRequest = plural === 'drains' && !subresource && /PUT|POST/.test(method);
    const isGates = isRequest || plural === 'reservationsets' || plural === 'auditrecords';
    if (!isGates && cluster.replicas.leaseHolder() !== replica) {
      world.violate(7, name, `${replica.name} sent ${method} ${plural} ${subresource} without the Lease`);
    }
  });
}
