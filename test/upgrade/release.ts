import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseAllDocuments } from 'yaml';
import { scratchDirectory } from '../sandbox/child.js';
import type { Json } from '../sandbox/client.js';

export const checkout = fileURLToPath(new URL('../..', import.meta.url));

export const objectsIn = (yaml: string): Json[] => parseAllDocuments(yaml).flatMap((document) => document.toJS() ?? []);

/** The fixtures of one release, as capture.ts wrote them. */
export class Release {
  readonly directory: string;
  private unpacked?: string;

  constructor(readonly name: string) {
    this.directory = join(checkout, 'test/upgrade', name);
  }

  /** None if the release had no such kind. */
  objects(file: string): Json[] {
    const path = join(this.directory, `${file}.yaml`);
    return existsSync(path) ? objectsIn(readFileSync(path, 'utf8')) : [];
  }

  json(file: string): Json {
    return JSON.parse(readFileSync(join(this.directory, `${file}.json`), 'utf8'));
  }

  /** One of the released manifests, such as manifests/install.yaml. */
  read(path: string): string {
    return readFileSync(this.pathOf(path), 'utf8');
  }

  pathOf(path: string): string {
    if (!this.unpacked) {
      this.unpacked = scratchDirectory().path;
      execFileSync('tar', ['-xzf', join(this.directory, 'manifests.tar.gz'), '-C', this.unpacked]);
    }
    return join(this.unpacked, path);
  }
}

export const v1 = new Release('v1');
export const v2 = new Release('v2');
export const releases = [v1, v2];
