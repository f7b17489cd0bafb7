import { expect, test } from 'vitest';
import { deleteNodeReview } from '../../reviews.js';
import { startStandaloneReplica } from './standalone-replica.js';

const ENTRIES = 399_000;
const list = (value) => Array(ENTRIES).fill(value);
const record = (value) => Object.fromEntries(list(value).map((_, index) => [`k${index}`, value]));
const node = (annotations?) => ({ metadata: { name: 'worker-1', uid: 'uid-1', annotations } });

const COLLECTIONS = {
  'request.oldObject.metadata.annotations': (value) => ({ oldObject: node(record(value)) }),
  'request.object.metadata.annotations': (value) => ({ object: node(record(value)) }),
  'request.userInfo.groups': (value) => ({ userInfo: { groups: list(value) } }),
  'request.object.deleteOptions.dryRun': (value) => ({ object: { ...node(), deleteOptions: { dryRun: list(value) } } }),
  'request.oldObject.deleteOptions.dryRun': (value) => ({
    oldObject: { ...node(), deleteOptions: { dryRun: list(value) } },
  }),
};

test('under a heap of 128 MB, 399,000 numbers in a list or map of strings are refused, and as many strings get a verdict', async () => {
  const { child, post, listening } = await startStandaloneReplica({ nodeFlags: ['--max-old-space-size=128'] });
  await listening();
  for (const [field, fill] of Object.entries(COLLECTIONS)) {
    const postWith = (value) => post('/validate', JSON.stringify(deleteNodeReview(node(), fill(value))));
    expect(await postWith(0), child.stderr).toEqual({ status: 400, body: { error: expect.stringContaining(field) } });
    expect(await postWith(''), child.stderr).toMatchObject({ status: 200, body: { response: { allowed: false } } });
  }
});

test('under a heap of 256 MB, a review with 399,000 annotations whose values are numbers is refused', async () => {
  const { child, post, listening } = await startStandaloneReplica({ nodeFlags: ['--max-old-space-size=256'] });
  await listening();
  expect((await post('/validate', JSON.stringify(deleteNodeReview(node(record(0)))))).status, child.stderr).toBe(400);
  expect((await post('/validate', JSON.stringify(deleteNodeReview(node())))).status).toBe(200);
});
