// The composition root: the one place where the parts of a replica are put together.
import type { Logger } from 'pino';
import { AdmissionHandler } from '../admission/handler.js';
import { OPEN_LABEL } from '../api/audit-record.js';
import type { Drain } from '../api/drain.js';
import type { PoolSettings } from '../api/policy.js';
import { messageOf } from '../api/text.js';
import { Attempts } from '../audit/coordinator/attempts.js';
import { keepTrail } from '../audit/coordinator/upkeep.js';
import { EnforcementWatch } from '../audit/enforcement.js';
import { Events } from '../audit/events.js';
import type { Metrics } from '../audit/metrics.js';
import { RecordWriter } from '../audit/records/writer.js';
import { Trail } from '../audit/trail.js';
import { coordinate } from '../controller/controller.js';
import { LeavingTaints } from '../controller/leaving-taints.js';
import type { Drainers } from '../drainers/drainer.js';
import { NodeDrainer } from '../drainers/node/drainer.js';
import { StatefulSetDrainer } from '../drainers/statefulset/drainer.js';
import type { HttpClient } from '../drainers/statefulset/http-client.js';
import type { KubeClient } from '../kube/client.js';
import { Clusters, type Connect } from '../kube/clusters.js';
import { Discovery } from '../kube/discovery.js';
import { DrainPauses } from '../kube/drain-pauses.js';
import { Informer } from '../kube/informer.js';
import { warnOf } from '../kube/keep-current.js';
import type { Term } from '../kube/lease.js';
import { type PolicySource, policySource } from '../kube/policy-source.js';
import { AUDIT_RECORDS, DRAINS, PAUSES, PLANS, POLICIES, RESERVATION_SETS, ROLLS } from '../kube/resources.js';
import { Secrets } from '../kube/secrets.js';
import { guardWrites } from '../kube/transport.js';
import { hasAutoscalerTaint } from '../providers/autoscalers.js';
import { Causes } from '../providers/causes.js';
import { MachineCache } from '../providers/machine-cache.js';
import { Machines } from '../providers/machines.js';
import { NodeOwners } from '../providers/node-owners.js';
import { OwnerCache } from '../providers/owner-cache.js';
import { PausedClusters } from '../providers/pauses.js';
import type { ResolveDeps } from '../requests/deps.js';
import { RequestRecorder } from '../requests/recorder.js';
import { ScaleDowns } from '../requests/scale-downs.js';
import { SequenceCounter } from '../requests/sequence.js';
import { runRolls } from '../roll/controller.js';
import { runPlans } from '../roll/plans.js';
import { ServerLocalDataCheck } from '../rules/server-local-data.js';
import { ReservationStore } from '../rules/store.js';

/** Everything through which draingate meets the world. */
export interface Edges {
  client: KubeClient;
  /** draingate's own namespace. */
  namespace: string;
  connect: Connect;
  http: HttpClient;
  /** For a coordinator: throws once its term of the Lease has ended. */
  assertMayWrite?: () => void;
  log: Logger;
  metrics: Metrics;
}

export type DrainerDeps = Edges & { policy: PolicySource; events: Events; trail: Trail };

/** What it takes to read a target and to drain it, through these edges. */
export type Targets = Pick<ResolveDeps, 'clusters' | 'machineCache' | 'owners' | 'backends'> & {
  discovery: Discovery;
  drainers: Drainers;
};

/** A coordinator's writes go through edges of its own, and it shares the gate's `owners`, which only read. */
export function createTargets(deps: DrainerDeps, sharedOwners?: NodeOwners): Targets {
  const { client, namespace, connect } = deps;
  const secrets = new Secrets(client, namespace);
  const clusters = new Clusters(client, secrets, connect);
  const machineCache = new MachineCache(client);
  const discovery = new Discovery(client);
  const owners = sharedOwners ?? new NodeOwners(clusters, discovery, machineCache);
  const members = new StatefulSetDrainer({ ...deps, secrets });
  const drainers = {
    Node: new NodeDrainer({ ...deps, clusters, owners }),
    Pod: members,
  };
  return { clusters, machineCache, discovery, owners, backends: members.backends, drainers };
}

/** The same edges for one term of the Lease. Every write, to any cluster, first checks that the term still runs. */
function duringTerm(edges: Edges, { signal, assertHeld }: Term): Edges {
  return {
    ...edges,
    client: edges.client.until(signal).guarded(assertHeld).limited(),
    connect: (config) => guardWrites(edges.connect(config), assertHeld),
    assertMayWrite: assertHeld,
  };
}

