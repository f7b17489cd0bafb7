import { BlockList, isIP } from 'node:net';

const unbracketed = (host: string): string => host.replace(/^\[|]$/g, '');

function isInRange(host: string, range: string): boolean {
  const [address = '', prefix] = range.split('/');
  const family = isIP(address) === 6 ? 'ipv6' : 'ipv4';
  const longest = family === 'ipv6' ? 128 : 32;
  const bits = Number(prefix ?? longest);
  if (!isIP(host) || isIP(host) !== isIP(address) || !Number.isInteger(bits) || bits < 0 || bits > longest)
    return false;
  const list = new BlockList();
  list.addSubnet(address, bits, family);
  return list.check(host, family);
}

/** One entry of NO_PROXY, as Go reads it: a domain covers its subdomains, and with a leading dot only those. */
function excludes(entry: string, host: string, port: string): boolean {
  if (entry === '*' || isInRange(host, entry)) return true;
  const [, name = entry, onlyPort = port] = /^(\[.*]|[^:]*):(\d+)$/.exec(entry) ?? [];
  const domain = unbracketed(name).replace(/^\*\./, '.');
  if (onlyPort !== port) return false;
  if (isIP(host)) return isInRange(host, domain);
  return domain.startsWith('.') ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

/** The proxy that kubectl would take from the environment for this server. Loopback is never proxied. */
export function proxyFor(server: string, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string | undefined => [env[name], env[name.toLowerCase()]].find(Boolean);
  const { protocol, hostname, port } = new URL(server);
  const isSecure = protocol === 'https:';
  const proxy = variable(isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = unbracketed(hostname);
  const entries = [
    '127.0.0.0/8',
    '::1',
    ...(variable('NO_PROXY')
      ?.toLowerCase()
      .split(/[\s,]+/) ?? []),
  ].filter(Boolean);
  const isDirect =
    host === 'localhost' || entries.some((entry) => excludes(entry, host, port || (isSecure ? '443' : '80')));
  if (!proxy || isDirect) return undefined;
  const url = proxy.includes('://') ? proxy : `http://${proxy}`;
  // The address can hold a password, so it is not quoted.
  if (!URL.canParse(url)) throw new Error(`${isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY'} is not a URL`);
  return url;
}

/** kubectl leaves it to a SOCKS proxy to resolve the server's name. client-node's agent does that only for socks5h. */
export function resolvingRemotely(proxy: string | undefined): string | undefined {
  return proxy?.replace(/^socks5:/i, 'socks5h:');
}
