import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { firstFew } from '../../api/text.js';
import { CallerConfig } from './caller-config.js';
import { KubeconfigFiles, type UserEntry } from './files.js';

export interface CredentialOptions {
  kubeconfig?: string;
  context?: string;
  as?: string;
  asGroup?: string[];
}

function withFlags(user: UserEntry, { as, asGroup }: CredentialOptions): UserEntry {
  return { ...user, as: as ?? user.as, 'as-groups': asGroup ?? user['as-groups'] };
}

function ofServiceAccount(options: CredentialOptions, env: NodeJS.ProcessEnv): CallerConfig {
  if (options.context !== undefined)
    throw new Error("the pod's service account has no contexts: pass --kubeconfig too");
  const config = new KubeConfig();
  config.loadFromCluster();
  const { server = '', caFile } = config.getCurrentCluster() ?? {};
  const user = { 'auth-provider': config.getCurrentUser()?.authProvider as UserEntry['auth-provider'] };
  const { namespace } = config.getContextObject(config.getCurrentContext()) ?? {};
  return new CallerConfig({ server, 'certificate-authority': caFile }, withFlags(user, options), namespace, env);
}

/** The image's user has no home: the container runtime may set no HOME, and /etc/passwd has no entry to ask. */
function inHomeDirectory(env: NodeJS.ProcessEnv): string[] {
  try {
    return [join(env.HOME ?? homedir(), '.kube', 'config')];
  } catch {
    return [];
  }
}

/** Looks where kubectl does, but never falls back to localhost:8080. */
export function findCredentials(options: CredentialOptions, env: NodeJS.ProcessEnv): CallerConfig {
  const listed = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const places = listed.length > 0 ? listed : inHomeDirectory(env);
  const paths = options.kubeconfig === undefined ? places.filter((file) => existsSync(file)) : [options.kubeconfig];
  if (paths.length === 0) {
    if (listed.length === 0 && env.KUBERNETES_SERVICE_HOST) return ofServiceAccount(options, env);
    const where = places.length > 0 ? `at ${places.join(' or ')}` : 'and no home directory';
    throw new Error(`there is no kubeconfig ${where}: pass --kubeconfig, or set KUBECONFIG`);
  }

  const files = new KubeconfigFiles(paths);
  const name = options.context ?? files.currentContext();
  const context = files.context(name);
  const cluster = files.cluster(context?.cluster);
  if (context && cluster?.server) {
    const user = withFlags(files.user(context.user) ?? {}, options);
    const store = files.authProviderStore(context.user);
    return new CallerConfig({ ...cluster, server: cluster.server }, user, context.namespace, env, store);
  }

  let problem = `has no context ${JSON.stringify(name)}`;
  if (!name) problem = 'has no current context';
  else if (context) problem = `has no cluster for the context ${JSON.stringify(name)}`;
  const known = files.contextNames();
  const remedy = known.length > 0 ? `pass --context with one of ${firstFew(known, 5)}` : 'pass another --kubeconfig';
  throw new Error(`the kubeconfig ${paths.join(delimiter)} ${problem}: ${remedy}`);
}
