import { blocked, BlockedError } from '../api/blocker.js';
import { hasStatus, type KubeClient } from './client.js';
import { SECRETS } from './resources.js';

/** Reads other people's Secrets, which draingate may do only where `draingate-secrets` is bound to it. */
export class Secrets {
  constructor(
    private readonly client: KubeClient,
    private readonly ownNamespace: string,
  ) {}

  /** The values of the keys, in order. Throws a BlockedError that says what is missing. */
  async read(
    namespace: string,
    name: string,
    keys: readonly string[],
    defaults: Record<string, string> = {},
  ): Promise<string[]> {
    const subject = { kind: 'Secret', namespace, name };
    const secret = await this.client.get(SECRETS, { namespace, name }).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      const binding = `--clusterrole=draingate-secrets --serviceaccount=${this.ownNamespace}:draingate`;
      const remedy = `kubectl create rolebinding draingate-secrets -n ${namespace} ${binding}`;
      throw new BlockedError(blocked(subject, 'SecretForbidden', `draingate may not read this Secret. Run: ${remedy}`));
    });
    return keys.map((key) => {
      const value = secret?.data?.[key];
      if (value !== undefined) return Buffer.from(value, 'base64').toString();
      if (secret && defaults[key] !== undefined) return defaults[key];
      const message = secret ? `The Secret has no key "${key}". Add it.` : 'The Secret does not exist. Create it.';
      throw new BlockedError(blocked(subject, 'SecretMissing', message));
    });
  }
}
