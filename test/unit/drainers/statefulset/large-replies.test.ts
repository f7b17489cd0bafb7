import { describe, expect, test } from 'vitest';
import { run } from '../../../sandbox/index.js';
import { bundle } from '../../bundle.js';

const backend = './drainers/statefulset/opensearch';

// Reads a cluster and describes a member's progress. One API gets the reply on stdin, and the others a valid one.
const script = bundle(`
  import { readFileSync } from 'node:fs';
  import { systemClock } from './kube/clock.js';
  import { Connection } from '${backend}/connection.js';
  import { ProgressReporter } from '${backend}/progress.js';
  import { readView } from '${backend}/view.js';
  const { api, text, replies } = JSON.parse(readFileSync(0, 'utf8'));
  const send = async ({ url }) => {
    const asked = Object.keys(replies).find((path) => url.includes(path));
    return { status: 200, text: asked === api ? text : JSON.stringify(replies[asked]) };
  };
  const client = { clock: systemClock, signal: new AbortController().signal };
  const connection = await Connection.open({ client, http: { send } }, { endpoint: { url: 'http://search.test' } });
  try {
    const view = await readView(connection);
    console.log((await new ProgressReporter(systemClock).describe(view, { name: 'data-0' }, [])).message);
  } catch (error) {
    console.log(error.blocker?.reason ?? error);
  }`);

const nodeId = 'n'.repeat(22);
const copy = { state: 'STARTED', primary: true, node: nodeId, relocating_node: null };
const state = (indices) => ({ cluster_uuid: 'u', nodes: { [nodeId]: { name: 'data-0' } }, routing_table: { indices } });
const settings = (ids) => ({ persistent: { 'cluster.routing.allocation.exclude._id': ids }, transient: {} });

async function readUnderHeapLimit(api, reply, shards = 1) {
  const replies = {
    '/settings': settings(nodeId),
    '/health': {
      status: 'green',
      number_of_nodes: 1,
      active_shards: shards,
      initializing_shards: 0,
      unassigned_shards: 0,
    },
    '/state': state({ logs: { shards: { 0: [copy] } } }),
    '/stats': { nodes: { [nodeId]: { indices: { store: { size_in_bytes: 1.5 * 2 ** 30 } } } } },
    '/explain': { current_state: 'relocating' },
  };
  const text = JSON.stringify(reply).replace(`"${MANY_ENTRIES}"`, manyEntries);
  const input = JSON.stringify({ api, text, replies });
  const flags = ['--max-old-space-size=256', '--input-type=module', '--eval', script];
  const { code, stdout, stderr } = await run(process.execPath, flags, { input });
  expect(code, stderr).toBe(0);
  return stdout.trim();
}

const list = (value, length = 700_000) => Array(length).fill(value);
const record = (value, length) => Object.fromEntries(list(value, length).map((_, index) => [`k${index}`, value]));

// Writing such a map as text is much faster than building it.
const MANY_ENTRIES = 'replaced by a map of 700,000 empty objects';
const manyEntries = `{${list({})
  .map((_, index) => `"k${index}":{}`)
  .join()}}`;

describe('under a heap of 256 MB, a reply of OpenSearch', () => {
  test.each([
    ['malformed nodes', '/state', () => ({ ...state({}), nodes: MANY_ENTRIES }), 'BadReply'],
    ['malformed indices', '/state', () => state(MANY_ENTRIES), 'BadReply'],
    ['malformed shards', '/state', () => state({ logs: { shards: MANY_ENTRIES } }), 'BadReply'],
    ['malformed copies', '/state', () => state({ logs: { shards: { 0: list({}) } } }), 'BadReply'],
    ['malformed exclusions', '/settings', () => settings(list(0, 1_400_000)), 'BadReply'],
    ['5 million empty objects', '/health', () => list({}, 5_000_000), 'BadReply'],
    ['malformed sizes', '/stats', () => ({ nodes: MANY_ENTRIES }), '1 shard left'],
    ['malformed decisions', '/explain', () => ({ node_allocation_decisions: list({}) }), '1 shard (1.5 GiB) left'],
  ])('that is full of %s is rejected', async (_what, api, reply, expected) => {
    expect(await readUnderHeapLimit(api, reply())).toBe(expected);
  });

  test('with 150,000 shards is read', async () => {
    const shards = Object.fromEntries(list([copy], 10).entries());
    const reply = state(record({ shards }, 15_000));
    expect(await readUnderHeapLimit('/state', reply, 150_000)).toBe('150000 shards (1.5 GiB) left');
  });
});
