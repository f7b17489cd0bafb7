/** A slip in a selector is refused, or read as it was written. It never selects more. */
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { customResourceDefinitions } from '../../../src/api/crds.js';
import { BACKEND_FIELDS } from '../../../src/drainers/statefulset/backends.js';
import { chart } from '../../generate/manifests.js';
import { helmTools, installTools, paths, run, until, useSandbox, type Json } from '../../sandbox/index.js';
import { nodeSteps } from '../node-steps.js';

const sandbox = useSandbox({ install: false });
const { drain, blockedBy, heldNode } = nodeSteps(sandbox);

const resource = (kind: string, name: string, spec: Json) => ({
  apiVersion: 'draingate.io/v1',
  kind,
  metadata: { name },
  spec,
});
const policy = (spec: Json) => resource('DrainPolicy', 'default', spec);
const pause = (nodeSelector: Json) =>
  resource('DrainPause', 'freeze', { reason: 'a freeze', from: '2100-01-01T00:00:00Z', nodeSelector });
const opensearch = { url: 'http://127.0.0.1:9' };

/** By its field: an object that has this selector. */
const SELECTORS: Record<string, (selector: Json) => Json> = {
  'spec.pools': (nodeSelector) => policy({ pools: [{ name: 'spot', nodeSelector, onTimeout: 'Force' }] }),
  'spec.removalRules': (nodeSelector) => policy({ removalRules: [{ name: 'few', nodeSelector, minNodes: 1 }] }),
  'spec.podRules': (selector) => policy({ podRules: [{ selector, action: 'Skip' }] }),
  'spec.statefulSets': (selector) => policy({ statefulSets: [{ namespace: 'search', selector, opensearch }] }),
  'spec.nodeSelector': pause,
};
const annotated = (annotations: Json) => policy({ podRules: [{ annotations, action: 'Skip' }] });
const MAPS = [
  ...Object.entries(SELECTORS).map(([field, having]) => ({
    what: `the labels of ${field}`,
    field,
    having: (matchLabels: Json) => having({ matchLabels }),
  })),
  { what: 'the annotations of spec.podRules', field: 'spec.podRules', having: annotated },
];

const yamlOf = (object: Json) => stringify(object, { nullStr: '', version: '1.1' });
const kubectl = (command: string, object: Json) =>
  sandbox.kubectl(command.split(' '), '-f', '-', { input: yamlOf(object) });
const specOf = async (object: Json) => (await sandbox.api.find(object))?.spec;
const clear = () => Promise.all([policy({}), pause({})].map((object) => sandbox.api.delete(object)));

/** The API server's complaint about creating this, if it has one. */
async function refusalOf(object: Json): Promise<string | undefined> {
  const path = await sandbox.api.pathOf({ ...object, metadata: {} });
  const { status, body } = await sandbox.api.request('POST', `${path}?dryRun=All`, object);
  return [201, 409].includes(status) ? undefined : body.message;
}

describe('what an earlier release stored', () => {
  const impossible = {
    matchLabels: { 'my team': 'data science' },
    matchExpressions: [{ key: 'a b', operator: 'In', values: ['c d'] }],
  };
  const storedPolicy = policy({
    pools: [
      { name: 'science', nodeSelector: impossible },
      { name: 'spot', nodeSelector: { matchLabels: { spot: null } }, timeout: '3h' },
    ],
  });
  const storedPause = pause(impossible);
  let before: Json[];

  beforeAll(async () => {
    // The CRDs as they were until 0.2.0, which checked no label and had no default.
    const loosen = (key: string, value: Json) => (['pattern', 'default'].includes(key) ? undefined : value);
    await sandbox.api.applyAll(JSON.parse(JSON.stringify(customResourceDefinitions(BACKEND_FIELDS), loosen)));
    // An API server goes on applying an earlier file's admission policies for up to a second after their deletion.
    for (const object of [storedPolicy, storedPause])
      await until('the old form to be stored', async () => (await kubectl('apply', object)).code === 0);
    before = await Promise.all([storedPolicy, storedPause].map(specOf));
    await sandbox.install();
    for (const having of [pause, SELECTORS['spec.pools']]) {
      for (const matchLabels of [{ 'a b': 'c' }, { a: 'b c' }])
        await until('the new checks', () => refusalOf(having({ matchLabels })), { timeout: 20_000 });
    }
    await sandbox.replicas.start();
  });

  test('opens whole, applies as before, and gets conditions that name its slips', async () => {
    const { status } = await until('conditions', async () => {
      const live = await sandbox.api.get(storedPolicy);
      return live.status && live;
    });
    const { message } = status.conditions.find(({ type }: Json) => type === 'SelectorsMatch');
    expect(message).toContain('spec.pools[0].nodeSelector has "my team", "a b", "data science"');
    expect(message).toContain('spec.pools[1].nodeSelector.matchLabels is empty');
    expect(await Promise.all([storedPolicy, storedPause].map(specOf))).toEqual(before);
    const { node } = await heldNode();
    await drain(node);
    expect(await blockedBy(node, 'Unmanaged')).toMatchObject({ pool: 'spot' });
  });

  test('can be changed in its other fields', async () => {
    expect(await sandbox.api.patch(storedPolicy, { spec: { mode: 'Audit' } })).toMatchObject({ spec: before[0] });
    await sandbox.api.patch(storedPause, { spec: { until: '2101-01-01T00:00:00Z' } });
    expect(await specOf(storedPause)).toMatchObject(before[1]);
  });

  test('is refused when its file is applied again', async () => {
    expect(await kubectl('apply', storedPolicy)).toMatchObject({ code: 1, stderr: expect.stringContaining('"spot"') });
  });
});

