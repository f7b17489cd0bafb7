import { fileURLToPath } from 'node:url';
import type { TestProject } from 'vitest/node';
import { Child, forDownloads, scratchDirectory } from '../../sandbox/child.js';

declare module 'vitest' {
  interface ProvidedContext {
    packages: string;
  }
}

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** Starts the builds that package.test.ts needs when the run begins, if that file is part of it. */
export default function setup(project: TestProject) {
  if (!project.vitest.state.getPaths().includes(beside('package.test.ts'))) return;
  const scratch = scratchDirectory();
  const builder = new Child(process.execPath, ['--import', 'tsx', beside('build-packages.ts'), scratch.path], {
    group: true,
    env: forDownloads,
  });
  project.provide('packages', scratch.path);
  return async () => {
    await builder.kill();
    scratch.remove();
  };
}
