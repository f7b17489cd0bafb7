// What a command's request would remove. It calls the gate's own code, with the caller's credentials.
import type { Drain } from '../../api/drain.js';
import { getOrInsert } from '../../api/map.js';
import { withDefaults } from '../../api/settings.js';
import type { Informer } from '../../kube/informer.js';
import type { Removal, Victim } from '../../requests/removal.js';
import { routeOf } from '../../requests/routes.js';
import { createReads } from '../../server/compose.js';
import { type Kind, KINDS } from '../terminal/arguments.js';
import { commandEdges } from './command-edges.js';
import { type Connection, readPolicy } from './connection.js';
import type { Found } from './locate.js';

type Reads = ReturnType<typeof createReads>;

export interface FoundVictims {
  victims: Victim[];
  /** Machines that need no drain, but may have local data. */
  undrained: Victim[];
  reads: Reads;
}

/** The requests of one command share its watch of Drains, and so these. */
const readsByWatch = new WeakMap<Informer<Drain>, Reads>();

function removalOf({ id, resource, object }: Found, replicas: number | undefined): Removal {
  const [version = '', group = ''] = resource.apiVersion.split('/').reverse();
  const request = { ...id, group, version, resource: KINDS[id.kind as Kind].plural, uid: object.metadata.uid };
  const common = { ...request, user: '', groups: [], dryRun: true, oldObject: object };
  if (replicas === undefined) return { ...common, operation: 'DELETE' };
  return { ...common, operation: 'UPDATE', subresource: 'scale', object: { metadata: {}, spec: { replicas } } };
}

export async function findVictims(
  { client }: Connection,
  drains: Informer<Drain>,
  { found, replicas }: { found: Found; replicas?: number },
): Promise<FoundVictims> {
  const reads = getOrInsert(readsByWatch, drains, () => createReads(commandEdges(client), drains));
  // Whoever may only delete Nodes need not be able to read the policy, which has no say in what that removes.
  const policy = found.id.kind === 'Node' ? withDefaults() : await readPolicy(client);
  const removal = removalOf(found, replicas);
  const resolution = await routeOf(removal)?.resolve(removal, { ...reads, policy });
  const { victims = [], undrained = [] } = resolution?.type === 'victims' ? resolution : {};
  // A pool that goes altogether has no choice to make.
  return { reads, undrained, victims: victims.map((each) => ({ ...each, unpinned: each.unpinned && replicas !== 0 })) };
}
