import type { World } from '../world.js';
import { checkCancellations } from './cancellations.js';
import { checkChanges } from './changes.js';
import { checkCost } from './cost.js';
import { checkDeadlines } from './deadlines.js';
import { checkEvictions } from './evictions.js';
import { checkExclusions } from './exclusions.js';
import { History } from './history.js';
import { isActive } from './objects.js';
import { checkPauses } from './pauses.js';
import { checkQueue } from './queue.js';
import { checkRemovals } from './removals.js';
import { checkRules } from './rules.js';
import { checkServices } from './services.js';
import { checkWrites } from './writes.js';

const RULES = [
  checkWrites,
  checkRemovals,
  checkPauses,
  checkDeadlines,
  checkCancellations,
  checkEvictions,
  checkQueue,
  checkCost,
  checkServices,
];

function unfinishedDrains(world: World) {
  return world.installations
    .flatMap(({ store }) => store.list('drains'))
    .filter(
      (drain) => isActive(drain) || drain.metadata.deletionTimestamp || drain.status?.held || drain.status?.goneTime,
    )
    .map(({ metadata }) => `the Drain ${metadata.name}`);
}

/** Checks every promise from now on. Returns the function that lists what draingate has yet to undo or delete. */
export function startOracle(world: World) {
  for (const installation of world.installations) {
    const history = new History(installation);
    for (const rule of RULES) rule(history);
  }
  const [changes, exclusions, reservations] = [checkChanges(world), checkExclusions(world), checkRules(world)];
  return () => [...changes(), ...exclusions(), ...reservations(), ...unfinishedDrains(world)];
}
