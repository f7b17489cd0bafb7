import type { Chance } from './chance.js';

export const POOL_LABEL = 'pool';
export const POOLS = ['red', 'blue'];

function drawLimits(chance: Chance) {
  return {
    timeout: `${chance.pick([15, 30, 45])}s`,
    onTimeout: chance.pick(['Fail', 'Fail', 'Fail', 'Proceed', 'Force']),
    maxUnavailable: chance.pick([1, 1, 2, 3]),
    evictionSlots: chance.pick([1, 1, 2, 5]),
    surge: chance.odds(0.5),
  };
}

/** The part of a policy that may change during a schedule. A pool sets some of its own limits and inherits the rest. */
export function drawSettings(chance: Chance) {
  const pools = POOLS.filter(() => chance.odds(0.6)).map((name) => ({
    name,
    nodeSelector: { matchLabels: { [POOL_LABEL]: name } },
    ...Object.fromEntries(Object.entries(drawLimits(chance)).filter(() => chance.odds(0.6))),
  }));
  return { ...drawLimits(chance), abandonAfter: `${chance.pick([25, 40])}s`, pools };
}