/** What it takes to find out what a request would remove, and whether that is drained. */
export function createReads(deps: DrainerDeps, drains: Informer<Drain>): Omit<ResolveDeps, 'policy'> & Targets {
  const { client } = deps;
  const targets = createTargets(deps);
  const { machineCache, discovery } = targets;
  return {
    ...targets,
    client,
    causes: new Causes(client.clock, machineCache, new OwnerCache(client, 'machinesets')),
    pauses: new PausedClusters(discovery, new OwnerCache(client, 'clusters')),
    drainsOfMachine: drains.index(({ status }) => status?.machine?.uid),
    drainsOfMachineSet: drains.index(({ status }) => status?.lastRequest?.cause?.machineSet),
  };
}

export interface Replica {
  handle: AdmissionHandler['handle'];
  /** Why no verdict can be given, if none can. */
  syncError(): string | undefined;
  updateGauges(): void;
  trail: Trail;
  enforcement: EnforcementWatch;
  /** Coordinates for one term of the Lease. */
  coordinate(term: Term): Promise<void>;
  /** Writes the repeated requests and the audit records that wait. Resolves to whether no record is left. */
  flush(): Promise<boolean>;
}

/** One replica without its servers. It runs until the client's signal aborts. */
export function startReplica(edges: Edges, mode: PoolSettings['mode']): Replica {
  const { log, metrics } = edges;
  const client = edges.client.limited();
  const onError = (error: unknown): void => log.warn(`a watch failed: ${messageOf(error)}`);
  const drains = new Informer(edges.client, DRAINS, { onError });
  const policies = new Informer(edges.client, POLICIES, { onError });
  const pauseObjects = new Informer(edges.client, PAUSES, { onError });
  const reservationSets = new Informer(edges.client, RESERVATION_SETS, { onError });
  const informers = [drains, policies, pauseObjects, reservationSets];
  // No verdict depends on these two.
  const rolls = new Informer(edges.client, ROLLS, { onError });
  const plans = new Informer(edges.client, PLANS, { onError });
  const drainPauses = new DrainPauses(client, pauseObjects);
  const sequence = new SequenceCounter(drains);
  const scaleDowns = new ScaleDowns(drains, client.clock);
  const policy = policySource(policies, mode);
  const enforcement = new EnforcementWatch(edges.client, policies, mode);
  const events = new Events(log);
  // Outside the gate's bound on calls in flight, so that no verdict queues behind a record.
  const writer = new RecordWriter({ ...edges, isGateBusy: () => client.isSaturated() });
  const trail = new Trail({ clock: client.clock, log, metrics, writer });
  const attempts = new Attempts(edges.client, drains, trail);
  const reads = createReads({ ...edges, client, policy, events, trail }, drains);
  for (const informer of [...informers, rolls, plans]) void informer.start();
  const syncError = (): string | undefined => {
    const broken = informers.find((informer) => !informer.synced);
    return broken && `its view of Drains and the policy is not current (${messageOf(broken.error)})`;
  };

  const recorder = new RequestRecorder(client, drains, log);
  const localData = new ServerLocalDataCheck(reads.clusters, reads.drainers.Pod, onError);
  const shared = { ...reads, drains, drainPauses, localData, policy, events, syncError, log };
  const reservations = new ReservationStore(client, reservationSets);
  return {
    handle: new AdmissionHandler({ ...shared, reservations, recorder, sequence }).handle,
    syncError,
    updateGauges() {
      metrics.observe(drains.values(), drainPauses.inForce(), client.clock.now());
      metrics.observeRolls(rolls.values(), plans.values());
    },
    trail,
    enforcement,
    async flush() {
      await Promise.all([recorder.flush(), writer.flush()]);
      await attempts.flush().catch(warnOf(edges, 'audit records could not be written'));
      return writer.flush();
    },
    async coordinate(term) {
      const guarded = duringTerm(edges, term);
      const deps = {
        ...shared,
        client: guarded.client,
        drainers: createTargets({ ...guarded, policy, events, trail }, reads.owners).drainers,
        machines: new Machines(guarded.client, reads.machineCache),
        policies,
        enforcement,
        reservations: new ReservationStore(guarded.client, reservationSets),
        nextSequence: sequence.issuer(),
        scaleDowns,
        rolls,
        plans,
        metrics,
        records: new Informer(guarded.client, AUDIT_RECORDS, { labelSelector: OPEN_LABEL, onError }),
      };
      const upkeep = { ...deps, nodes: deps.drainers.Node.nodes, hasAutoscalerTaint, trail, writer, attempts };
      await Promise.all([
        keepTrail(upkeep, edges.client.guarded(term.assertNotLost), term.lastRenewTime),
        coordinate({ ...deps, leavingTaints: new LeavingTaints(deps) }),
        runRolls(deps),
        runPlans(deps),
      ]);
    },
  };
}
