import { readFileSync } from 'node:fs';
import type { ClientRequest } from 'node:http';
import type { RequestOptions } from 'node:https';
import { KubeConfig, type RequestContext } from '@kubernetes/client-node';
import type { AuthProviderStore, ClusterEntry, UserEntry } from './files.js';
import { pluginCredential } from './login-plugin.js';
import { Login } from './login.js';
import { oidcCredential } from './oidc.js';
import { proxyFor, resolvingRemotely } from './proxy.js';

interface RequestQueue {
  addRequest(request: ClientRequest, options: object): void;
}

function impersonationHeaders(user: UserEntry): [name: string, value: string | string[]][] {
  const extras = Object.entries(user['as-user-extra'] ?? {});
  const headers = Object.entries({
    'Impersonate-Uid': user['as-uid'],
    'Impersonate-Group': user['as-groups'],
    ...Object.fromEntries(extras.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values])),
  }).flatMap(([name, value]): [string, string | string[]][] => (value?.length ? [[name, value]] : []));
  if (user.as) return [['Impersonate-User', user.as], ...headers];
  if (headers.length > 0) throw new Error('a group can be impersonated only with a user: pass --as too');
  return [];
}

/** One context of a kubeconfig, with what kubectl supports and client-node does not. */
export class CallerConfig extends KubeConfig {
  /** Missing if the credential is one that cannot be renewed. */
  readonly login?: Login;
  private readonly impersonation: ReturnType<typeof impersonationHeaders>;

  constructor(
    cluster: ClusterEntry & { server: string },
    user: UserEntry,
    namespace: string | undefined,
    env: NodeJS.ProcessEnv,
    store?: AuthProviderStore,
  ) {
    super();
    const server = cluster.server.includes('://') ? cluster.server : `https://${cluster.server}`;
    if (!URL.canParse(server)) throw new Error("the cluster's server in the kubeconfig is not a URL");
    const tokenFile = user.tokenFile ?? user['token-file'];
    const { exec, 'auth-provider': authProvider } = user;
    const usesOidc = authProvider?.name === 'oidc';
    const name = 'current';
    this.loadFromOptions({
      currentContext: name,
      contexts: [{ name, cluster: name, user: name, namespace }],
      clusters: [
        {
          name,
          server,
          caFile: cluster['certificate-authority'],
          caData: cluster['certificate-authority-data'],
          skipTLSVerify: cluster['insecure-skip-tls-verify'] === true || server.startsWith('http:'),
          tlsServerName: cluster['tls-server-name'],
          proxyUrl: resolvingRemotely(cluster['proxy-url'] ?? proxyFor(server, env)),
        },
      ],
      users: [
        {
          name,
          certFile: user['client-certificate'],
          certData: user['client-certificate-data'],
          keyFile: user['client-key'],
          keyData: user['client-key-data'],
          token: tokenFile ? undefined : user.token,
          username: user.username,
          password: user.password,
          authProvider: usesOidc ? undefined : authProvider,
        },
      ],
    });
    this.impersonation = impersonationHeaders(user);
    // As in kubectl, a plugin runs only if the user has no other credential.
    const other =
      user.token ?? tokenFile ?? user.username ?? user['client-certificate'] ?? user['client-certificate-data'];
    if (exec && !other) this.login = new Login(() => pluginCredential(exec, cluster, env));
    const hasToken = user.token ?? tokenFile ?? user.username;
    if (usesOidc && store && !hasToken) this.login = new Login((rejected) => oidcCredential(store, rejected, env));
    this.addAuthenticator({
      isAuthProvider: () => true,
      applyAuthentication: async (_user, options: RequestOptions) => {
        const credential = await this.login?.credential();
        const token = tokenFile ? readFileSync(tokenFile, 'utf8').trim() : credential?.token;
        if (token) options.headers = { ...options.headers, Authorization: `Bearer ${token}` };
        if (credential?.clientCertificateData)
          Object.assign(options, { cert: credential.clientCertificateData, key: credential.clientKeyData });
      },
    });
  }

  /** A person may take minutes to log in, which is longer than any call waits. */
  async logIn(): Promise<void> {
    await this.login?.credential();
  }

  /** Each group needs a header line of its own. fetch would join them with commas, so the agent sets them. */
  override async applySecurityAuthentication(context: RequestContext): Promise<void> {
    await super.applySecurityAuthentication(context);
    const agent = context.getAgent() as unknown as RequestQueue;
    const addRequest = agent.addRequest.bind(agent);
    agent.addRequest = (request, options) => {
      for (const [name, value] of this.impersonation) request.setHeader(name, value);
      addRequest(request, options);
    };
  }
}