describe.for(MAPS)('in $what', ({ field, having }) => {
  const slips = [{ spot: null }, { pool: 'a', spot: null }];

  test.for(['create', 'apply --server-side'])('kubectl %s reads no value as the empty value', async (command) => {
    for (const slip of slips) {
      await clear();
      expect(await kubectl(command, having(slip))).toMatchObject({ code: 0 });
      expect(await specOf(having(slip))).toEqual(having({ ...slip, spot: '' }).spec);
    }
  });

  test.for(['replace', 'apply --server-side'])('kubectl %s does so for an object that exists', async (command) => {
    await clear();
    const first = having({ pool: 'a', spot: 'yes' });
    expect(await kubectl(command === 'replace' ? 'create' : command, first)).toMatchObject({ code: 0 });
    // A status that is written during a replace would make it conflict.
    if (first.kind === 'DrainPolicy') await until('its conditions', async () => (await sandbox.api.get(first)).status);
    expect(await kubectl(command, having({ pool: 'a', spot: null }))).toMatchObject({ code: 0 });
    expect(await specOf(having({}))).toEqual(having({ pool: 'a', spot: '' }).spec);
  });

  test('kubectl apply, which drops a key with no value, is refused the first time and later', async () => {
    await clear();
    const refused = { code: 1, stderr: expect.stringContaining('"spot" has no value') };
    for (const slip of slips) expect(await kubectl('apply', having(slip))).toMatchObject(refused);
    const good = having({ pool: 'a', spot: '' });
    expect(await kubectl('apply', good)).toMatchObject({ code: 0, stderr: '' });
    for (const slip of slips) expect(await kubectl('apply', having(slip))).toMatchObject(refused);
    expect(await specOf(good)).toEqual(good.spec);
  });

  test('a map with no key, as another tool leaves it, is refused', async () => {
    expect(await refusalOf(having({}))).toMatch(new RegExp(`${field}.* is empty`));
  });

  test.for(['data science', '', 'a,b', '-a', 'a/b/c', '/a', 'a'.repeat(64)])('the key %j is refused', async (key) => {
    expect(await refusalOf(having({ pool: 'a', [key]: 'x' }))).toMatch(new RegExp(`${field}.*"${key}"`));
  });
});

describe.for(Object.entries(SELECTORS))('in %s', ([field, having]) => {
  const requiring = (key: string, ...values: Json[]) => ({ matchExpressions: [{ key, operator: 'NotIn', values }] });

  test.for(['data science', 'a,b', 'a ', 'a/b', 'é', 'a'.repeat(64)])('the value %j is refused', async (value) => {
    expect(await refusalOf(having({ matchLabels: { team: value } }))).toMatch(new RegExp(`${field}.*matchLabels.team`));
    expect(await refusalOf(having(requiring('team', 'a', value)))).toMatch(new RegExp(`${field}.*values\\[1]`));
  });

  test('a requirement with an impossible key, or a list item with no value, is refused', async () => {
    expect(await refusalOf(having(requiring('my team', 'a')))).toMatch(new RegExp(`${field}.*key.*my team`));
    expect(await refusalOf(having(requiring('team', 'a', null)))).toMatch(new RegExp(`${field}.*values\\[1]`));
  });

  test('every form of label that a Node can have is taken, and so is a selector of everything', async () => {
    const matchLabels = { 'node-role.kubernetes.io/gpu': '', 'A_b.c-9': 'A_b.c-9', ['k'.repeat(63)]: 'v'.repeat(63) };
    const selectors = Object.entries(matchLabels).map(([key, value]) => requiring(key, value));
    for (const selector of [{ matchLabels }, ...selectors, {}])
      expect(await refusalOf(having(selector))).toBeUndefined();
  });
});

