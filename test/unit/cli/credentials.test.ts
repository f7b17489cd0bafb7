import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findCredentials } from '../../../src/cli/kubeconfig/credentials.js';
import { proxyFor } from '../../../src/cli/kubeconfig/proxy.js';
import { kubeconfig, useScratchFiles } from './fixtures.js';

const { directory, file } = useScratchFiles();

describe('credentials', () => {
  const serverOf = (options, env) => findCredentials(options, { HOME: directory, ...env }).getCurrentCluster().server;
  const a = file('a', kubeconfig('a', 'https://a.test'));
  const b = file('b', kubeconfig('b', 'https://b.test'));

  test('the files of KUBECONFIG are merged: the first wins, and a missing one is skipped', () => {
    const again = file('again', kubeconfig('a', 'https://other.test'));
    const env = { KUBECONFIG: [join(directory, 'absent'), a, b, again].join(delimiter) };
    expect(serverOf({}, env)).toBe('https://a.test');
    expect(serverOf({ context: 'b' }, env)).toBe('https://b.test');
    expect(serverOf({ kubeconfig: b }, env)).toBe('https://b.test');
    const choice = file('choice', { 'current-context': 'b' });
    expect(serverOf({}, { KUBECONFIG: [choice, a, b].join(delimiter) })).toBe('https://b.test');
  });

  test("a pod's service account is used only when no kubeconfig is asked for", () => {
    const env = { HOME: directory, KUBERNETES_SERVICE_HOST: '127.0.0.1' };
    vi.stubEnv('KUBERNETES_SERVICE_HOST', '127.0.0.1').stubEnv('KUBERNETES_SERVICE_PORT', '443');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(findCredentials({}, env).getCurrentUser().authProvider.config.tokenFile).toContain('serviceaccount');
    expect(() => findCredentials({}, { ...env, KUBECONFIG: 'absent' })).toThrow('no kubeconfig at absent');
  });

  test('an unknown context is refused, with the known ones', () => {
    expect(() => serverOf({ kubeconfig: a, context: 'x' })).toThrow('has no context "x": pass --context with one of a');
  });

  test('a broken file is named, and not quoted', () => {
    const broken = file('broken', 'users:\n- user: {token: hunter2\n  : ]');
    expect(() => serverOf({ kubeconfig: broken })).toThrow(/^cannot use the kubeconfig .*broken: (?!.*hunter2)/);
  });
});

describe('a login plugin', () => {
  const withPlugin = (script, more) => {
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'sh', args: ['-c', script], ...more };
    const path = file('plugin', kubeconfig('a', 'https://a.test', { users: [{ name: 'a', user: { exec } }] }));
    return findCredentials({ kubeconfig: path }, process.env);
  };

  test.for([
    ['fails', 'exit 7', {}, /sh failed: it ended with 7$/],
    ['prints something else', 'echo hunter2', {}, /printed no ExecCredential with a token or a certificate$/],
    ['is not installed', '', { command: 'no-such-plugin', installHint: 'Install it.' }, /ENOENT\. Install it\.$/],
    ['needs a terminal', '', { interactiveMode: 'Always' }, /needs a terminal/],
    ['has no command', '', { command: ['hunter2'] }, /the user "a" has no valid exec.command$/],
  ])('that %s is named, and not quoted', async ([, script, more, message]) => {
    await expect(async () => withPlugin(script, more).logIn()).rejects.toThrow(message);
  });

  test.for([
    ['once for a token with no expiry', '', 1],
    ['again for a token that has expired', ',"expirationTimestamp":"2020-01-01T00:00:00Z"', 2],
  ])('runs %s, however many calls wait', async ([name, expiry, runs]) => {
    const log = join(directory, name);
    const config = withPlugin(`printf x >> '${log}'; echo '{"status":{"token":"t"${expiry}}}'`);
    await Promise.all([config.logIn(), config.logIn()]);
    await config.logIn();
    expect(readFileSync(log, 'utf8')).toHaveLength(runs);
  });
});

describe('a proxy from the environment', () => {
  test.for([
    ['https://api.example.com', '', true],
    ['https://api.example.com', 'example.com', false],
    ['https://api.example.com', 'other.test, .Example.com', false],
    ['https://api.example.com', '*.example.com', false],
    ['https://example.com', '.example.com', true],
    ['https://api.notexample.com', 'example.com', true],
    ['https://api.example.com:6443', 'example.com:6443', false],
    ['https://api.example.com', 'example.com:6443', true],
    ['https://api.example.com', '*', false],
    ['https://10.2.3.4:6443', '10.0.0.0/8', false],
    ['https://11.2.3.4:6443', '10.0.0.0/8,3.4,10.0.0.0/99', true],
    ['https://10.2.3.4:6443', '10.2.3.4:6443', false],
    ['https://[fd00::1]:6443', 'fd00::/8', false],
    ['https://localhost:6443', '', false],
    ['https://127.0.0.2:6443', '', false],
  ])('for %s with no_proxy=%j is used: %s', ([server, no_proxy, isUsed]) => {
    expect(proxyFor(server, { HTTPS_PROXY: 'proxy.test:3128', no_proxy })).toBe(
      isUsed ? 'http://proxy.test:3128' : undefined,
    );
  });
});
