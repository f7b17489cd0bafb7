/** Seeded nodes and pods, with everything that the room check takes into account. */
import type { Json, Scene } from '../../../sandbox/index.js';
import type { Chance } from '../../../model/chance.js';

const ZONE = 'topology.kubernetes.io/zone';
const HOSTNAME = 'kubernetes.io/hostname';
const ZONES = ['a', 'b', 'c'];
const APPS = ['red', 'green', 'blue', 'grey'];
const GPU = 'example.com/gpu';

export const PRIORITY_CLASSES = [
  { metadata: { name: 'high' }, value: 1000 },
  { metadata: { name: 'high-and-patient' }, value: 1000, preemptionPolicy: 'Never' },
  { metadata: { name: 'low' }, value: -10 },
].map((each) => ({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', ...each }));

export function randomNode(chance: Chance): Json {
  const taint = {
    key: 'dedicated',
    value: chance.pick(['db', 'ml']),
    effect: chance.pick(['NoSchedule', 'PreferNoSchedule']),
  };
  return {
    labels: {
      [ZONE]: chance.pick(ZONES),
      generation: String(chance.between(1, 4)),
      ...(chance.odds(0.5) && { disk: 'ssd' }),
    },
    pods: chance.between(3, 10),
    resources: {
      cpu: chance.pick(['2', '3500m', '4']),
      memory: chance.pick(['4Gi', '6G', '8Gi']),
      ...(chance.odds(0.3) && { [GPU]: '1' }),
    },
    spec: { taints: chance.odds(0.3) ? [taint] : [], unschedulable: chance.odds(0.1) },
  };
}

/** One claim for each zone. */
export function zonalClaims(scene: Scene): Promise<Json[]> {
  return Promise.all(
    ZONES.map((zone) => {
      const inZone = { matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] };
      const csi = { driver: 'zonal.test', volumeHandle: `${scene.namespace}-${zone}` };
      return scene.claim(`in-${zone}`, { csi, nodeAffinity: { required: { nodeSelectorTerms: [inZone] } } });
    }),
  );
}

function container(chance: Chance, name: string): Json {
  const gpu = chance.odds(0.05) && { [GPU]: '1' };
  const requests = {
    cpu: chance.pick(['0', '100m', '0.5', '1']),
    memory: chance.pick(['64Mi', '500M', '1Gi', '1.5Gi']),
    ...gpu,
  };
  const port = {
    containerPort: 80,
    hostPort: 80,
    protocol: chance.pick(['TCP', 'UDP']),
    hostIP: chance.pick(['', '10.0.0.1', '10.0.0.2']),
  };
  const mayHavePort = name === 'app' || name === 'init-0';
  const ports = mayHavePort && chance.odds(0.15) ? [{ ...port, hostPort: name === 'app' ? 80 : 81 }] : [];
  return { name, image: 'simulated', resources: { requests, limits: gpu || undefined }, ports };
}

function affinity(chance: Chance): Json {
  const required = (value: Json) => ({ requiredDuringSchedulingIgnoredDuringExecution: value });
  const requirement = () =>
    chance.pick([
      { key: ZONE, operator: chance.pick(['In', 'NotIn']), values: [chance.pick(ZONES)] },
      { key: 'disk', operator: chance.pick(['Exists', 'DoesNotExist']) },
      { key: 'generation', operator: chance.pick(['Gt', 'Lt']), values: [String(chance.between(1, 4))] },
    ]);
  const terms = Array.from({ length: chance.between(1, 2) }, () => ({ matchExpressions: [requirement()] }));
  const podTerm = () => ({
    labelSelector: { matchLabels: { app: chance.pick(APPS) } },
    topologyKey: chance.pick([HOSTNAME, HOSTNAME, ZONE]),
  });
  return {
    nodeAffinity: chance.odds(0.2) ? required({ nodeSelectorTerms: terms }) : undefined,
    podAntiAffinity: chance.odds(0.2) ? required([podTerm()]) : undefined,
    podAffinity: chance.odds(0.1) ? required([podTerm()]) : undefined,
  };
}

function topologySpread(chance: Chance, app: string): Json {
  return {
    topologyKey: chance.pick([ZONE, ZONE, HOSTNAME, 'disk']),
    maxSkew: chance.pick([1, 1, 2]),
    whenUnsatisfiable: chance.pick(['DoNotSchedule', 'DoNotSchedule', 'DoNotSchedule', 'ScheduleAnyway']),
    labelSelector: { matchLabels: { app: chance.odds(0.8) ? app : chance.pick(APPS) } },
    matchLabelKeys: chance.odds(0.2) ? ['revision'] : undefined,
    nodeAffinityPolicy: chance.pick([undefined, undefined, 'Ignore']),
    nodeTaintsPolicy: chance.pick([undefined, undefined, 'Honor']),
  };
}

/** The pods of one label `app` are a workload. Those of the first are under a budget that lets none go. */
export const GUARDED_APP = APPS[0];

export function randomPod(chance: Chance, namespace: string, name: string, claims: Json[]): Json {
  const initContainers = Array.from({ length: chance.pick([0, 0, 1, 2, 3]) }, (_, index) => ({
    ...container(chance, `init-${index}`),
    restartPolicy: chance.odds(0.4) ? 'Always' : undefined,
  }));
  const toleration = chance.pick([
    { operator: 'Exists' },
    { key: 'dedicated', value: 'db' },
    { key: 'dedicated', operator: 'Exists' },
  ]);
  const app = chance.pick(APPS);
  const spread = chance.odds(0.3) ? topologySpread(chance, app) : undefined;
  const minDomains = spread?.whenUnsatisfiable === 'DoNotSchedule' && chance.odds(0.2) ? 3 : undefined;
  const ownerReferences = [{ apiVersion: 'example.com/v1', kind: 'App', name: app, uid: app, controller: true }];
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace, name, labels: { app, revision: chance.pick(['1', '2']) }, ownerReferences },
    spec: {
      automountServiceAccountToken: false,
      containers: ['app', 'helper'].slice(0, chance.pick([1, 1, 2])).map((each) => container(chance, each)),
      initContainers,
      nodeSelector: chance.odds(0.15) ? { disk: 'ssd' } : {},
      affinity: affinity(chance),
      topologySpreadConstraints: spread && [{ ...spread, minDomains }],
      tolerations: chance.odds(0.3) ? [toleration] : [],
      volumes: chance.odds(0.15) ? [chance.pick(claims)] : [],
      priorityClassName: chance.odds(0.25) ? chance.pick(PRIORITY_CLASSES).metadata.name : undefined,
    },
  };
}
