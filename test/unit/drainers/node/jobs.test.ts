import { expect, test } from 'vitest';
import { whyJobFails } from '../../../../src/drainers/node/jobs.js';
import type { Json } from '../../../sandbox/index.js';
import { ownedBy, pod } from './objects.js';

const ownerReferences = [{ ...ownedBy('Job', 'report')[0], apiVersion: 'batch/v1' }];
const ignoresDisruptions = { action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] };
const onExit = (action: string, operator: string, ...values: number[]) => ({
  action,
  onExitCodes: { operator, values },
});
const policy = (...rules: Json[]) => ({ backoffLimit: 0, podFailurePolicy: { rules } });

test.for([
  ['one pod with a retry left', { backoffLimit: 1 }, 1, undefined],
  ['two pods with one retry left', { backoffLimit: 1 }, 2, 'too few retries left for 2 pods'],
  ['one pod with none', { backoffLimit: 0 }, 1, 'no retry left'],
  ['disruptions that are ignored', policy(ignoresDisruptions), 2, undefined],
  ['an exit code that is ignored first', policy(onExit('Ignore', 'In', 137, 143)), 1, undefined],
  ['FailJob for SIGTERM ahead of that', policy(onExit('FailJob', 'In', 143), ignoresDisruptions), 1, 'exit code 143'],
  ['FailJob for SIGKILL ahead of that', policy(onExit('FailJob', 'In', 137), ignoresDisruptions), 1, 'exit code 137'],
  [
    'FailJob for all other codes ahead of that',
    policy(onExit('FailJob', 'NotIn', 42), ignoresDisruptions),
    1,
    'exit code 143',
  ],
  ['FailJob for SIGTERM behind that', policy(ignoresDisruptions, onExit('FailJob', 'In', 143)), 1, undefined],
  ['FailJob for another code ahead of that', policy(onExit('FailJob', 'In', 42), ignoresDisruptions), 1, undefined],
  ['Count for SIGTERM ahead of that', policy(onExit('Count', 'In', 143), ignoresDisruptions), 1, 'no retry left'],
  ['FailIndex', { ...policy(onExit('FailIndex', 'In', 143)), backoffLimitPerIndex: 3 }, 1, 'Its index of Job report'],
  ['an index with no retry left', { backoffLimitPerIndex: 2 }, 1, 'backoffLimitPerIndex: 2'],
  ['an index with a retry left', { backoffLimitPerIndex: 3 }, 1, undefined],
] as const)('%s', async ([, spec, evicted, expected]) => {
  const annotations = { 'batch.kubernetes.io/job-index-failure-count': '2' };
  const pods = Array.from({ length: evicted }, (_, index) => pod(`report-${index}`, { ownerReferences, annotations }));
  const client: Json = { get: async () => ({ spec, status: {} }) };
  for (const each of pods) {
    expect(await whyJobFails(client, each, pods)).toEqual(expected && expect.stringContaining(expected));
  }
});
