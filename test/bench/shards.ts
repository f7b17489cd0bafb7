import { httpClient, type HttpReply } from '../../src/drainers/statefulset/http-client.js';
import { GuardedSet, memberDrain } from '../sandbox/guarded-set.js';
import { serve } from '../sandbox/opensearch-server.js';
import { excludeIds, StandInCluster } from '../sandbox/opensearch-stand-in.js';

const MEMBERS = 30;
const SHARDS_PER_INDEX = 5;
const ROUNDS = 31;
const WARM_UP = 5;
const TARGET = 12;

/** The live check of three drained members, against a loopback stand-in that holds this many shards. */
async function scene(shards: number) {
  const names = Array.from({ length: MEMBERS }, (_, ordinal) => `data-${ordinal}`);
  const cluster = new StandInCluster();
  // Real IDs have 22 characters, and most of a reply is IDs.
  for (const name of names) cluster.join(name, name.padEnd(22, '_'));
  const victims = names.splice(-3);
  cluster.settings.persistent[excludeIds] = victims.map((name) => cluster.nodes.get(name)).join(',');
  for (let first = 0; first < shards; first += SHARDS_PER_INDEX) {
    const annotateds = Array.from({ length: SHARDS_PER_INDEX }, (_, n) => names[(first + n) % names.length]);
    cluster.addIndex(`logs-${first}`, annotateds);
  }
  // Each reply is made once, so that the stand-in's own work is not measured.
  const replies = new Map<string, HttpReply>();
  cluster.intercept = ({ url }, honest) => replies.get(url) ?? replies.set(url, honest()).get(url)!;

  const { url, close } = await serve(cluster);
  const drainer = new GuardedSet(MEMBERS, { url }).drainer(httpClient);
  const times: number[] = [];
  async function measure() {
    const start = performance.now();
    const verdicts = await Promise.all(victims.map((name) => drainer.verify(memberDrain(name), 'Complete')));
    times.push(performance.now() - start);
    if (verdicts.some(({ blockers, annotated }) => !annotated || blockers.length > 0)) throw new Error('not drained');
  }
  return { measure, close, median: () => times.slice(WARM_UP).sort((a, b) => a - b)[ROUNDS >> 1] };
}

/** Ten times the shards against the time of the live check, which is the part of a verdict that depends on them. */
export async function shards(): Promise<
  { work: string; measured: string; ratio: number; target: string; met: boolean }[]
> {
  const [small, large] = [await scene(3000), await scene(30_000)];
  try {
    for (let round = 0; round < WARM_UP + ROUNDS; round++) for (const one of [small, large]) await one.measure();
  } finally {
    for (const one of [small, large]) one.close();
  }
  const ratio = large.median() / small.median();
  return [
    {
      work: "A verdict's live check of 3 members, 30,000 shards against 3,000 (loopback stand-in for OpenSearch)",
      measured: `${large.median().toFixed(1)} ms against ${small.median().toFixed(1)} ms`,
      ratio,
      target: `at most ${TARGET}`,
      met: ratio <= TARGET,
    },
  ];
}
