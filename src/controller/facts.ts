import { type Blocker, blockerFor } from '../api/blocker.js';
import { type Drain, siblingsOf } from '../api/drain.js';
import { drainName } from '../api/names.js';
import { settingsFor } from '../api/settings.js';
import type { Machine } from '../providers/provider.js';
import { readMachine } from './marks.js';
import type { CoordinatorDeps } from './record.js';
import type { Facts } from './transitions.js';

/** A Drain that is only history needs no look at the cluster. */
function isHistory({ metadata, spec, status = {} }: Drain): boolean {
  if (metadata.name !== drainName(spec.target)) return true;
  const isAnswered = status.lastRequest?.serial === status.handledRequest && spec.command?.id === status.handledCommand;
  return status.goneTime !== undefined && !status.held && isAnswered;
}

/** With its Machine and its kubeconfig both deleted, a workload cluster is gone, not unreachable. */
export function isTornDown({ spec, status }: Drain, machine: Machine | undefined, fault: Blocker): boolean {
  return Boolean(spec.target.cluster && status?.machine) && !machine && fault.reason === 'SecretMissing';
}

export async function gatherFacts(drain: Drain, { client, drains, drainers, policy }: CoordinatorDeps): Promise<Facts> {
  if (isHistory(drain)) return { settings: policy() };
  const { spec, status } = drain;
  const [sighting, machine] = await Promise.allSettled([
    drainers[spec.target.kind].observe(drain),
    readMachine(client, status?.machine),
  ]);
  const failedSibling = siblingsOf(drain, drains.values()).find(
    ({ status }) => status?.phase === 'Failed' && !status.goneTime,
  )?.metadata.name;
  const known = { settings: policy(), failedSibling };
  if (machine.status === 'rejected') return { ...known, fault: blockerFor(machine.reason, spec.target) };
  if (sighting.status === 'fulfilled') {
    const settings = settingsFor(policy(), sighting.value?.node?.labels);
    return { ...known, settings, sighting: sighting.value, machine: machine.value };
  }
  const fault = blockerFor(sighting.reason, spec.target);
  if (isTornDown(drain, machine.value, fault)) return known;
  return { ...known, machine: machine.value, fault };
}
