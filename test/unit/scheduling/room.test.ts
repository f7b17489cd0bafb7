import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RoomReads } from '../../../src/scheduling/reads.js';
import { Room } from '../../../src/scheduling/room.js';
import type { Json } from '../../sandbox/index.js';
import { pod } from '../drainers/node/objects.js';

const STATES = ['Full', 'Full', 'Full', 'Small', 'Cordoned', 'Free'];

const asking = (cpu: number, index: number) =>
  pod(`on-${index}`, { spec: { nodeName: `n${index}`, containers: [{ resources: { requests: { cpu: `${cpu}` } } }] } });

/** Only a free node has room for a pod of two CPUs. */
function clusterOf(states: string[]): () => RoomReads {
  const nodes: Json[] = states.map((state, index) => ({
    metadata: { name: `n${index}` },
    spec: { unschedulable: state === 'Cordoned' },
    status: { allocatable: { cpu: state === 'Small' ? '1' : '4', pods: '110' } },
  }));
  const pods = states.flatMap((state, index) => (state === 'Full' ? asking(3, index) : []));
  const listRecent = async (_resource, { fieldSelector }) =>
    pods.filter(({ spec }) => fieldSelector === `spec.nodeName=${spec.nodeName}`);
  const list = async (resource, scope, trim) => ({ items: (await listRecent(resource, scope)).map(trim) });
  return () => new RoomReads({ list, listRecent } as Json, nodes);
}

test('what earlier searches found out changes neither the answer for a pod nor the count of each cause', async () => {
  const index = fc.nat(7);
  const searches = fc.array(fc.record({ own: index, draining: fc.array(index, { maxLength: 3 }) }), { minLength: 3 });
  const states = fc.array(fc.constantFrom(...STATES), { minLength: 8, maxLength: 8 });
  const property = fc.asyncProperty(states, searches, async (states, searches) => {
    const newReads = clusterOf(states);
    const shared = newReads();
    for (const { own, draining } of searches) {
      const answer = async (reads: RoomReads) => {
        const room = new Room(reads, new Map(draining.map((index) => [`n${index}`, {}])));
        const placement: Json = await room.place(asking(2, own));
        const placedOn = states.findIndex((_state, index) => room.hasPlacedOn(`n${index}`));
        return [placement.type, placedOn, placement.shortage?.split('; ').sort()];
      };
      const alone = await answer(newReads());
      expect(alone[1]).toBe(states.findIndex((state, at) => state === 'Free' && at !== own && !draining.includes(at)));
      expect(await answer(shared)).toEqual(alone);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
