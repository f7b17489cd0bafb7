import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import YAML from 'yaml';
import { messageOf } from '../api/text.js';

/** A parser's error goes on to quote the text around the mistake, which may be a credential. Only its position is kept. */
export function withoutQuotingInput<T>(parse: () => T): T {
  let message: string;
  try {
    return parse();
  } catch (error) {
    message = messageOf(error);
  }
  const [, line] = /(?:at line |\()(\d+)[,:]/.exec(message) ?? [];
  if (line) throw new Error(`it is not valid YAML (line ${line})`);
  throw new Error(/^\S+ is missing$/.test(message) ? message : 'it is not a kubeconfig');
}

function parse(text: string): KubeConfig {
  const config = new KubeConfig();
  withoutQuotingInput(() => config.loadFromString(text));
  if (!config.getCurrentCluster()) throw new Error('its current context names no cluster');
  return config;
}

/** Has any error name the file. */
export function inFile<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new Error(`cannot use the kubeconfig ${file}: ${messageOf(error)}`, { cause: error });
  }
}

export function readKubeconfig(file: string): KubeConfig {
  const config = inFile(file, () => parse(readFileSync(file, 'utf8')));
  config.makePathsAbsolute(dirname(file));
  return config;
}

const UNSAFE_FIELDS: Record<string, string> = {
  exec: 'a command',
  'auth-provider': 'an auth provider',
  'certificate-authority': 'a file',
  'client-certificate': 'a file',
  'client-key': 'a file',
  'token-file': 'a file',
  tokenFile: 'a file',
};

type Entries = ({ user?: Record<string, unknown>; cluster?: Record<string, unknown> } | null)[];

/**
 * For a kubeconfig that somebody else wrote: refuses whatever would run a program or read a file as draingate.
 * client-node reads a token file while it loads, so it is given the document only after the check, and as checked.
 */
export function parseUntrustedKubeconfig(text: string): KubeConfig {
  const document = withoutQuotingInput(
    () => YAML.parse(text, { logLevel: 'error' }) as { users?: Entries; clusters?: Entries },
  );
  const entries = withoutQuotingInput(() => [
    ...(document.users ?? []).map((entry) => entry?.user),
    ...(document.clusters ?? []).map((entry) => entry?.cluster),
  ]);
  for (const [field, what] of Object.entries(UNSAFE_FIELDS)) {
    if (entries.some((entry) => entry?.[field])) throw new Error(`it names ${what} (${field})`);
  }
  return parse(JSON.stringify(document));
}

/**
 * HyperShift's kubeconfig names the Service `kube-apiserver`, which resolves only in the namespace of its Secret. The
 * Service's full name is in the certificate too, so that is verified as usual.
 */
export function seenFromOutside(config: KubeConfig, namespace: string): KubeConfig {
  config.clusters = config.clusters.map((cluster) => ({
    ...cluster,
    server: cluster.server.replace(/^(https:\/\/kube-apiserver)(?=[:/]|$)/, `$1.${namespace}.svc`),
  }));
  return config;
}
