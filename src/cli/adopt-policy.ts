// The chart's hook for Helm 3, which cannot change the DrainPolicy in the upgrade that takes it over.
import { POLICY_NAME } from '../api/names.js';
import type { DrainPolicy } from '../api/policy.js';
import type { CommonOptions, Connection } from './client/connection.js';
import { runInCluster, Subcommand } from './terminal/subcommand.js';
import type { Terminal } from './terminal/terminal.js';

/** One write replaces the spec, so the cluster is never without a policy. */
async function adoptPolicy({ client }: Connection, spec: DrainPolicy['spec']): Promise<void> {
  const [{ retryConflicts }, { POLICIES }] = await Promise.all([
    import('../kube/client.js'),
    import('../kube/resources.js'),
  ]);
  await retryConflicts(async () => {
    const policy = await client.get(POLICIES, { name: POLICY_NAME });
    if (!policy) throw new Error(`there is no DrainPolicy ${POLICY_NAME}`);
    delete policy.metadata.annotations?.['helm.sh/hook'];
    await client.replace(POLICIES, { ...policy, spec });
  });
}

export function adoptPolicyCommand(terminal: Terminal): Subcommand {
  return new Subcommand('adopt-policy', [])
    .description(
      "Replace the spec of the DrainPolicy that the chart's first install created. Only the chart runs this.",
    )
    .argument('<spec>', 'JSON, in base64')
    .addCommonOptions()
    .action((encoded: string, options: CommonOptions) => {
      const spec = JSON.parse(Buffer.from(encoded, 'base64').toString()) as DrainPolicy['spec'];
      return runInCluster(options, terminal, (connection) => adoptPolicy(connection, spec));
    });
}
