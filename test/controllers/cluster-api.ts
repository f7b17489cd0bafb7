import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child, freePort, until, type Json, type Sandbox } from '../sandbox/index.js';
import { readYaml, readYamlFolder } from './programs.js';

/** Installs Cluster API's CRDs and webhooks, and starts its controllers under their usual account. */
export async function startClusterApi(sandbox: Sandbox, programs: string): Promise<Child> {
  const [webhookPort, healthPort] = [await freePort(), await freePort()];
  const { authority } = sandbox.plane;
  const certificates = join(sandbox.directory, 'cluster-api');
  const { cert, key } = authority.issue('cluster-api');
  mkdirSync(certificates);
  writeFileSync(join(certificates, 'tls.crt'), cert);
  writeFileSync(join(certificates, 'tls.key'), key, { mode: 0o600 });
  const clientConfig = (path: string) => ({
    url: `https://127.0.0.1:${webhookPort}${path}`,
    caBundle: btoa(authority.cert),
  });

  const conversion = {
    strategy: 'Webhook',
    webhook: { conversionReviewVersions: ['v1'], clientConfig: clientConfig('/convert') },
  };
  const crds = readYamlFolder(join(programs, 'cluster-api-config/crd/bases'));
  await sandbox.api.applyAll(crds.map((crd) => ({ ...crd, spec: { ...crd.spec, conversion } })));

  const kubeconfig = sandbox.userKubeconfig('system:serviceaccount:capi-system:capi-manager', ['system:masters']);
  const manager = new Child(join(programs, 'cluster-api'), [
    `--kubeconfig=${kubeconfig}`,
    `--webhook-port=${webhookPort}`,
    `--webhook-cert-dir=${certificates}`,
    `--health-addr=127.0.0.1:${healthPort}`,
    '--diagnostics-address=0',
    '--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields',
  ]);
  const isReady = async () => {
    manager.assertRunning();
    return (await fetch(`http://127.0.0.1:${healthPort}/readyz`).catch(() => undefined))?.ok;
  };
  await until(() => `Cluster API:\n${manager.tail()}`, isReady, { interval: 250 });

  const withUrls = (configuration: Json) => ({
    ...configuration,
    webhooks: configuration.webhooks.map((entry: Json) => ({
      ...entry,
      clientConfig: clientConfig(entry.clientConfig.service.path),
    })),
  });
  await sandbox.api.applyAll(readYaml(join(programs, 'cluster-api-config/webhook/manifests.yaml')).map(withUrls));
  return manager;
}
