import type { V1SelfSubjectReview } from '@kubernetes/client-node';
import { isTerminating, type KubeObject } from '../../api/object.js';
import { count, messageOf } from '../../api/text.js';
import { timestamp } from '../../api/time.js';
import { newEvent } from '../../audit/events.js';
import { noteAt } from '../../audit/records/notes.js';
import { writeAtOnce } from '../../audit/records/store.js';
import { type KubeClient, pathOf } from '../../kube/client.js';
import { pause } from '../../kube/clock.js';
import { INSTALLATION_NAME } from '../../kube/installation.js';
import { LEASES } from '../../kube/lease.js';
import { isFinished } from '../../kube/pods.js';
import { EVENTS, NAMESPACES, PODS, resource } from '../../kube/resources.js';
import { type Connection, readPolicy, rewordForCaller } from '../client/connection.js';
import {
  DEPLOYMENT,
  findNamespace,
  INSTALLED,
  type Part,
  readPart,
  RECORDS_CRD,
  WEBHOOK,
} from '../client/installation.js';
import { LeaseRenewals } from '../client/lease-renewals.js';
import { EXIT, Stop } from '../terminal/exit.js';
import type { StepResult, UninstallResult } from '../terminal/results.js';
import type { Line } from '../terminal/terminal.js';
import { Leftovers, type UninstallStep } from './leftovers.js';
import { rollSteps } from './rolls.js';

export interface UninstallOptions {
  namespace?: string;
  yes?: boolean;
  keepInstallation?: boolean;
  purge?: boolean;
  reason?: string;
}

const SELF_REVIEWS = resource<V1SelfSubjectReview>(
  'authentication.k8s.io/v1',
  'selfsubjectreviews',
  'SelfSubjectReview',
);
const NAME_LABEL = 'app.kubernetes.io/name';
const POLL_MS = 500;
const STOP_MS = 30_000;
/** With no pod left, only a server run outside the cluster can hold the Lease. It would renew twice in this time. */
const LEASE_EXPIRY_WITHOUT_PODS_MS = 5000;

/** Waits until no coordinator runs. One that still ran could cordon a node after this command had uncordoned it. */
export async function coordinatorStopped(client: KubeClient, namespace: string): Promise<void> {
  const { clock, signal } = client;
  const deadline = clock.now() + STOP_MS;
  const renewals = new LeaseRenewals(clock);
  for (;;) {
    const { items: pods } = await client.list(PODS, { namespace, labelSelector: `${NAME_LABEL}=${INSTALLATION_NAME}` });
    const lease = await client.get(LEASES, { namespace, name: INSTALLATION_NAME });
    const { holderIdentity, leaseDurationSeconds = 15 } = lease?.spec ?? {};
    const wasRenewed = renewals.see(lease);

    const expiryMs = pods.length > 0 ? leaseDurationSeconds * 1000 : LEASE_EXPIRY_WITHOUT_PODS_MS;
    const leaseIsFree = renewals.silentForMs() > expiryMs;
    const podsAreStopping = pods.every((pod) => isTerminating(pod) || isFinished(pod));
    if (leaseIsFree && (podsAreStopping || clock.now() > deadline)) return;
    if (wasRenewed && clock.now() > deadline) {
      const remedy = 'stop it, and whatever scales it up, then run the same command again';
      throw new Error(`${holderIdentity} still coordinates: ${remedy}`);
    }
    await pause(clock, POLL_MS, signal);
  }
}

/** The namespace is deleted only if the manifest created it and it holds no other pods. */
async function namespaceSteps(client: KubeClient, name: string): Promise<UninstallStep[]> {
  const namespace = await client.get(NAMESPACES, { name });
  if (!namespace || isTerminating(namespace)) return [];
  const object = { kind: 'Namespace', name };
  const labelSelector = `${NAME_LABEL} notin (${INSTALLATION_NAME},${INSTALLATION_NAME}-uninstall,${INSTALLATION_NAME}-placeholder)`;
  const others = (await client.list(PODS, { namespace: name, labelSelector })).items.length;
  if (namespace.metadata.labels?.[NAME_LABEL] === INSTALLATION_NAME && others === 0) {
    return [
      { action: 'Delete', object, message: 'with all it holds', run: () => client.delete(NAMESPACES, namespace) },
    ];
  }
  const message = others > 0 ? `it holds ${count(others, 'other pod')}` : "draingate's manifest did not create it";
  return [{ action: 'Keep', object, message, run: () => Promise.resolve() }];
}

