import type { Chance } from './chance.js';

export const POOL_LABEL = 'pool';
export const PROTECTED_LABEL = 'protected';
export const POOLS = ['red', 'blue'];
/** Longer than the five minutes of a retry, whatever the clocks say. */
export const LONG_TIMEOUT_SECONDS = 480;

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

/** The period of `maxRemovals` outlasts a schedule's faults, whatever the clocks say. */
export function drawRules(chance: Chance) {
  const rules = [
    { name: 'keep', minNodes: chance.between(2, 4) },
    { name: 'slowly', maxRemovals: { count: chance.between(1, 3), per: '30m' } },
    { name: 'precious', nodeSelector: { matchLabels: { [PROTECTED_LABEL]: 'true' } }, protect: true },
  ];
  return chance.odds(0.35) ? rules.filter(() => chance.odds(0.6)) : [];
}
