import { BaseSequencer, type TestSpecification } from 'vitest/node';

/**
 * These files run last, in this order. The packages are built in the background until their file needs them, and the
 * availability tests restart the API server, after which the control plane cannot be shared.
 */
const last = ['install/package.test.ts', 'server/availability.test.ts'];

const rank = ({ moduleId }: TestSpecification) => last.findIndex((file) => moduleId.endsWith(`/e2e/${file}`));

export class Sequencer extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
