import { expect, test } from 'vitest';
import { withDefaults } from '../../../../src/api/settings.js';
import { blockersCleared } from '../../../../src/drainers/node/cleared.js';
import type { Json } from '../../../sandbox/index.js';
import { budget, pod, scriptedClient } from './objects.js';

const blocker = (reason: string, name = 'db', kind = 'Pod') => ({ kind, namespace: 'shop', name, reason, message: '' });
const [db, full, withRoom] = [pod('db'), budget(), budget({ disruptionsAllowed: 1 })];

function cleared(blockers: Json[], { pods = [db], budgets = [], volumes = [], policy }: Json = {}) {
  const { client } = scriptedClient(({ method, path }) => {
    expect(method).toBe('GET');
    return { status: 200, body: { metadata: {}, items: path.endsWith('/pods') ? pods : budgets } };
  });
  const node: Json = { metadata: { name: 'a' }, status: { volumesAttached: volumes } };
  return blockersCleared(client, node, [], blockers, {
    settings: withDefaults(policy),
    readDrainRules: async () => undefined,
  });
}

test.for([
  ['DisruptionBudget', 'whose budget is still full', { budgets: [full] }, false],
  ['DisruptionBudget', 'whose budget has room', { budgets: [withRoom] }, true],
  ['DisruptionBudget', 'whose budget has gone', {}, true],
  [
    'DisruptionBudget',
    'that has restarted under its name',
    { pods: [pod('db', { uid: 'new' })], budgets: [full] },
    false,
  ],
  ['MultipleBudgets', 'that still has two budgets', { budgets: [withRoom, withRoom] }, false],
  ['Unmanaged', 'that is still unmanaged', { pods: [pod('db', { ownerReferences: [] })] }, false],
  [
    'Unmanaged',
    'that the policy now evicts',
    { pods: [pod('db', { ownerReferences: [] })], policy: { unmanagedPods: 'Evict' } },
    true,
  ],
  ['Waiting', 'that has finished', { pods: [pod('db', { status: { phase: 'Succeeded' } })] }, true],
  ['EvictionDenied', 'that is still there', {}, false],
  ['EvictionDenied', 'that has gone', { pods: [] }, true],
  ['Surging', 'that is still there', {}, false],
  ['KeepsReturning', 'that is still there', {}, false],
] as const)('a %s pod %s', async ([reason, , state, expected]) => {
  expect(await cleared([blocker(reason)], state)).toBe(expected);
});

test('every blocker must have cleared, and a pod that was never tried is none', async () => {
  expect(await cleared([blocker('Terminating', 'gone'), blocker('EvictionDenied')])).toBe(false);
  expect(await cleared([blocker('Terminating', 'gone'), blocker('NeverAttempted')])).toBe(true);
  expect(await cleared([blocker('NeverAttempted')])).toBe(false);
});

test('a volume clears when it has detached, and a refused write never does visibly', async () => {
  const volume = blocker('VolumeAttached', 'disk', 'Volume');
  expect(await cleared([volume], { volumes: [{ name: 'disk' }] })).toBe(false);
  expect(await cleared([volume])).toBe(true);
  expect(await cleared([blocker('WriteRefused', 'a', 'Node')])).toBe(false);
});
