/** What the tests of rolls share: commands and Jobs that a test plays, and kubelets that answer at once. */
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll } from 'vitest';
import { until, type Child, type Json, type Sandbox, type Scene } from '../../sandbox/index.js';
import { answerRolls, ROLLS } from '../../sandbox/roll-heartbeats.js';
import { nodeSteps } from '../node-steps.js';

/** What a command or a Job does on a node. It returns its exit code, or nothing for 0. */
type Work = (node: string) => unknown;

export const never = () => new Promise<never>(() => {});

/** Work that ends when the test says so. */
export function held() {
  let finish!: (code?: number) => void;
  const ended = new Promise<number | undefined>((resolve) => (finish = resolve));
  return { work: () => ended, finish };
}

export const said = (child: Child, text: string) =>
  until(
    () => `"${text}" in:\n${child.tail()}`,
    () => child.stderr.includes(text) || child.assertRunning(),
  );

export function useRolls(sandbox: Sandbox) {
  const { marks } = nodeSteps(sandbox);
  /** By pool, or by a template's image. */
  const works = new Map<string, Work>();
  /** Nodes whose kubelets send no extra heartbeat. */
  const silent = new Set<string>();
  const server = createServer((socket) => {
    createInterface({ input: socket.on('error', () => {}) }).once('line', async (line) => {
      const [pool, argument, variable] = line.split(' ');
      socket.end(`${argument === variable ? ((await works.get(pool)!(argument)) ?? 0) : 99}\n`);
    });
  });
  let stopHeartbeats: () => void;

  /** Gives the pods of Jobs their work, beside whatever else the kubelets run. */
  function runJobs(): void {
    const others = sandbox.kubelets.pods.launch;
    sandbox.kubelets.pods.launch = async (pod) => {
      const [{ image, env }] = pod.spec.containers;
      const work = works.get(image);
      if (!work) return others?.(pod);
      const isOnItsNode = env.find(({ name }: Json) => name === 'NODE').value === pod.spec.nodeName;
      const exited = Promise.resolve(isOnItsNode ? work(pod.spec.nodeName) : 99).then((code) => ({
        code: Number(code ?? 0),
      }));
      return { ready: true, running: false, exited, kill: async () => {} };
    };
  }

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    await sandbox.kubectl(
      'create',
      'clusterrolebinding',
      'ops',
      '--clusterrole=draingate-operator',
      '--group=operators',
    );
    stopHeartbeats = await answerRolls(sandbox, (node) => !silent.has(node));
    runJobs();
  });
  afterAll(() => {
    stopHeartbeats();
    server.close();
  });

  const asOperator = (...args: (string | string[])[]) =>
    sandbox.spawnCli('roll', '--as', 'kim', '--as-group', 'operators', ...args);

  /** Its arguments after `--`: the command asks the pool's work what to do. */
  function commandOf(pool: string): string[] {
    const { port } = server.address() as AddressInfo;
    const script = `exec 3<>/dev/tcp/127.0.0.1/${port}; echo "$0 $1 $NODE" >&3; read code <&3; echo patched; exit $code`;
    return ['--', 'bash', '-c', script, pool, '{node}'];
  }

  function recorded(key: string, work: Work): string[] {
    const ran: string[] = [];
    works.set(key, (node) => (ran.push(node), work(node)));
    return ran;
  }

  const rolls = (): Promise<Json[]> => sandbox.api.list(ROLLS);
  const rollOf = async (pool: string) => (await rolls()).findLast(({ spec }) => spec.selector === `pool=${pool}`);

  return {
    silent,
    runJobs,
    asOperator,
    commandOf,
    rolls,
    rollOf,
    allMarks: async (nodes: string[]) => (await Promise.all(nodes.map(marks))).flat(),

    /** With the rights of draingate-operator. */
    roll: (pool: string, ...flags: string[]) => asOperator('-l', `pool=${pool}`, flags, commandOf(pool)),

    /** Returns its nodes in the order of the roll, and the nodes for which the command has been run. */
    async newPool(pool: string, size: number, work: Work = () => {}, labels = {}) {
      const scene = await sandbox.scene();
      const nodes = (await scene.nodes(size, { labels: { pool, ...labels }, bootId: 'first' })).sort();
      return { scene, nodes, patched: recorded(pool, work) };
    },

    /** Returns the pool's Roll once its status passes the test. */
    async rollReaches(pool: string, wanted: string | ((status: Json) => unknown)): Promise<Json> {
      const matches = typeof wanted === 'string' ? ({ phase }: Json) => phase === wanted : wanted;
      let roll: Json;
      return until(
        () => `the roll of ${pool} to be ${wanted}; it is ${JSON.stringify(roll?.status)}`,
        async () => (roll = await rollOf(pool))?.status && matches(roll.status) && roll,
        { interval: 200 },
      );
    },

    allowJobs: ({ namespace }: Pick<Scene, 'namespace'>) =>
      sandbox.kubectl('create', 'rolebinding', 'draingate-jobs', '-n', namespace, [
        '--clusterrole=draingate-jobs',
        '--serviceaccount=draingate:draingate',
      ]),

    /** Its spec asks for all that a roll must not do. Returns the nodes on which its Job has run. */
    async template({ namespace }: Pick<Scene, 'namespace'>, name: string, work: Work = () => {}, change: Json = {}) {
      const image = `${namespace}-${name}`;
      const containers = [{ name: 'main', image, env: [{ name: 'NODE', value: 'another' }] }];
      const template = { spec: { restartPolicy: 'OnFailure', containers } };
      const jobTemplate = { spec: { backoffLimit: 6, completions: 2, ttlSecondsAfterFinished: 0, template } };
      const ran = recorded(image, work);
      await sandbox.api.create({
        apiVersion: 'batch/v1',
        kind: 'CronJob',
        metadata: { namespace, name, labels: { 'draingate.io/job-template': 'true' }, ...change.metadata },
        spec: { schedule: '@yearly', suspend: true, jobTemplate, ...change.spec },
      });
      return ran;
    },
  };
}
