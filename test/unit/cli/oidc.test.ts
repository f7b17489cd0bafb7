/** `auth-provider: oidc`, beside kubectl, against one server that is both the issuer and the API server. */
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { builtProgram, installTools, kubernetesTools, newAuthority, run } from '../../sandbox/index.js';
import { kubeconfig, useScratchFiles } from './fixtures.js';

const { directory, file } = useScratchFiles();
let server, url, ca, refreshes, accepted;

function idToken(seconds, serial = 0) {
  const iat = Math.floor(Date.now() / 1000);
  const claims = { iss: url, aud: 'cli', sub: 'kim', iat, exp: iat + seconds, serial };
  return [{ alg: 'RS256' }, claims, 'signature']
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
}

/** Like Dex, it takes each refresh token once. */
async function answer(request) {
  if (request.url.startsWith('/.well-known/')) return [200, { issuer: url, token_endpoint: `${url}/token` }];
  if (request.url !== '/token')
    return request.headers.authorization === `Bearer ${accepted}` ? [200, { items: [], metadata: {} }] : [401, {}];
  if (request.headers.authorization !== `Basic ${btoa('cli:hunter2')}`) return [401, { error: 'invalid_client' }];
  if (new URLSearchParams(await text(request)).get('refresh_token') !== `refresh-${refreshes}`)
    return [400, { error: 'invalid_grant' }];
  accepted = idToken(3600, ++refreshes);
  return [200, { access_token: 'a', token_type: 'bearer', id_token: accepted, refresh_token: `refresh-${refreshes}` }];
}

beforeAll(async () => {
  const authority = await newAuthority();
  ca = btoa(authority.cert);
  server = createServer(authority.issue('issuer'), async (request, response) => {
    const [status, body] = await answer(request);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url = `https://127.0.0.1:${server.address().port}`;
});
afterAll(() => server.close().closeAllConnections());
beforeEach(() => void ([refreshes, accepted] = [0, undefined]));

function loggedIn(more) {
  const config = {
    ...{ 'idp-issuer-url': url, 'idp-certificate-authority-data': ca, 'client-id': 'cli', 'client-secret': 'hunter2' },
    ...{ 'id-token': idToken(-60), 'refresh-token': 'refresh-0', ...more },
  };
  const users = [
    { name: 'other', user: {} },
    { name: 'a', user: { 'auth-provider': { name: 'oidc', config } } },
  ];
  const clusters = [{ name: 'a', cluster: { server: url, 'certificate-authority-data': ca } }];
  return file('oidc', `# Mine.\n${stringify(kubeconfig('a', url, { users, clusters }))}`);
}

const cli = (path) => run(process.execPath, [builtProgram, 'resume', '--kubeconfig', path]);

test('an expired token is refreshed once, and stored so that kubectl goes on with it', async () => {
  const path = loggedIn();
  expect([(await cli(path)).code, (await cli(path)).code, refreshes]).toEqual([0, 0, 1]);
  const stored = readFileSync(path, 'utf8');
  expect(stored).toMatch(/^# Mine\./);
  expect(parse(stored).users[1].user['auth-provider'].config).toMatchObject({ 'refresh-token': 'refresh-1' });
  expect(existsSync(`${path}.lock`)).toBe(false);

  const kubectl = join(await installTools(kubernetesTools()), 'kubectl');
  const env = { KUBECONFIG: path, KUBECACHEDIR: directory };
  expect([(await run(kubectl, ['get', '--raw', '/any'], { env })).code, refreshes]).toEqual([0, 1]);
});

test('a token that is rejected before its end is refreshed too', async () => {
  expect([(await cli(loggedIn({ 'id-token': idToken(3600) }))).code, refreshes]).toEqual([0, 1]);
});

test.for([
  [{ 'refresh-token': 'hunter2' }, 'the issuer answered invalid_grant'],
  [{ 'refresh-token': '' }, 'the kubeconfig has no refresh-token'],
  [{ 'idp-certificate-authority-data': '' }, 'certificate'],
])('with %j the cause is named, and no credential', async ([config, cause]) => {
  const { code, stderr } = await cli(loggedIn(config));
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(`^draingate: cannot refresh your OIDC token .*${cause}.*log in again`),
  ]);
  expect(stderr).not.toContain('hunter2');
});

test('no refresh token is spent while the new one could not be stored', async () => {
  const path = file('locked', readFileSync(loggedIn(), 'utf8'));
  file('locked.lock', '');
  expect([(await cli(path)).stderr, refreshes]).toEqual([expect.stringContaining('locked.lock'), 0]);
});