async function deletions(client: KubeClient, parts: Part[], namespace: string): Promise<UninstallStep[]> {
  const found = await Promise.all(parts.map((part) => readPart(client, part, namespace)));
  return parts.flatMap(({ kind, resource, name }, index): UninstallStep[] => {
    const live = found[index];
    if (!live) return [];
    const object = { kind, namespace: live.metadata.namespace, name };
    return [{ action: 'Delete', object, run: () => client.delete(resource, live) }];
  });
}

async function scaleToZero(client: KubeClient, namespace: string): Promise<UninstallStep[]> {
  const deployment = await readPart(client, DEPLOYMENT, namespace);
  if (!deployment?.spec?.replicas) return [];
  const path = pathOf(DEPLOYMENT.resource, deployment.metadata, 'scale');
  const run = async (): Promise<void> => {
    await client.call<KubeObject>({ method: 'PATCH', path, body: { spec: { replicas: 0 } } });
  };
  return [{ action: 'ScaleToZero', object: { kind: DEPLOYMENT.kind, namespace, name: DEPLOYMENT.name }, run }];
}

/** No server is left to record it, and the API server does not ask a webhook about its own deletion. */
async function recordUninstall(client: KubeClient, givenReason: string | undefined): Promise<void> {
  const { status } = await client.create(SELF_REVIEWS, {});
  const now = client.clock.now();
  const spec = noteAt(now, {
    action: 'Uninstall',
    user: status?.userInfo?.username ?? '',
    message: 'began to uninstall draingate',
    givenReason,
    ending: 'Done',
    endTime: timestamp(now),
  });
  await writeAtOnce(client, spec);
}

async function announce(client: KubeClient, message: string): Promise<void> {
  const involvedObject = { apiVersion: WEBHOOK.resource.apiVersion, kind: WEBHOOK.kind, name: WEBHOOK.name };
  const event = newEvent(involvedObject, 'Warning', 'Uninstalled', message, client.clock.now());
  await client.create(EVENTS, event, 'default');
}

async function recordSteps(connection: Connection, purge: boolean): Promise<UninstallStep[]> {
  const { client, suggest } = connection;
  if (purge)
    return (await deletions(client, [RECORDS_CRD], '')).map((step) => ({ ...step, message: 'with the audit trail' }));
  if (!(await readPart(client, RECORDS_CRD))) return [];
  const message = `it holds the audit trail, which ${suggest('uninstall --purge')} deletes`;
  return [
    {
      action: 'Keep',
      object: { kind: RECORDS_CRD.kind, name: RECORDS_CRD.name },
      message,
      run: () => Promise.resolve(),
    },
  ];
}

const VERBS: Record<string, [string, string]> = {
  Abort: ['abort', 'aborted'],
  Delete: ['delete', 'deleted'],
  ScaleToZero: ['scale down', 'scaled down'],
  Undo: ['undo', 'undid'],
  Keep: ['keep', 'kept'],
};

function stepLine({ action, object: { kind, namespace, name }, state, message }: StepResult): Line {
  const [verb, past] = VERBS[action] ?? [action, action];
  const prefix = { Planned: `would ${verb}`, Done: past, Failed: `could not ${verb}` }[state];
  const subject = `${kind.toLowerCase()}/${name}${namespace ? ` in ${namespace}` : ''}`;
  const text = `${prefix} ${subject}${message ? `: ${message}` : ''}`;
  return { text, style: state === 'Failed' ? 'red' : undefined };
}

