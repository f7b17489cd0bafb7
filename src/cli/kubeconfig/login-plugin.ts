// client-node hides a plugin's prompt, tells it nothing, and runs it again for each call if its token has no expiry.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { messageOf, plain } from '../../api/text.js';
import type { ClusterEntry, ExecEntry } from './files.js';
import type { Credential } from './login.js';

const execCredential = z.object({
  status: z
    .object({
      token: z.string().optional(),
      clientCertificateData: z.string().optional(),
      clientKeyData: z.string().optional(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine(({ token, clientCertificateData }) => token ?? clientCertificateData),
});

function clusterInfo({ extensions, 'certificate-authority': caFile, ...cluster }: ClusterEntry): object {
  return {
    ...cluster,
    ...(caFile && { 'certificate-authority-data': readFileSync(caFile, 'base64') }),
    config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

async function run(exec: ExecEntry, cluster: ClusterEntry, callerEnv: NodeJS.ProcessEnv): Promise<Credential> {
  const { apiVersion, command, args = [], env = [], installHint, interactiveMode, provideClusterInfo } = exec;
  const interactive = interactiveMode !== 'Never' && process.stdin.isTTY === true;
  if (interactiveMode === 'Always' && !interactive) throw new Error('it needs a terminal (interactiveMode: Always)');
  const spec = { interactive, cluster: provideClusterInfo ? clusterInfo(cluster) : undefined };
  const child = spawn(command, args, {
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    env: {
      ...callerEnv,
      ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
    },
  });
  const closed = once(child, 'close').catch((error: unknown) => {
    throw new Error([messageOf(error), installHint].filter(Boolean).join('. '));
  }) as Promise<[code: number | null, signal: string | null]>;
  const [output, [code, signal]] = await Promise.all([text(child.stdout), closed]);
  if (code !== 0) throw new Error(`it ended with ${code ?? signal}`);
  try {
    const { expirationTimestamp, ...credential } = execCredential.parse(JSON.parse(output)).status;
    return { ...credential, expiresAt: Date.parse(expirationTimestamp ?? '') || Infinity };
  } catch {
    // A parser's message would quote the output, which can hold a credential.
    throw new Error('it printed no ExecCredential with a token or a certificate');
  }
}

/** Runs a kubeconfig's `exec`. */
export function pluginCredential(exec: ExecEntry, cluster: ClusterEntry, env: NodeJS.ProcessEnv): Promise<Credential> {
  return run(exec, cluster, env).catch((error: unknown) => {
    throw new Error(`the login plugin ${plain(exec.command)} failed: ${messageOf(error)}`);
  });
}
