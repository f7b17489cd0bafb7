import { chart } from '../generate/manifests.js';
import { isReady, type Json } from '../sandbox/index.js';
import { draingate, helm, kubectl, list, tryKubectl, waitFor } from './programs.js';
import { settings } from './settings.js';

export const NAMESPACE = 'draingate';
const RELEASE = ['--namespace', NAMESPACE, '--timeout=2m', 'draingate'];

/** An image's name, which ends in a tag or a digest. */
export const IMAGE = /^(?<repository>[\w./:-]+)(?::(?<tag>[\w.-]+)|@(?<digest>sha256:\w+))$/;

function valuesFor(image: string): string {
  const { repository, tag = '', digest = '' } = IMAGE.exec(image)!.groups!;
  return `--set-string=image.repository=${repository},image.tag=${tag},image.digest=${digest}`;
}

export const isInstalled = async () =>
  (await kubectl('get', 'crd', '--ignore-not-found', 'drains.draingate.io')) !== '';

export const ownPods = () => list('pods', '--namespace', NAMESPACE, '--selector=app.kubernetes.io/name=draingate');

/** Asks the gate about a delete, and changes nothing. */
export const tryDelete = (node: string) => tryKubectl('delete', 'node', node, '--dry-run=server');

/** Waits until the two replicas are ready, no other is left, and the API server reaches them. */
export async function settled(): Promise<Json[]> {
  const pods = await waitFor('two ready replicas and no others', async () => {
    const all = await ownPods();
    return all.length === 2 && all.every((pod) => isReady(pod) && !pod.metadata.deletionTimestamp) && all;
  });
  await waitFor('a verdict', async () =>
    (await tryDelete(pods[0].spec.nodeName)).stderr.includes('denied the request'),
  );
  return pods;
}

/** With no value but the image. */
export async function install(from = chart, image = settings().image): Promise<void> {
  await helm('install', ...RELEASE, from, '--create-namespace', '--wait', valuesFor(image));
  await settled();
}

/** By the changelog's command. */
export async function upgrade(): Promise<void> {
  await helm('upgrade', ...RELEASE, chart, '--reset-then-reuse-values', '--wait', valuesFor(settings().image));
  await settled();
}

/** The second step fails unless Helm has kept the audit trail. */
export const uninstall = () =>
  helm('uninstall', ...RELEASE, '--wait').then(() => kubectl('delete', 'crd', 'auditrecords.draingate.io'));

/** Removes whatever is there, also when the chart's hook cannot run. */
export async function removeInstallation(): Promise<void> {
  await draingate('uninstall', '--yes', '--purge');
  await helm('uninstall', ...RELEASE, '--no-hooks', '--ignore-not-found', '--wait');
}
