import { pathOf } from '../../kube/client.js';
import type { Named } from '../shared/arguments.js';
import type { Connection } from '../shared/connection.js';
import { EXIT, Stop } from '../shared/exit.js';
import { find } from '../shared/locate.js';
import { requestRemoval } from '../shared/request-removal.js';

export async function deleteObject(connection: Connection, named: Named, drain: boolean): Promise<void> {
  const found = await find(connection, named);
  const { metadata } = found.object;
  const path = pathOf(found.resource, metadata);
  await requestRemoval(connection, found, { drain }, async (dryRun) => {
    const reply = await connection.client.send({
      method: 'DELETE',
      path,
      body: { preconditions: { uid: metadata.uid }, dryRun: dryRun ? ['All'] : undefined },
    });
    if (reply.status === 409) {
      const live = await connection.client.get(found.resource, metadata);
      if (live?.metadata.uid !== metadata.uid) {
        throw new Stop(EXIT.error, `${metadata.name} has been replaced by another of that name, which was not deleted`);
      }
    }
    // A 404 means that somebody else's delete was allowed first, which is as good as this one.
    return reply.status === 404 ? { ...reply, status: 200 } : reply;
  });
}
