import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

/** A script that imports from src/, as plain JavaScript for a process of its own with nothing else in its heap. */
export function bundle(contents: string): string {
  const resolveDir = fileURLToPath(new URL('../../src', import.meta.url));
  const options = { bundle: true, packages: 'external', platform: 'node', format: 'esm', write: false } as const;
  return buildSync({ ...options, stdin: { contents, resolveDir } }).outputFiles[0].text;
}
