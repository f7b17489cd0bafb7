import { expect, test } from 'vitest';
import { parseUntrustedKubeconfig } from '../../../src/kube/kubeconfig.js';

const kubeconfig = ({ user = 'token: hunter2', cluster = '', top = '' } = {}) => `
${top}
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1", ${cluster}}}]
users: [{name: u, user: {${user}}}]
`;

test('inline credentials are accepted, with Windows line ends too', () => {
  expect(parseUntrustedKubeconfig(kubeconfig().replaceAll('\n', '\r\n')).getCurrentUser().token).toBe('hunter2');
});

test.each([
  [{ user: 'exec: {command: absent}' }, 'a command'],
  [{ user: 'auth-provider: {name: oidc}' }, 'an auth provider'],
  [{ user: 'tokenFile: absent' }, 'a file'],
  [{ user: 'token-file: absent' }, 'a file'],
  [{ user: 'client-certificate: absent' }, 'a file'],
  [{ user: 'client-key: absent' }, 'a file'],
  [{ cluster: 'certificate-authority: absent' }, 'a file'],
  [{ user: 'exec: {command: absent}', top: 'apiVersion: v1\nkind: Namespace' }, 'a command'],
])('%j is refused', (parts, what) => {
  expect(() => parseUntrustedKubeconfig(kubeconfig(parts))).toThrow(`it names ${what}`);
});

test('a merge key cannot bring in a command', () => {
  const text = kubeconfig({ top: 'hidden: &hidden {exec: {command: absent}}', user: '<<: *hidden' });
  expect(parseUntrustedKubeconfig(text).getCurrentUser().exec).toBeUndefined();
});

test.each([
  [kubeconfig({ user: 'token: "hunter2' }), /^it is not valid YAML \(line \d+\)$/],
  ['hunter2', /^its current context names no cluster$/],
  ['', /^it is not a kubeconfig$/],
])('a broken one is refused without quoting it', (text, message) => {
  expect(() => parseUntrustedKubeconfig(text)).toThrow(message);
});
