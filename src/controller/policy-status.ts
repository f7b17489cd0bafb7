import { isDeepStrictEqual } from 'node:util';
import { type Condition, withTransitionTime } from '../api/fields.js';
import { POLICY_NAME, STATEFULSETS_LABEL } from '../api/names.js';
import type { DrainPolicy, Policy } from '../api/policy.js';
import { policyWarnings } from '../api/policy-warnings.js';
import { withDefaults } from '../api/settings.js';
import { firstFew } from '../api/text.js';
import { timestamp } from '../api/time.js';
import { windowError } from '../api/windows.js';
import type { KubeClient } from '../kube/client.js';
import { Notifier } from '../kube/clock.js';
import { keepCurrent } from '../kube/keep-current.js';
import { NAMESPACES, POLICIES } from '../kube/resources.js';
import type { ControllerDeps } from './deps.js';

const RECHECK_MS = 10_000;

type UndatedCondition = Omit<Condition, 'lastTransitionTime'>;

function condition(type: string, problems: string[], reason: string, consequence: string): UndatedCondition {
  if (problems.length === 0) return { type, status: 'True', reason: 'AsExpected', message: '' };
  return { type, status: 'False', reason, message: `${firstFew(problems, 10)}. ${consequence}` };
}

function windowsValid(policy: Policy, now: number): UndatedCondition {
  const lists = [
    { path: 'spec.windows', windows: policy.windows },
    ...policy.pools.map(({ windows = [] }, index) => ({ path: `spec.pools[${index}].windows`, windows })),
    ...policy.removalRules.map(({ windows = [] }, index) => ({ path: `spec.removalRules[${index}].windows`, windows })),
  ];
  const problems = lists.flatMap(({ path, windows }) =>
    windows.flatMap((window, index) => {
      const problem = windowError(window, now);
      return problem ? `${path}[${index}]: ${problem}` : [];
    }),
  );
  return condition('WindowsValid', problems, 'InvalidWindow', 'Such a window never opens.');
}

async function namespacesLabelled(client: KubeClient, policy: Policy): Promise<UndatedCondition> {
  const problems: string[] = [];
  for (const name of new Set(policy.statefulSets.map(({ namespace }) => namespace))) {
    const namespace = await client.get(NAMESPACES, { name });
    if (namespace?.metadata.labels?.[STATEFULSETS_LABEL] !== 'guarded') problems.push(name);
  }
  const remedy = `kubectl label namespace ${problems[0]} ${STATEFULSETS_LABEL}=guarded`;
  return condition('NamespacesLabelled', problems, 'LabelMissing', `Nothing there is guarded until you run: ${remedy}`);
}

async function selectorsMatch({ drainers }: ControllerDeps, policy: Policy): Promise<UndatedCondition> {
  const needsNodes = policy.pools.length + policy.removalRules.length > 0;
  const nodes = needsNodes ? await drainers.Node.nodes.all(undefined) : [];
  const problems = policyWarnings(
    policy,
    nodes.map(({ metadata }) => metadata.labels ?? {}),
  );
  return condition('SelectorsMatch', problems, 'LikelyMistake', 'The policy applies as it is written.');
}

async function report(deps: ControllerDeps, object: DrainPolicy): Promise<DrainPolicy> {
  const { client } = deps;
  const policy = withDefaults(object.spec);
  const now = client.clock.now();
  const conditions = [
    windowsValid(policy, now),
    await namespacesLabelled(client, policy),
    await selectorsMatch(deps, policy),
  ].map((each) =>
    withTransitionTime(
      { ...each, observedGeneration: object.metadata.generation },
      object.status?.conditions,
      timestamp(now),
    ),
  );
  if (isDeepStrictEqual(conditions, object.status?.conditions)) return object;
  return client.replace(POLICIES, { ...object, status: { conditions } }, 'status');
}

/** Keeps the policy's conditions current. They inform; the gate never reads them. */
export async function reportOnPolicy(deps: ControllerDeps): Promise<void> {
  const { client, policies } = deps;
  const changed = new Notifier(client.clock);
  policies.subscribe(changed.notify, client.signal);
  await keepCurrent(deps, "write the policy's conditions", changed, async () => {
    const object = policies.get(POLICY_NAME);
    if (object) policies.upsert(await report(deps, object));
    return RECHECK_MS;
  });
}
