import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { issueAuthority, issueServing } from '../../../src/tls/issue.js';
import { installYaml } from '../../generate/manifests.js';
import {
  newAuthority,
  paths,
  patchTypes,
  serviceAccountUser,
  useSandbox,
  WEBHOOK,
  webhookPaths,
} from '../../sandbox/index.js';
import type { Authority, Json, KeyPair, Replica } from '../../sandbox/index.js';

const sandbox = useSandbox({ replicas: 0, webhookClientCertificate: true });
const host = 'draingate.draingate.svc';

/** One line for each resource, as the API server itself reports it. */
async function rightsOf(user: string, namespace: string): Promise<string[]> {
  const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectRulesReview', spec: { namespace } };
  const { status } = await sandbox.api.as(user).create(review);
  return status.resourceRules.flatMap(({ apiGroups, resources, resourceNames = [], verbs }: Json) =>
    apiGroups.flatMap((group: string) =>
      resources.map(
        (name: string) => `${[name, group].filter(Boolean).join('.')} ${resourceNames}: ${verbs.join(' ')}`,
      ),
    ),
  );
}

async function grantedIn(namespace: string): Promise<string[]> {
  const everyone = await rightsOf('system:serviceaccount:draingate:default', namespace);
  const own = (await rightsOf(serviceAccountUser, namespace)).filter((right) => !everyone.includes(right));
  return own.map((right) => right.replace(' :', ':')).sort();
}

