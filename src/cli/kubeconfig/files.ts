// Reads kubeconfig files as kubectl does. client-node's reader drops fields, and rejects a file for one unused entry.
import { accessSync, constants, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import YAML from 'yaml';
import { z } from 'zod';
import { inFile, withoutQuotingInput } from '../../kube/kubeconfig.js';

/** kubectl writes null for what is not set, and reads an empty string the same way. */
function optional<T>(type: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  return z.preprocess((value) => (value === null || value === '' ? undefined : value), type.optional()).optional();
}

const text = optional(z.string());
const texts = optional(z.array(z.string()));

const context = z.object({ cluster: text, user: text, namespace: text });

const cluster = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': optional(z.boolean()),
  'tls-server-name': text,
  'proxy-url': text,
  extensions: optional(z.array(z.object({ name: z.string(), extension: z.unknown() }))),
});
export type ClusterEntry = z.infer<typeof cluster>;

const exec = z.object({
  apiVersion: text,
  command: z.string(),
  args: texts,
  env: optional(z.array(z.object({ name: z.string(), value: z.string() }))),
  installHint: text,
  interactiveMode: optional(z.enum(['Never', 'IfAvailable', 'Always'])),
  provideClusterInfo: optional(z.boolean()),
});
export type ExecEntry = z.infer<typeof exec>;

const authProviderSettings = z.record(z.string(), text);
export type AuthProviderSettings = z.infer<typeof authProviderSettings>;

const user = z.object({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  'token-file': text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'as-user-extra': optional(z.record(z.string(), z.array(z.string()))),
  'auth-provider': optional(z.object({ name: text, config: optional(authProviderSettings) })),
  exec: optional(exec),
});
export type UserEntry = z.infer<typeof user>;

const entries = optional(z.array(z.looseObject({ name: z.unknown().optional() })));
const document = z.object({ 'current-context': text, contexts: entries, clusters: entries, users: entries });

const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile', 'token-file'];

/** The message names the field and never quotes its value, which may be a credential. */
function check<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const result = schema.safeParse(value ?? {});
  if (result.success) return result.data;
  const field = result.error.issues[0]?.path.join('.');
  throw new Error(field ? `${what} has no valid ${field}` : `${what} is not a mapping`);
}

const YAML_OPTIONS = { logLevel: 'error', uniqueKeys: false, merge: true } as const;

/** The settings of one user's `auth-provider`, in the file that has them. */
export class AuthProviderStore {
  constructor(
    private readonly file: string,
    private readonly userName: string,
  ) {}

  read(): AuthProviderSettings {
    return new KubeconfigFiles([this.file]).user(this.userName)?.['auth-provider']?.config ?? {};
  }

  /** Stores what `change` returns, under kubectl's lock. A file that cannot be written fails before `change` runs. */
  async update(change: () => Promise<AuthProviderSettings>): Promise<AuthProviderSettings> {
    accessSync(this.file, constants.W_OK);
    this.whileLocked(() => undefined);
    const changed = await change();
    this.whileLocked(() => {
      const content = YAML.parseDocument(readFileSync(this.file, 'utf8'), YAML_OPTIONS);
      const { users = [] } = check(document, content.toJS(), 'the kubeconfig');
      const index = users.findIndex(({ name }) => String(name) === this.userName);
      for (const [key, value] of Object.entries(changed))
        content.setIn(['users', index, 'user', 'auth-provider', 'config', key], value);
      writeFileSync(this.file, content.toString({ lineWidth: 0 }));
    });
    return changed;
  }

  private whileLocked(work: () => void): void {
    const lock = `${this.file}.lock`;
    writeFileSync(lock, '', { flag: 'wx' });
    try {
      work();
    } finally {
      rmSync(lock);
    }
  }
}

/** The first file to set something wins. An entry is checked only when it is asked for. */
export class KubeconfigFiles {
  private readonly parts: { file: string; content: z.infer<typeof document> }[];

  constructor(files: readonly string[]) {
    const read = (file: string): z.infer<typeof document> => {
      const source = readFileSync(file, 'utf8');
      const parsed = withoutQuotingInput((): unknown => YAML.parse(source, YAML_OPTIONS));
      return check(document, parsed, 'it');
    };
    this.parts = files.map((file) => ({ file, content: inFile(file, () => read(file)) }));
  }

  currentContext(): string | undefined {
    return this.parts.map(({ content }) => content['current-context']).find(Boolean);
  }

  contextNames(): string[] {
    return [...new Set(this.parts.flatMap(({ content }) => content.contexts ?? []).map(({ name }) => String(name)))];
  }

  context(name: string | undefined): z.infer<typeof context> | undefined {
    return this.find('context', name, context)?.entry;
  }

  cluster(name: string | undefined): ClusterEntry | undefined {
    return this.find('cluster', name, cluster)?.entry;
  }

  user(name: string | undefined): UserEntry | undefined {
    const { entry, file = '' } = this.find('user', name, user) ?? {};
    // A bare command is looked up on the PATH.
    if (entry?.exec?.command.includes('/')) entry.exec.command = resolve(dirname(file), entry.exec.command);
    return entry;
  }

  authProviderStore(userName = ''): AuthProviderStore | undefined {
    const found = this.find('user', userName, user);
    return found && new AuthProviderStore(found.file, userName);
  }

  private find<T extends Record<string, unknown>>(
    kind: 'context' | 'cluster' | 'user',
    name: string | undefined,
    schema: z.ZodType<T>,
  ): { entry: T; file: string } | undefined {
    for (const { file, content } of this.parts) {
      const named = content[`${kind}s`]?.find((each) => name !== undefined && String(each.name) === name);
      if (!named) continue;
      const entry = inFile(file, () => check(schema, named[kind], `the ${kind} ${JSON.stringify(name)}`));
      const directory = dirname(file);
      const paths = PATH_FIELDS.flatMap((field) => {
        const path = entry[field];
        return typeof path === 'string' ? [[field, resolve(directory, path)] as const] : [];
      });
      return { entry: { ...entry, ...Object.fromEntries(paths) }, file };
    }
    return undefined;
  }
}
