import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { Terminal } from '../../../src/cli/terminal/terminal.js';
import { scratchDirectory } from '../../sandbox/index.js';

/** A directory that lasts for one test file, and a function that writes a file there. */
export function useScratchFiles() {
  const scratch = scratchDirectory();
  afterAll(scratch.remove);
  function file(name, content) {
    const path = join(scratch.path, name);
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
    return path;
  }
  return { directory: scratch.path, file };
}

export const kubeconfig = (name, server, more = {}) => ({
  clusters: [{ name, cluster: { server } }],
  users: [{ name, user: { token: 'hunter2' } }],
  contexts: [{ name, context: { cluster: name, user: name } }],
  'current-context': name,
  ...more,
});

export function screen(traits = {}, env = {}) {
  const stream = () => ({
    text: '',
    write(text) {
      this.text += text;
    },
    ...traits,
  });
  const [stdout, stderr] = [stream(), stream()];
  return { stdout, stderr, terminal: new Terminal(stdout, stderr, env) };
}

export const drain = (name, status) => ({
  metadata: { name: `node-${name}` },
  spec: { target: { kind: 'Node', name } },
  status,
});