describe('the service account', () => {
  test('has exactly the rights that the security page lists', async () => {
    const page = readFileSync(new URL('../../../docs/security.md', import.meta.url), 'utf8');
    const rows = [...page.matchAll(/^\| (`.+`) \| ([a-z ]+) \| (cluster|own namespace) \|/gm)];
    const listed = (...scopes: string[]) =>
      rows
        .filter(([, , , scope]) => scopes.includes(scope!))
        .flatMap(([, names, verbs]) => names!.split(', ').map((name) => `${name.replaceAll('`', '')}: ${verbs}`))
        .sort();
    expect(await grantedIn('default')).toEqual(listed('cluster'));
    expect(await grantedIn('draingate')).toEqual(listed('cluster', 'own namespace'));
  });

  test('cannot remove a Node, scale, read the Secrets of others, change its policy or break the glass', async () => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    const server = sandbox.api.as(serviceAccountUser);
    const patch = (path: string, body: Json) => server.request('PATCH', path, body, patchTypes.merge);
    const replies = await Promise.all([
      server.delete(paths.node(node)),
      patch(`/apis/apps/v1/namespaces/${scene.namespace}/statefulsets/data/scale`, { spec: { replicas: 0 } }),
      patch('/apis/apps/v1/namespaces/draingate/deployments/draingate', { spec: { replicas: 0 } }),
      server.request('GET', `/api/v1/namespaces/${scene.namespace}/secrets/any`),
      server.request('GET', '/api/v1/namespaces/draingate/secrets'),
      server.request('POST', paths.pod(scene.namespace), {}),
      server.delete('/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/draingate'),
      patch(paths.policy, { spec: { mode: 'Audit' } }),
    ]);
    expect(replies.map(({ status }) => status)).toEqual(replies.map(() => 403));
    // The API server takes a moment to load a new admission policy.
    const bypass = { metadata: { annotations: { 'draingate.io/bypass': 'mine' } } };
    await expect.poll(async () => (await patch(`${paths.node(node)}?dryRun=All`, bypass)).status).toBe(403);
    // Pod Security is asked first, so this has to be a pod that it admits.
    const securityContext = {
      ...{ runAsNonRoot: true, allowPrivilegeEscalation: false },
      ...{ capabilities: { drop: ['ALL'] }, seccompProfile: { type: 'RuntimeDefault' } },
    };
    const pod = { metadata: { name: 'mine' }, spec: { containers: [{ name: 'app', image: 'any', securityContext }] } };
    const create = async () => (await server.request('POST', `${paths.pod('draingate')}?dryRun=All`, pod)).body.message;
    await expect.poll(create).toContain('only placeholder pods');
  });

  test('reads Secrets where draingate-secrets is bound, and everywhere by the chart value', async () => {
    const read = 'secrets: get';
    const binding = ['--clusterrole=draingate-secrets', '--serviceaccount=draingate:draingate'];
    await sandbox.kubectl('create', 'rolebinding', 'draingate-secrets', '-n', 'default', binding);
    await expect.poll(() => grantedIn('default')).toContain(read);
    expect(await grantedIn('kube-system')).not.toContain(read);
    await sandbox.install(await installYaml({ secrets: { readEverywhere: true } }));
    await expect.poll(() => grantedIn('kube-system')).toContain(read);
  });
});

test.for(['draingate-view', 'draingate-operator'])('%s cannot read the secret paths', async (role) => {
  await sandbox.kubectl('create', 'clusterrolebinding', role, `--clusterrole=${role}`, `--user=${role}`);
  const statusOf = async (path: string) => (await sandbox.api.as(role).request('GET', path)).status;
  await expect.poll(() => statusOf(paths.drain())).toBe(200);
  expect(await statusOf(WEBHOOK)).toBe(403);
});

describe('with a certificate from files, and a client certificate required', () => {
  let ca: KeyPair;
  let intermediate: Authority;
  let replica: Replica;
  let node: string;
  const file = (name: string) => join(sandbox.directory, name);
  const denial = async () => (await sandbox.api.delete(paths.node(node), { dryRun: ['All'] })).status;

  async function renew(issuer: KeyPair, now = Date.now()) {
    const { cert, key } = await issueServing(issuer, host, now);
    writeFileSync(file('tls.crt'), cert);
    writeFileSync(file('tls.key'), key);
  }

  /** The HTTP status of an empty review, or `refused` when the connection is. */
  async function post(client?: KeyPair, path?: string): Promise<number | string> {
    path ??= (await webhookPaths(sandbox.api)).nodes;
    const target = { host: '127.0.0.1', port: replica.port, servername: host, ca: ca.cert, agent: false };
    return new Promise((resolve) =>
      request({
        ...target,
        ...client,
        method: 'POST',
        path,
        headers: { 'content-type': 'application/json' },
      })
        .on('response', (response) => resolve(response.resume().statusCode!))
        .on('error', () => resolve('refused'))
        .end('{}'),
    );
  }

  async function expectOnlyTheApiServer() {
    const stranger = await newAuthority();
    expect(await post(sandbox.plane.authority.issue('kube-apiserver'))).toBe(400);
    for (const client of [undefined, stranger.issue('kube-apiserver'), sandbox.plane.authority.issue('a-kubelet')]) {
      expect(['refused', 401, 403]).toContain(await post(client));
    }
    await expect.poll(denial).toBe(403);
  }

  beforeAll(async () => {
    ca = await issueAuthority(Date.now());
    await renew(ca);
    const clientCertificate = { caConfigMap: 'client-ca', commonName: 'kube-apiserver' };
    await sandbox.install(await installYaml({ tls: { secretName: 'serving', caBundle: ca.cert }, clientCertificate }));
    // The simulated kubelet mounts no volumes.
    intermediate = await newAuthority('intermediate', { intermediate: true });
    writeFileSync(file('clients.crt'), sandbox.plane.authority.cert + intermediate.cert);
    const args = ['--tls-cert', file('tls.crt'), '--tls-key', file('tls.key'), '--client-ca', file('clients.crt')];
    replica = (await sandbox.replicas.start(1, { args }))[0]!;
    const scene = await sandbox.scene();
    await scene.pod('app', { node: (node = await scene.node()) });
  });

  test('the API server is heard, and no other caller', expectOnlyTheApiServer);

  test('a client certificate does not stand in for the secret path', async () => {
    expect(await post(sandbox.plane.authority.issue('kube-apiserver'), '/validate')).toBe(401);
  });

  test('a client CA may be an intermediate', async () => {
    expect(await post(intermediate.issue('kube-apiserver'))).toBe(400);
  });

  test('renewed files are served without a restart, to the API server alone', async () => {
    const expiry = async () => Number(/^draingate_certificate_expiry\w+ (\S+)/m.exec(await replica.metrics())![1]);
    const before = await expiry();
    await renew(ca, Date.now() + 600_000);
    await expect.poll(expiry).toBeGreaterThan(before + 500);
    sandbox.service.dropConnections();
    await expectOnlyTheApiServer();
    expect(await sandbox.api.list('/api/v1/namespaces/draingate/secrets')).toEqual([]);
  });
});
