import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { describeMode, modeInForce, webhookStateOf } from '../../../src/audit/enforcement.js';
import { installFile } from '../../generate/manifests.js';

const pools = [{ name: 'a', mode: 'Audit' }, { name: 'b', mode: 'Enforce' }, { name: 'c' }];

test.for([
  ['Enforce', undefined, 'Enforce (the default)'],
  ['Enforce', { mode: 'Enforce' }, 'Enforce (set by the DrainPolicy)'],
  ['Enforce', { pools }, 'Enforce (the default), and Audit in pool a'],
  ['Enforce', { mode: 'Audit', pools }, 'Audit (set by the DrainPolicy), and Enforce in pool b'],
  ['Audit', { mode: 'Enforce', pools }, "Audit (set by the chart's value)"],
])('installed in %s mode with the policy %j, the mode is %s', ([installed, spec, text]) => {
  expect(describeMode(modeInForce(installed, spec))).toBe(`the mode is ${text}`);
});

test('the state of the webhook follows its entry for the deletes of Nodes', () => {
  const shipped = parseAllDocuments(readFileSync(installFile, 'utf8'))
    .map((document) => document.toJS())
    .find((object) => object?.kind === 'ValidatingWebhookConfiguration');
  const [nodes, ...others] = shipped.webhooks;
  const stateWith = (...entries) => webhookStateOf({ ...shipped, webhooks: [...entries, ...others] });
  expect(stateWith(nodes)).toBe('FailsClosed');
  expect(stateWith({ ...nodes, failurePolicy: 'Ignore' })).toBe('FailsOpen');
  expect(stateWith({ ...nodes, rules: [] })).toBe('NodesNotGated');
  expect(stateWith()).toBe('NodesNotGated');
  expect(webhookStateOf(undefined)).toBe('Missing');
});