test("an annotation's value can be any text, and the prefix of its key can have capitals", async () => {
  await clear();
  const object = annotated({ 'Example.com/team': 'data science', note: '{"matchLabels":{"a":null}}' });
  expect(await kubectl('apply', object)).toMatchObject({ code: 0, stderr: '' });
});

test("kubectl apply still removes one of the object's own annotations by a null", async () => {
  const object = { ...pause({}), metadata: { name: 'freeze', annotations: { ticket: null } } };
  expect(await kubectl('apply', object)).toMatchObject({ code: 0 });
});

test('a policy with full lists fits into the budget for CEL', async () => {
  await clear();
  const labels = Array.from({ length: 10 }, (_, index) => [`labels.example.com/key-${index}`, 'value']);
  const selector = { matchLabels: Object.fromEntries(labels) };
  const times = (length: number, item: (name: string) => Json) => Array.from({ length }, (_, i) => item(`n${i}`));
  const full = policy({
    pools: times(64, (name) => ({ name, nodeSelector: selector })),
    removalRules: times(32, (name) => ({ name, nodeSelector: selector, minNodes: 1 })),
    podRules: times(64, () => ({ selector, annotations: selector.matchLabels })),
    statefulSets: times(128, (namespace) => ({ namespace, selector, opensearch })),
  });
  for (const timeout of ['1h', '2h']) {
    const input = JSON.stringify({ ...full, spec: { ...full.spec, timeout } });
    expect(await sandbox.kubectl('apply', '-f', '-', { input })).toMatchObject({ code: 0, stderr: '' });
  }
});

describe("the chart's policy", () => {
  const helm = async (values: Json, ...flags: string[]) =>
    run(join(await installTools(helmTools), 'helm'), ['template', chart, '--kube-version=1.30.0', '-f-', ...flags], {
      input: yamlOf(values),
    });
  const refusedFor = (name: string) => ({ code: 1, stderr: expect.stringMatching(new RegExp(`schema[^]*${name}`)) });

  test.for(MAPS.filter(({ field }) => field !== 'spec.nodeSelector'))('is checked in $what', async ({ having }) => {
    const valuesWith = (map: Json) => ({ policy: having(map).spec });
    expect(await helm(valuesWith({ spot: null }))).toMatchObject(refusedFor('spot'));
    expect(await helm(valuesWith({ pool: 'a', spot: null }))).toMatchObject(refusedFor('spot'));
    expect(await helm(valuesWith({ 'my team': 'a' }))).toMatchObject(refusedFor('my team'));
    expect(await helm(valuesWith({}))).toMatchObject(refusedFor('(matchLabels|annotations)'));
    expect(await helm(valuesWith({ spot: '' }))).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('spot: ""'),
    });
  });

  test('is refused with a null from --set, or a value that no label can have', async () => {
    const values = { policy: SELECTORS['spec.pools']({ matchLabels: { pool: 'a', spot: 'yes' } }).spec };
    for (const value of ['null', 'data science']) {
      const flag = `--set=policy.pools[0].nodeSelector.matchLabels.spot=${value}`;
      expect(await helm(values, flag)).toMatchObject(refusedFor('spot'));
    }
  });
});

describe('-l', () => {
  let nodes: string[];
  beforeAll(async () => {
    await clear();
    const scene = await sandbox.scene();
    nodes = await Promise.all([{ spot: '' }, { spot: 'yes' }, {}].map((labels) => scene.node({ labels })));
  });

  test('reads a label with no value as the empty value', async () => {
    const { stdout } = await sandbox.cli('plan', '-l', 'spot=', '-o', 'json');
    expect(JSON.parse(stdout).nodes).toHaveLength(1);
    expect(stdout).toContain(`"${nodes[0]}"`);
  });

  test.concurrent.for([['plan'], ['drain'], ['cancel'], ['delete', 'nodes'], ['roll', '--', 'true']])(
    'of %s is refused when it is no selector, and nothing begins',
    async ([command, ...rest], { expect }) => {
      for (const selector of ['spot:', 'team=data science', ',']) {
        const { code, stderr } = await sandbox.cli(command, '-l', selector, rest);
        expect([code, stderr]).toEqual([1, expect.stringMatching(/^draingate: .*(unable to parse|found ')/)]);
      }
      for (const node of nodes) expect(await sandbox.api.find(paths.drain(`node-${node}`))).toBeUndefined();
      expect(await sandbox.api.list('/apis/draingate.io/v1/rolls')).toEqual([]);
    },
  );
});
