import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { firstFew } from '../../api/text.js';
import { readKubeconfig } from '../../kube/kubeconfig.js';

export interface CredentialOptions {
  kubeconfig?: string;
  context?: string;
}

/** Reads one file of KUBECONFIG, which may hold only a part of the configuration. */
function readPart(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(file);
    return config;
  } catch {
    // client-node's error can quote a credential. readKubeconfig fails too, with a message that does not.
    return readKubeconfig(file);
  }
}

/** As in kubectl, the first file to set something wins. client-node would refuse a repeated name. */
function merge(parts: KubeConfig[]): KubeConfig {
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: parts.flatMap(({ clusters }) => clusters),
    users: parts.flatMap(({ users }) => users),
    contexts: parts.flatMap(({ contexts }) => contexts),
    currentContext: parts.find(({ currentContext }) => currentContext)?.currentContext,
  });
  return config;
}

/** Looks where kubectl does, but never falls back to localhost:8080. */
export function findCredentials({ kubeconfig, context }: CredentialOptions, env: NodeJS.ProcessEnv): KubeConfig {
  const listed = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const places = listed.length > 0 ? listed : [join(env.HOME ?? homedir(), '.kube', 'config')];
  const files = kubeconfig === undefined ? places.filter((file) => existsSync(file)) : [kubeconfig];
  const config = merge(files.map(readPart));
  if (files.length === 0) {
    if (listed.length > 0 || !env.KUBERNETES_SERVICE_HOST) {
      throw new Error(`there is no kubeconfig at ${places.join(' or ')}: pass --kubeconfig, or set KUBECONFIG`);
    }
    config.loadFromCluster();
  }
  if (context !== undefined) config.setCurrentContext(context);
  if (config.getCurrentCluster()) return config;

  const name = config.getCurrentContext();
  const known = config.getContexts().map((one) => one.name);
  const source = files.length > 0 ? `the kubeconfig ${files.join(delimiter)}` : "the pod's service account";
  let problem = `has no context ${JSON.stringify(name)}`;
  if (!name) problem = 'has no current context';
  else if (known.includes(name)) problem = `has no cluster for the context ${JSON.stringify(name)}`;
  const remedy = known.length > 0 ? `pass --context with one of ${firstFew(known, 5)}` : 'pass another --kubeconfig';
  throw new Error(`${source} ${problem}: ${remedy}`);
}
