import { setFlagsFromString } from 'node:v8';
import { InvalidArgumentError, Option } from 'commander';
import type { ServeOptions } from '../server/serve.js';
import { EXIT, Stop } from './terminal/exit.js';
import { type Example, Subcommand } from './terminal/subcommand.js';

const EXAMPLES: Example[] = [
  ['Run outside a pod, on loopback', 'draingate serve --kubeconfig sandbox.yaml --host 127.0.0.1'],
];

/**
 * Left alone, V8 lets garbage grow to several times the live heap, which doubles the resident size under a stream of
 * reviews. NODE_OPTIONS does not take this flag; the chart caps the young generation there.
 */
const HEAP_FLAGS = '--heap-growing-percent=30';

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

function namespace(text: string): string {
  if (/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError('A namespace is up to 63 lower-case letters, digits and hyphens.');
}

export function serveCommand(): Subcommand {
  return new Subcommand('serve', EXAMPLES)
    .summary('run the webhook and the drain coordinator')
    .description('Run the webhook and, while this replica holds the Lease, the drain coordinator.')
    .option('--kubeconfig <file>', "the cluster to guard (default: the pod's service account)")
    .option('--namespace <name>', "draingate's own namespace", namespace, 'draingate')
    .option('--host <address>', 'the address to listen on (default: all)')
    .option('--port <port>', "the HTTPS port for the API server's reviews", port, 10250)
    .option('--metrics-port <port>', 'the HTTP port of /healthz, /readyz and /metrics', port, 8080)
    .option('--tls-cert <file>', 'a serving certificate, reloaded when it changes (default: make and rotate one)')
    .option('--tls-key <file>', 'the key of --tls-cert')
    .option('--client-ca <file>', 'require a client certificate that this CA has signed')
    .option('--client-name <name>', 'require this common name of the client certificate')
    .addOption(
      new Option('--mode <mode>', 'with Audit, overrule the policy').choices(['Enforce', 'Audit']).default('Enforce'),
    )
    .action(async (options: ServeOptions) => {
      if (!options.tlsCert !== !options.tlsKey) throw new Stop(EXIT.usage, '--tls-cert and --tls-key go together');
      if (options.clientName && !options.clientCa) throw new Stop(EXIT.usage, '--client-name needs --client-ca');
      setFlagsFromString(HEAP_FLAGS);
      await (await import('../server/serve.js')).serve(options);
    });
}
