import { readFileSync } from 'node:fs';
import type { Json } from '../sandbox/client.js';

/** What run.ts hands to the tests. */
export interface Settings {
  image: string;
  previousImage: string;
  previousChart: string;
  workloadImage: string;
  /** Reboots the node on which it runs. */
  rebootCommand?: string;
  /** Every Node, as it was before the run. */
  nodes: Json[];
  /** The names of those that take any pod: at least three. */
  workers: string[];
}

/** A file, since a few Nodes are too large for the environment. */
export const SETTINGS_FILE = 'DRAINGATE_CLUSTER_SETTINGS';

export function settings(): Settings {
  const file = process.env[SETTINGS_FILE];
  if (!file) throw new Error('These tests drain the nodes of a real cluster: run them with "npm run test:cluster"');
  return JSON.parse(readFileSync(file, 'utf8'));
}
