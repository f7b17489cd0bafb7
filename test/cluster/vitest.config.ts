// Apart from the project's own configuration, so that only run.ts, which has checked the cluster, starts these tests.
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** By name, which puts the two files that end the installation last. */
class ByName extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return files.toSorted((a, b) => a.moduleId.localeCompare(b.moduleId));
  }
}

export default defineConfig({
  test: {
    include: ['test/cluster/*.test.ts'],
    fileParallelism: false,
    sequence: { sequencer: ByName },
    reporters: 'verbose',
    disableConsoleIntercept: true,
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 500 } },
  },
});
