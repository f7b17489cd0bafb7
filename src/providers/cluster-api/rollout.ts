import { controllerOf, isTerminating } from '../../api/object.js';
import { revisionOf } from '../deletion-order.js';
import { hasAnnotation, type Machine, type Owner } from '../provider.js';

/** Whether the MachineDeployment is replacing Machines by itself: it is not paused, and an older set still has some. */
export function isRollingOut(deployment: Owner, machines: readonly Machine[], sets: readonly Owner[]): boolean {
  const { metadata, spec } = deployment;
  const isPaused = spec?.paused === true || hasAnnotation(deployment, 'cluster.x-k8s.io/paused');
  const strategy = spec?.rollout?.strategy?.type ?? spec?.strategy?.type;
  if (isPaused || strategy === 'OnDelete') return false;
  const ownSets = sets.filter((set) => controllerOf(set)?.uid === metadata.uid);
  const newest = Math.max(...ownSets.map(revisionOf));
  const older = new Set(ownSets.filter((set) => revisionOf(set) < newest).map((set) => set.metadata.uid));
  return machines.some((machine) => !isTerminating(machine) && older.has(controllerOf(machine)?.uid ?? ''));
}