export async function uninstall(connection: Connection, options: UninstallOptions): Promise<void> {
  const { client, terminal, json, suggest } = connection;
  const found = await findNamespace(client);
  const namespace = options.namespace ?? found ?? INSTALLATION_NAME;
  if (found !== undefined && found !== namespace) {
    throw new Stop(EXIT.usage, `draingate is installed in ${found}, not in ${namespace}: leave --namespace out`);
  }
  const results: StepResult[] = [];
  const record = ({ action, object, message }: UninstallStep, state: StepResult['state'], error?: unknown): void => {
    const result = { action, object, state, message: state === 'Failed' ? messageOf(rewordForCaller(error)) : message };
    results.push(result);
    if (!json) terminal.print([stepLine(result)]);
  };
  const runInOrder = async (steps: UninstallStep[]): Promise<void> => {
    for (const step of steps) {
      if (options.yes) await step.run();
      record(step, options.yes ? 'Done' : 'Planned');
    }
  };
  /** A step that fails does not stop the others. One for which it is too early is retried until --max-wait. */
  const runEach = async (steps: UninstallStep[], awaited = 'removal'): Promise<void> => {
    if (!options.yes) return runInOrder(steps);
    for (let round = 1; steps.length > 0; round++) {
      const waiting: UninstallStep[] = [];
      for (const step of steps) {
        try {
          const waitReason = await step.run();
          if (!waitReason) record(step, 'Done');
          else if (client.clock.now() < connection.waitUntil) waiting.push(step);
          else record(step, 'Failed', waitReason);
        } catch (error) {
          client.signal.throwIfAborted();
          record(step, 'Failed', error);
        }
      }
      if (waiting.length === 0) return;
      if (round === 1) terminal.note(`Waiting for ${count(waiting.length, awaited)} to finish.`);
      await pause(client.clock, 2 * POLL_MS, client.signal);
      steps = waiting;
    }
  };
  const flags = `${options.keepInstallation ? ' --keep-installation' : ''}${options.purge ? ' --purge' : ''}`;
  const rerun = suggest(`uninstall --yes${flags} -n ${namespace}`);

  const failures = (): number => results.filter(({ state }) => state === 'Failed').length;

  let complete = false;
  try {
    await runEach(await rollSteps(client), 'roll');
    if (failures() > 0)
      throw new Stop(EXIT.blocked, `nothing is removed while a roll is at work: when it has ended, run ${rerun}`);
    const webhook = await deletions(client, [WEBHOOK], namespace);
    if (options.yes && options.reason) await announce(client, options.reason);
    if (options.yes && !options.purge && (webhook.length > 0 || options.reason)) {
      const warn = (error: unknown): void => terminal.warn(`the audit trail will not show this: ${messageOf(error)}`);
      await recordUninstall(client, options.reason).catch(warn);
    }
    await runInOrder(webhook);
    await runInOrder(await scaleToZero(client, namespace));
    if (options.yes) {
      terminal.draw(['Waiting for the server to stop.']);
      await coordinatorStopped(client, namespace);
    }
    const leftovers = new Leftovers(client, await readPolicy(client), namespace);
    await runEach(await leftovers.drains());
    await runEach(await leftovers.orphans());
    if (failures() > 0) {
      const problem = `the webhook is removed, but ${count(failures(), 'change')} could not be undone, so the rest stays installed`;
      throw new Stop(EXIT.blocked, `${problem}: clear the cause, then run ${rerun}`);
    }
    if (!options.keepInstallation) {
      await runInOrder([
        ...(await deletions(client, INSTALLED, namespace)),
        ...(await namespaceSteps(client, namespace)),
      ]);
    }
    if (options.purge || !options.keepInstallation)
      await runInOrder(await recordSteps(connection, options.purge === true));
    complete = options.yes === true;
  } catch (error) {
    const interrupted = options.yes && error instanceof Stop && error.code === EXIT.interrupted;
    throw interrupted ? new Stop(error.code, `interrupted; to finish, run ${rerun}`) : error;
  } finally {
    if (json) terminal.json({ namespace, complete, steps: results } satisfies UninstallResult);
  }
  if (results.every(({ action }) => action === 'Keep')) terminal.note('Nothing of draingate is left to remove.');
  else if (!options.yes) terminal.note(`Nothing was changed. To do this, run: ${rerun}`);
}
