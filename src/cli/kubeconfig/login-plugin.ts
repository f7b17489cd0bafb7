// client-node hides a plugin's prompt, tells it nothing, and runs it again for each call if its token has no expiry.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { messageOf, plain } from '../../api/text.js';
import type { ClusterEntry, ExecEntry } from './files.js';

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
type Credential = z.infer<typeof execCredential>['status'];

function clusterInfo({ extensions, 'certificate-authority': caFile, ...cluster }: ClusterEntry): object {
  return {
    ...cluster,
    ...(caFile && { 'certificate-authority-data': readFileSync(caFile, 'base64') }),
    config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

/** A kubeconfig's `exec`. It runs once, and again when its credential has expired. */
export class LoginPlugin {
  private latest?: Promise<Credential>;
  private expiresAt = Infinity;

  constructor(
    private readonly exec: ExecEntry,
    private readonly cluster: ClusterEntry,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  credential(): Promise<Credential> {
    if (this.latest && Date.now() < this.expiresAt) return this.latest;
    this.expiresAt = Infinity;
    this.latest = this.run().then(
      (credential) => {
        this.expiresAt = Date.parse(credential.expirationTimestamp ?? '') || Infinity;
        return credential;
      },
      (error: unknown) => {
        this.latest = undefined;
        throw new Error(`the login plugin ${plain(this.exec.command)} failed: ${messageOf(error)}`);
      },
    );
    return this.latest;
  }

  private async run(): Promise<Credential> {
    const { apiVersion, command, args = [], env = [], installHint, interactiveMode, provideClusterInfo } = this.exec;
    const interactive = interactiveMode !== 'Never' && process.stdin.isTTY === true;
    if (interactiveMode === 'Always' && !interactive) throw new Error('it needs a terminal (interactiveMode: Always)');
    const spec = { interactive, cluster: provideClusterInfo ? clusterInfo(this.cluster) : undefined };
    const child = spawn(command, args, {
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      env: {
        ...this.env,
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
      return execCredential.parse(JSON.parse(output)).status;
    } catch {
      // A parser's message would quote the output, which can hold a credential.
      throw new Error('it printed no ExecCredential with a token or a certificate');
    }
  }
}
