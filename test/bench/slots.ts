import { dirname, join } from 'node:path';
import slotModule from '@redis/client/dist/lib/utils/calculate-slot.js';
import { run } from '../sandbox/index.js';
import { valkeyScene } from '../sandbox/valkey-scene.js';
import { findServer, type Server } from '../sandbox/valkey.js';
import { atLeast, atMost, type Figure, median } from './figures.js';

const KEYS = 1_000_000;
const ROUNDS = 3;
const VALUE = 'v'.repeat(32);

/** For each of the four primaries, the commands that store its keys. */
function fillings(): string[] {
  const commands: string[][] = [[], [], [], []];
  for (let n = 0; n < KEYS; n++) commands[slotModule.default(`key:${n}`) >> 12].push(`SET key:${n} ${VALUE}\r\n`);
  return commands.map((lines) => lines.join(''));
}

/** The seconds that it takes to empty one primary of a new cluster. */
async function secondsToEmpty(server: Server, inputs: string[], by: 'draingate' | 'valkey-cli', atomic: boolean) {
  let stop!: () => Promise<void>;
  try {
    const options = { atomic, config: { appendonly: 'no' } };
    const { cluster, startAll } = await valkeyScene(server, options, (cleanUp) => (stop = cleanUp));
    const cli = async (args: string[], input?: string) => {
      const { code, stdout, stderr } = await run(join(dirname(server.program!), 'valkey-cli'), args, { input });
      if (code !== 0) throw new Error(`valkey-cli ${args.join(' ')}: ${stdout.slice(-500)}${stderr}`);
    };
    for (const [index, name] of cluster.names.entries())
      await cli(['-h', cluster.ipOf(name), '-p', String(cluster.port), '--pipe'], inputs[index]);

    const address = `${cluster.ipOf('data-0')}:${cluster.port}`;
    const rebalance = ['--cluster', 'rebalance', address, '--cluster-weight', `${cluster.ids['data-3']}=0`];
    const began = performance.now();
    if (by === 'draingate') await startAll('data-3')[0].done();
    else await cli(atomic ? [...rebalance, '--cluster-use-atomic-slot-migration'] : rebalance);
    const seconds = (performance.now() - began) / 1000;

    const sizes = await Promise.all(cluster.names.slice(0, 3).map((name) => cluster.call(name, 'DBSIZE')));
    if (sizes[0] + sizes[1] + sizes[2] !== KEYS) throw new Error(`after ${by}, the survivors hold ${sizes} keys`);
    return seconds;
  } finally {
    await stop();
  }
}

/** The valkey backend against valkey-cli, on real servers. Kubernetes is held in memory. */
export async function slots(): Promise<Figure[]> {
  const [server, inputs] = [await findServer('Valkey'), fillings()];
  if (!server.program) return [];
  const race = async (atomic: boolean) => {
    const times = { draingate: [] as number[], 'valkey-cli': [] as number[] };
    for (let round = 0; round < ROUNDS; round++)
      for (const by of ['draingate', 'valkey-cli'] as const)
        times[by].push(await secondsToEmpty(server, inputs, by, atomic));
    const shown = (seconds: number[]) => seconds.map((each) => each.toFixed(1)).join(', ');
    const measured = `${shown(times.draingate)} s against ${shown(times['valkey-cli'])} s`;
    return { ours: median(times.draingate), theirs: median(times['valkey-cli']), measured };
  };
  const [atomic, old] = [await race(true), await race(false)];
  const work = 'Emptying one of four Valkey primaries of a million keys';
  return [
    atMost(
      `${work} atomically, less a second, against valkey-cli`,
      atomic.measured,
      (atomic.ours - 1) / atomic.theirs,
      1.25,
    ),
    atLeast(
      `${work} by the old commands: times as fast as valkey-cli --cluster rebalance`,
      old.measured,
      old.theirs / old.ours,
      5,
    ),
  ];
}
