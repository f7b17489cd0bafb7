import { isActive } from '../api/drain.js';
import { isTerminating } from '../api/object.js';
import type { DrainRequest } from '../api/request.js';
import { readyStatusOf } from '../kube/nodes.js';
import { machineSetRefOf } from '../providers/causes.js';
import { type Machine, machinesOf } from '../providers/provider.js';
import { providerOf } from '../providers/registry.js';
import type { ResolveDeps } from './deps.js';
import { type MachineVictim, machineVictims, teardownOf } from './machine-victims.js';
import type { Removal, Resolution, Victim } from './removal.js';

type Cause = NonNullable<DrainRequest['cause']>;

/** How long after its MachineSet has changed a controller may still be acting on what it read before. */
const OUTDATED_WITHIN_MS = 15_000;

const OUTDATED = {
  reason: 'NoLongerWanted',
  message: `its MachineSet has just changed, and has no cause to delete it, so no drain starts. If you do want it deleted, ask again in ${OUTDATED_WITHIN_MS / 1000} s.`,
};

async function causeOf(
  { causes }: ResolveDeps,
  { user }: Removal,
  machine: Machine,
  { object: node }: MachineVictim,
): Promise<Cause | undefined> {
  const isHealthCheck = user === providerOf(machine.apiVersion ?? '').healthCheckUser;
  const isNotReady = node !== undefined && readyStatusOf(node) !== 'True';
  const reason = (await causes.of(machine, true)) ?? (isHealthCheck && isNotReady ? 'NodeNotReady' : undefined);
  return reason && { reason, machineSet: machineSetRefOf(machine)?.uid, user };
}

/**
 * For a request that has no cause: whether it comes from a controller that has yet to see a rollback or a recovery.
 * Nobody would ask for that drain again or take it back, and its node would take a queue slot until abandonAfter.
 */
function isOutdated({ causes, drainsOfMachineSet }: ResolveDeps, { user }: Removal, machine: Machine): boolean {
  const uid = machineSetRefOf(machine)?.uid;
  if (!uid || !user.startsWith('system:') || causes.msSinceChange(uid) > OUTDATED_WITHIN_MS) return false;
  return drainsOfMachineSet(uid).some(({ status }) => status?.lastRequest?.cause?.user === user);
}

/** The other Machines of a deleted set that have no drain yet. Its controller stops at the first that is refused. */
async function othersOfSet(deps: ResolveDeps, { apiVersion = '', metadata }: Machine, cause: Cause): Promise<Victim[]> {
  const isUnderWay = (uid: string): boolean =>
    deps.drainsOfMachine(uid).some((drain) => isActive(drain) && drain.status?.cause === cause.reason);
  const others = (await deps.machineCache.view(apiVersion))
    .current(cause.machineSet ?? '')
    .filter((other) => other.metadata.uid !== metadata.uid && !isTerminating(other) && !isUnderWay(other.metadata.uid));
  const { victims } = await machineVictims(deps, others);
  return victims.map((victim) => ({ ...victim, request: { ...victim.request, cause } }));
}

export async function resolveMachine(removal: Removal, deps: ResolveDeps): Promise<Resolution> {
  const apiVersion = `${removal.group}/${removal.version}`;
  const asked = await deps.client.get(machinesOf(apiVersion), removal);
  if (!asked || asked.metadata.uid !== removal.uid) return { type: 'stale' };
  if (isTerminating(asked)) return { type: 'harmless', reason: 'AlreadyTerminating' };
  const teardown = await teardownOf(deps.client, apiVersion, asked);
  if (teardown) return { type: 'pass', ...teardown };
  const { victims, passes, undrained } = await machineVictims(deps, [deps.machineCache.upsert(asked)]);
  const [victim] = victims;
  if (!victim) return { type: 'victims', victims, passes, undrained };

  const { machine } = victim;
  // A cause only keeps a drain wanted, so a request whose cause cannot be read is taken as one that has none.
  const cause = await causeOf(deps, removal, machine, victim).catch(() => null);
  const refusal = victim.refusal ?? (cause === undefined && isOutdated(deps, removal, machine) ? OUTDATED : undefined);
  return {
    type: 'victims',
    victims: [{ ...victim, refusal, request: { ...victim.request, cause: cause ?? undefined } }],
    following: cause?.reason === 'OwnerDeleted' ? () => othersOfSet(deps, machine, cause) : undefined,
  };
}
