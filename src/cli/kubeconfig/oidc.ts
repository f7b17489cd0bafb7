// A kubeconfig's `auth-provider: oidc`. client-node's provider cannot refresh a token, and would not store the new one.
import { createConfiguration, type HttpMethod, KubeConfig, RequestContext } from '@kubernetes/client-node';
import * as oidc from 'openid-client';
import { messageOf, plain } from '../../api/text.js';
import type { AuthProviderStore, AuthProviderSettings } from './files.js';
import type { Credential } from './login.js';
import { proxyFor, resolvingRemotely } from './proxy.js';

/** As in kubectl, a token is replaced this long before its end. */
const EXPIRY_MARGIN_MS = 10_000;

/** The API server checks the token. One whose end cannot be read counts as expired. */
function credentialOf(token = ''): Credential {
  try {
    const { exp } = JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()) as { exp?: unknown };
    return { token, expiresAt: typeof exp === 'number' ? exp * 1000 - EXPIRY_MARGIN_MS : 0 };
  } catch {
    return { token, expiresAt: 0 };
  }
}

/** Node's own fetch takes neither a CA nor a proxy. */
function fetchFor(settings: AuthProviderSettings, env: NodeJS.ProcessEnv): oidc.CustomFetch {
  return async (url, { method, headers, body, signal }) => {
    const route = new KubeConfig();
    const issuer = {
      name: 'issuer',
      server: url,
      caFile: settings['idp-certificate-authority'],
      caData: settings['idp-certificate-authority-data'],
      skipTLSVerify: false,
      proxyUrl: resolvingRemotely(proxyFor(url, env)),
    };
    route.loadFromClusterAndUser(issuer, { name: 'anonymous' });
    const request = new RequestContext(url, method as HttpMethod);
    await route.applySecurityAuthentication(request);
    for (const [name, value] of Object.entries(headers)) request.setHeaderParam(name, value);
    if (body instanceof URLSearchParams) request.setBody(body.toString());
    if (signal) request.setSignal(signal);
    const reply = await createConfiguration().httpApi.send(request).toPromise();
    return new Response(await reply.body.text(), { status: reply.httpStatusCode, headers: reply.headers });
  };
}

async function refresh(settings: AuthProviderSettings, env: NodeJS.ProcessEnv): Promise<AuthProviderSettings> {
  const required = (key: string): string => {
    if (!settings[key]) throw new Error(`the kubeconfig has no ${key}`);
    return settings[key];
  };
  const [refreshToken, secret] = [required('refresh-token'), settings['client-secret']];
  const authenticate: oidc.ClientAuth = (server, ...request) => {
    const takesBasic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
    const withSecret = takesBasic ? oidc.ClientSecretBasic : oidc.ClientSecretPost;
    return (secret ? withSecret(secret) : oidc.None())(server, ...request);
  };
  const issuer = await oidc.discovery(new URL(required('idp-issuer-url')), required('client-id'), {}, authenticate, {
    [oidc.customFetch]: fetchFor(settings, env),
  });
  const tokens = await oidc.refreshTokenGrant(issuer, refreshToken);
  if (!tokens.id_token) throw new Error('the issuer sent no id_token');
  return { 'id-token': tokens.id_token, 'refresh-token': tokens.refresh_token ?? refreshToken };
}

function causeOf(error: unknown): string {
  if (error instanceof oidc.ResponseBodyError) return `the issuer answered ${plain(error.error, 100)}`;
  return messageOf(error instanceof oidc.ClientError && error.cause instanceof Error ? error.cause : error);
}

/** An issuer may take each refresh token only once, and kubectl uses the same one. So the file is always read anew. */
export async function oidcCredential(
  store: AuthProviderStore,
  rejected: Credential | undefined,
  env: NodeJS.ProcessEnv,
): Promise<Credential> {
  const settings = store.read();
  const stored = credentialOf(settings['id-token']);
  if (Date.now() < stored.expiresAt && stored.token !== rejected?.token) return stored;
  const tokens = await store
    .update(() => refresh(settings, env))
    .catch((error: unknown) => {
      throw new Error(`cannot refresh your OIDC token (${causeOf(error)}): log in again, or check --context`);
    });
  return credentialOf(tokens['id-token']);
}
