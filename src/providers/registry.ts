import { clusterApi } from './cluster-api/provider.js';
import { openShift } from './openshift/provider.js';
import type { Provider } from './provider.js';

export const PROVIDERS: readonly Provider[] = [clusterApi, openShift];

export function providerOf(apiVersion: string): Provider {
  const provider = PROVIDERS.find(({ group }) => apiVersion.startsWith(`${group}/`));
  if (!provider) throw new Error(`${apiVersion} is not a Machine API that draingate knows`);
  return provider;
}
