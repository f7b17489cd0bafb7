// One run of a Job on one node. Its name follows from that run, so no change of coordinator can create it twice.
import { API_VERSION, digest, ROLL_LABEL } from '../api/names.js';
import { type JobTemplate, resultKey, type Roll, type RolledNode } from '../api/roll.js';
import { ignoring, type KubeClient, pathOf } from '../kube/client.js';
import { type Job, JOBS, type Pod, PODS } from '../kube/resources.js';
import { jobFrom, readTemplate } from './job-template.js';

/** 128 plus SIGKILL and SIGTERM. */
const KILLED = [137, 143];
/** What a kubelet says of a container that it finds dead, or does not find, when it starts. */
const LOST = ['Unknown', 'ContainerStatusUnknown'];

export interface JobEnd {
  /** How it failed, unless it succeeded. */
  failure?: string;
  /** Set if a container failed by itself. */
  exitCode?: number;
  /** Its pod was stopped from outside, as a reboot does. */
  wasCutShort?: boolean;
}

function conditionOf({ status }: Job, wanted: string): { reason?: string } | undefined {
  return status?.conditions?.find(({ type, status }) => type === wanted && status === 'True');
}

/** How a Job that has failed came to that. */
export function failureOf(job: Job, pod: Pod | undefined): JobEnd {
  if (conditionOf(job, 'Failed')?.reason === 'DeadlineExceeded')
    return { failure: 'ran past its activeDeadlineSeconds' };
  if (!pod) return { failure: 'lost its pod', wasCutShort: true };
  const { initContainerStatuses = [], containerStatuses = [], conditions, reason, message } = pod.status ?? {};
  const ends = [...initContainerStatuses, ...containerStatuses].flatMap(({ state }) => state?.terminated ?? []);
  const failed = ends.filter(({ exitCode }) => exitCode !== 0);
  // A kubelet that refuses or evicts a pod names a reason. Only in a shutdown is that Terminated.
  if (reason ? reason !== 'Terminated' : failed.length === 0)
    return { failure: `failed (${[reason ?? 'its pod was deleted', message].filter(Boolean).join(': ')})` };
  if (failed.some((end) => end.reason === 'OOMKilled')) return { failure: 'ran out of memory' };
  const isDisrupted = conditions?.some(({ type, status }) => type === 'DisruptionTarget' && status === 'True');
  const own = failed.find((end) => !KILLED.includes(end.exitCode) && !LOST.includes(end.reason ?? ''));
  if (!own || isDisrupted) return { failure: 'was cut short', wasCutShort: true };
  return { failure: `exited with ${own.exitCode}`, exitCode: own.exitCode };
}

export class NodeJob {
  private readonly ref: { namespace: string; name: string };
  private hasStarted = false;

  constructor(
    private readonly client: KubeClient,
    private readonly roll: Roll,
    private readonly template: JobTemplate,
    private readonly node: RolledNode,
  ) {
    const prefix = template.cronJob.slice(0, 40).replace(/[.-]+$/, '');
    this.ref = {
      namespace: template.namespace,
      name: `${prefix}-${digest(`${roll.metadata.uid}/${resultKey(node)}`)}`,
    };
  }

  describe(): string {
    return `Job ${this.ref.namespace}/${this.ref.name}`;
  }

  async exists(): Promise<boolean> {
    return (await this.client.get(JOBS, this.ref)) !== undefined;
  }

  async create(): Promise<void> {
    const { client, ref } = this;
    if (await this.exists()) return;
    const { name, uid } = this.roll.metadata;
    const ownerReferences = [{ apiVersion: API_VERSION, kind: 'Roll', name, uid, controller: true }];
    const metadata = { name: ref.name, labels: { [ROLL_LABEL]: uid }, ownerReferences };
    const job = jobFrom(await readTemplate(client, this.template), this.node.name, metadata);
    await client.create(JOBS, job, ref.namespace).catch(ignoring(409));
  }

  async read(): Promise<'Starting' | 'Running' | JobEnd> {
    const job = await this.client.get(JOBS, this.ref);
    if (!job) return { failure: 'was deleted' };
    if (conditionOf(job, 'Complete')) return {};
    if (conditionOf(job, 'Failed')) return failureOf(job, await this.podOf(job));
    if (!this.hasStarted) {
      const { phase = 'Pending', initContainerStatuses = [] } = (await this.podOf(job))?.status ?? {};
      this.hasStarted = phase !== 'Pending' || initContainerStatuses.some(({ state }) => state?.running);
    }
    return this.hasStarted ? 'Running' : 'Starting';
  }

  /** Unless it is told otherwise, the API server keeps a deleted Job's pods. */
  async delete(): Promise<void> {
    const body = { propagationPolicy: 'Background' };
    await this.client.call({ method: 'DELETE', path: pathOf(JOBS, this.ref), body }).catch(ignoring(403, 404));
  }

  async deleteIfFailed(): Promise<void> {
    const job = await this.client.get(JOBS, this.ref);
    if (job && conditionOf(job, 'Failed')) await this.delete();
  }

  private async podOf({ metadata: { namespace, uid } }: Job): Promise<Pod | undefined> {
    const labelSelector = `batch.kubernetes.io/controller-uid=${uid}`;
    return (await this.client.list(PODS, { namespace, labelSelector })).items[0];
  }
}
