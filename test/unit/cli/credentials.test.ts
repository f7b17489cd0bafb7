import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findCredentials } from '../../../src/cli/shared/credentials.js';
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
    expect(findCredentials({}, env).getCurrentUser().name).toBe('inClusterUser');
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
