import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** These files mostly wait, so they run first, while the tests that need no control plane have the processor. */
const first = [
  'providers/hosted-clusters',
  'providers/two-installations',
  'drainers/node/stopping',
  'server/clocks-and-pauses',
  'tls/certificates',
  'drainers/node/owners',
  'providers/machine-rules',
  'providers/karpenter',
  'server/serve',
  'controller/timeouts',
  'docs/job-pages',
  'install/helm',
  'controller/settings',
  'admission/opensearch-operator',
  'audit/records',
  'audit/endings',
];

/**
 * OpenSearch needs the processor for itself. The packages are built in the background until their file needs them.
 */
const last = ['drainers/statefulset/opensearch', 'install/package'];

function rank({ moduleId }: TestSpecification): number {
  const position = (files: string[]) => files.findIndex((file) => moduleId.endsWith(`/e2e/${file}.test.ts`));
  return position(first) >= 0 ? position(first) - first.length : position(last) + 1;
}

export class Sequencer extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
