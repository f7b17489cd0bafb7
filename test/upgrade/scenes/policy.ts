import type { Json } from '../../sandbox/index.js';

const always = [{ schedule: '* * * * *', duration: '1h', timeZone: 'Europe/Berlin' }];

const selector = (key: string, value: string) => ({
  matchLabels: { [key]: value },
  matchExpressions: [{ key: 'retired', operator: 'NotIn', values: ['true'] }],
});

const poolSettings = {
  mode: 'Enforce',
  maxUnavailable: '100%',
  windows: always,
  evictionSlots: 3,
  timeout: '2h',
  onTimeout: 'Fail',
  deadNodeAfter: '4m',
  unmanagedPods: 'Block',
  emptyDirPods: 'Block',
  surge: false,
  noRoom: 'Warn',
  nodeBoundPods: 'Block',
  excludeFromLoadBalancers: 'AtCordon',
  maxNotice: '20m',
};

const pool = (name: string, settings: Json) => ({ name, nodeSelector: selector('settings', name), ...settings });

const rule = (name: string, limits: Json) => ({ name, nodeSelector: selector('rule', name), ...limits });

/** A policy that sets every field. A node joins a pool by its label `settings`, and comes under a rule by `rule`. */
export const policyWithEveryField = (guards: Json[]) => ({
  ...poolSettings,
  autoDrain: true,
  abandonAfter: '3h',
  retention: '72h',
  exempt: { users: ['installer'], groups: ['installers'] },
  countUnavailable: true,
  audit: { retention: '720h', maxRecords: 5000 },
  removalRules: [
    rule('protected', { protect: true }),
    rule('minimum', { minNodes: 1 }),
    rule('rate', {
      requesters: { users: ['admin'], groups: ['operators'] },
      maxRemovals: { count: 1, per: '1h' },
      minNodesPerZone: 1,
      windows: always,
    }),
  ],
  podRules: [
    { namespaces: ['stored-rules'], selector: selector('app', 'agent'), action: 'Skip', order: 10 },
    { ownerKinds: ['Job'], annotations: { 'example.com/long': 'true' }, action: 'Wait', maxWait: '30m' },
  ],
  statefulSets: [
    ...guards,
    {
      namespace: 'stored-unused',
      selector: selector('app', 'data'),
      opensearch: {
        url: 'https://127.0.0.1:9200',
        credentialsSecretRef: { name: 'login' },
        caSecretRef: { name: 'ca', key: 'root' },
      },
    },
  ],
  pools: [
    pool('queue', { ...poolSettings, maxUnavailable: 1 }),
    pool('waves', { maxUnavailable: 1 }),
    pool('short-timeout', { timeout: '1s' }),
    pool('surge', { surge: true }),
  ],
});
