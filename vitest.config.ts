import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { Sequencer } from './test/sandbox/sequencer.js';

export default defineConfig({
  test: {
    // The default leaves a core free, which on two cores means one worker.
    maxWorkers: availableParallelism(),
    sequence: { sequencer: Sequencer },
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/{unit,model,upgrade/unit}/**/*.test.ts'],
          // Loading the libraries for each file would take a third of the time.
          isolate: false,
          testTimeout: 60_000,
          sequence: { groupOrder: 0 },
        },
      },
      {
        test: {
          name: 'e2e',
          include: ['test/{e2e,upgrade/e2e}/**/*.test.ts'],
          // The files take turns on one control plane, which lives in their one worker.
          fileParallelism: false,
          isolate: false,
          maxConcurrency: 8,
          globalSetup: 'test/e2e/install/global-setup.ts',
          testTimeout: 120_000,
          hookTimeout: 600_000,
          expect: { poll: { timeout: 30_000, interval: 100 } },
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
