import { expect, test } from 'vitest';
import { policyWarnings } from '../../../src/api/policy-warnings.js';
import { withDefaults } from '../../../src/api/settings.js';

const having = (matchLabels) => ({ matchLabels });
const warnings = (spec) => policyWarnings(withDefaults(spec), [{ pool: 'a', gpu: 'yes' }, { pool: 'b' }]);

test('a pool or a rule that no node falls under is named', () => {
  const pools = [{ pool: 'a' }, { gpu: 'yes' }, { pol: 'b' }].map((labels, index) => ({
    name: `p${index}`,
    nodeSelector: having(labels),
  }));
  const removalRules = [
    { name: 'all', minNodes: 1 },
    { name: 'typo', protect: true, nodeSelector: having({ pool: 'A' }) },
  ];
  expect(warnings({ pools, removalRules })).toEqual([
    'pool p1 never applies, since earlier pools match all of its nodes',
    'pool p2 (pol=b) matches no node of this cluster',
    'removal rule typo (pool=A) matches no node of this cluster',
  ]);
});

const hasApp = { matchExpressions: [{ key: 'app', operator: 'Exists' }] };
const hasNoApp = { matchExpressions: [{ key: 'app', operator: 'DoesNotExist' }] };

test.for([
  [{ namespaces: ['a', 'b'] }, { namespaces: ['a'], selector: having({ app: 'x' }) }, true],
  [{ namespaces: ['a'] }, { namespaces: ['a', 'b'] }, false],
  [{ namespaces: ['a'] }, { selector: having({ app: 'x' }) }, false],
  [{ selector: hasApp }, { selector: having({ app: 'x' }) }, true],
  [{ selector: hasApp }, { selector: hasApp, namespaces: ['a'] }, true],
  [{ selector: hasNoApp }, { selector: having({ tier: 'x' }) }, false],
  [{ ownerKinds: ['ReplicaSet'] }, { ownerKinds: ['deployment'] }, true],
  [{ ownerKinds: ['Deployment'] }, { ownerKinds: ['ReplicaSet'] }, false],
  [{ annotations: { team: 'ml' } }, { annotations: { team: 'ml', long: 'yes' } }, true],
  [{ annotations: { team: 'ml' } }, { annotations: { team: 'web' } }, false],
])('the pod rule %j shadows %j: %s', ([first, second, isShadowed]) => {
  const warning = 'spec.podRules[1] never applies, since spec.podRules[0] matches its pods first';
  expect(warnings({ podRules: [first, second] })).toEqual(isShadowed ? [warning] : []);
});

test.for([{}, { selector: {}, namespaces: [] }])('the pod rule %j matches every pod', (rule) => {
  expect(warnings({ podRules: [{ ...rule, action: 'Skip' }] })).toEqual([
    'spec.podRules[0] has no selector, so it matches every pod',
  ]);
});
