import { pathOf } from '../../kube/client.js';
import { NODES } from '../../kube/resources.js';
import type { Reply } from '../../kube/transport.js';
import type { Connection } from '../client/connection.js';
import { find, type Found, nodesWith } from '../client/locate.js';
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

/** Finds every object first, so that a wrong name stops the command before it has changed anything. */
async function findAll(connection: Connection, selection: Selection): Promise<Found[]> {
  if ('selector' in selection) {
    const nodes = await nodesWith(connection, selection.selector);
    return nodes.map((object) => ({ id: { kind: 'Node', name: object.metadata.name }, resource: NODES, object }));
  }
  const byUid = new Map<string, Found>();
  for (const named of selection.names) {
    const found = await find(connection, named);
    byUid.set(found.object.metadata.uid, found);
  }
  return [...byUid.values()];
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
