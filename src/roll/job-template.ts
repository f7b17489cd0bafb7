// A roll runs only Jobs whose template somebody with rights in that namespace has offered for it.
import { JOB_TEMPLATE_LABEL } from '../api/names.js';
import type { JobTemplate, RollSpec } from '../api/roll.js';
import { messageOf } from '../api/text.js';
import { hasStatus, isTransient, type KubeClient, pathOf } from '../kube/client.js';
import type { Container } from '../kube/pods.js';
import { CRON_JOBS, type CronJob, JOBS } from '../kube/resources.js';
import { NodeFailed } from './waiting.js';

/** The cordon, and the taints of a node that is rebooting. */
const TOLERATIONS = ['unschedulable', 'not-ready', 'unreachable'].map((name) => ({
  key: `node.kubernetes.io/${name}`,
  operator: 'Exists',
}));

export class UnusableTemplate extends NodeFailed {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export async function readTemplate(client: KubeClient, { namespace, cronJob: name }: JobTemplate): Promise<CronJob> {
  const subject = `CronJob ${namespace}/${name}`;
  const cronJob = await client.get(CRON_JOBS, { namespace, name }).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    const remedy = "bind the ClusterRole draingate-jobs to draingate's service account there";
    throw new UnusableTemplate('NotBound', `draingate may not run Jobs in namespace ${namespace}: ${remedy}`);
  });
  if (!cronJob) throw new UnusableTemplate('TemplateNotFound', `there is no ${subject}`);
  if (cronJob.metadata.labels?.[JOB_TEMPLATE_LABEL] !== 'true')
    throw new UnusableTemplate('TemplateNotLabelled', `${subject} lacks the label ${JOB_TEMPLATE_LABEL}: "true"`);
  if (!cronJob.spec?.suspend)
    throw new UnusableTemplate(
      'TemplateNotSuspended',
      `${subject} would also run on its own schedule: set its spec.suspend`,
    );
  return cronJob;
}

/** One pod on that node, which is never started again: neither after a failure, nor after a reboot. */
export function jobFrom(
  { spec: cronSpec }: CronJob,
  node: string,
  metadata: { labels?: object; [field: string]: unknown },
): object {
  const { metadata: offered, spec } = cronSpec?.jobTemplate ?? {};
  const pod = spec?.template.spec;
  const withNode = (container: Container): Container => ({
    ...container,
    env: [{ name: 'NODE', value: node }, ...(container.env ?? []).filter(({ name }) => name !== 'NODE')],
  });
  return {
    apiVersion: JOBS.apiVersion,
    kind: JOBS.kind,
    metadata: { ...metadata, annotations: offered?.annotations, labels: { ...offered?.labels, ...metadata.labels } },
    spec: {
      backoffLimit: 0,
      activeDeadlineSeconds: spec?.activeDeadlineSeconds,
      template: {
        metadata: spec?.template.metadata,
        spec: {
          ...pod,
          nodeName: node,
          restartPolicy: 'Never',
          tolerations: [...TOLERATIONS, ...(pod?.tolerations ?? [])],
          containers: pod?.containers.map(withNode),
          initContainers: pod?.initContainers?.map(withNode),
        },
      },
    },
  };
}

/** Reads each template, and has the API server try its Job, so that no node is drained for one that cannot run. */
export async function whyJobsCannotRun(
  client: KubeClient,
  { checkJob, job }: Pick<RollSpec, 'checkJob' | 'job'>,
  node = 'any',
): Promise<{ reason: string; message: string } | undefined> {
  for (const template of [checkJob, job].filter((each) => each !== undefined)) {
    const { namespace, cronJob } = template;
    try {
      const body = jobFrom(await readTemplate(client, template), node, { generateName: 'draingate-' });
      await client.call({ method: 'POST', path: pathOf(JOBS, { namespace }), query: { dryRun: 'All' }, body });
    } catch (error) {
      if (error instanceof UnusableTemplate) return { reason: error.reason, message: error.message };
      if (isTransient(error) || hasStatus(error, 401, 409)) throw error;
      return {
        reason: 'JobRefused',
        message: `the Job of CronJob ${namespace}/${cronJob} is refused: ${messageOf(error)}`,
      };
    }
  }
  return undefined;
}
