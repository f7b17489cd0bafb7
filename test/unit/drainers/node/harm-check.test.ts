import { expect, test } from 'vitest';
import { HarmCheck } from '../../../../src/drainers/node/harm-check.js';
import { systemClock } from '../../../../src/kube/clock.js';

const pod = (name) => ({ metadata: { namespace: 'shop', name, uid: name }, spec: {} });

test.for(['Warn', 'Pace'])(
  'under %s, a pod that lands while a check waits for its turn is cleared too',
  async (noRoom) => {
    let pods = [pod('first')];
    const room = {
      freshUntil: Infinity,
      async check(node) {
        await Promise.resolve();
        for (const { metadata } of node.pods()) node.verdicts.set(metadata.uid, {});
      },
    };
    const job = { drain: () => ({ spec: { target: { name: 'a' } } }), terms: () => ({ onTimeout: 'Fail' }) };
    const options = () => ({ noRoom, nodeBoundPods: 'Evict' });
    const harm = new HarmCheck({ client: { clock: systemClock }, job, room, options, wake: () => harm.update(pods) });
    harm.update(pods);
    pods = [...pods, pod('late')];
    harm.update(pods);
    await expect.poll(() => pods.map((each) => harm.clearanceOf(each))).toEqual(['Cleared', 'Cleared']);
  },
);
