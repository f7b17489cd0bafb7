import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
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

  constructor(name: string) {
    this.directory = join(checkout, 'test/upgrade', name);
  }

  objects(file: string): Json[] {
    return objectsIn(readFileSync(join(this.directory, `${file}.yaml`), 'utf8'));
  }

  json(file: string): Json {
    return JSON.parse(readFileSync(join(this.directory, `${file}.json`), 'utf8'));
  }

  /** The released dist/main.js, which loads this checkout's node_modules. */
  get program(): string {
    return this.pathOf('dist/main.js');
  }

  /** A file of the released package, such as manifests/install.yaml. */
  read(path: string): string {
    return readFileSync(this.pathOf(path), 'utf8');
  }

  private pathOf(path: string): string {
    if (!this.unpacked) {
      this.unpacked = scratchDirectory().path;
      execFileSync('tar', ['-xzf', join(this.directory, 'program.tar.gz'), '-C', this.unpacked]);
      symlinkSync(join(checkout, 'node_modules'), join(this.unpacked, 'node_modules'));
    }
    return join(this.unpacked, path);
  }
}

export const released = new Release('v1');
