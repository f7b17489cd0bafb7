import { pathOf } from '../../kube/client.js';
import type { Reply } from '../../kube/transport.js';
import type { Connection } from '../client/connection.js';
import { findAll, type Found } from '../client/locate.js';
import { type RemovalRequest, requestRemoval } from '../client/request-removal.js';
import { isSeveral, type Selection } from '../terminal/arguments.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { deleteSeveral } from './several.js';

async function sendDelete(
  { client }: Connection,
  { resource, object: { metadata } }: Found,
  dryRun: boolean,
): Promise<Reply> {
  const body = { preconditions: { uid: metadata.uid }, dryRun: dryRun ? ['All'] : undefined };
  const reply = await client.send({ method: 'DELETE', path: pathOf(resource, metadata), body });
  if (reply.status === 409) {
    const live = await client.get(resource, metadata);
    if (live?.metadata.uid !== metadata.uid) {
      throw new Stop(EXIT.error, `${metadata.name} has been replaced by another of that name, which was not deleted`);
    }
  }
  // A 404 means that somebody else's delete was allowed first, which is as good as this one.
  return reply.status === 404 ? { ...reply, status: 200 } : reply;
}

export async function deleteObjects(
  connection: Connection,
  selection: Selection,
  options: Pick<RemovalRequest, 'drain' | 'choices' | 'reason'>,
): Promise<void> {
  const requests = (await findAll(connection, selection)).map((found): RemovalRequest => ({
    ...options,
    found,
    send: (dryRun) => sendDelete(connection, found, dryRun),
  }));
  await (isSeveral(selection)
    ? deleteSeveral(connection, requests)
    : requestRemoval(connection, requests[0] as RemovalRequest));
}
