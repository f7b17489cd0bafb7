// `build-packages.ts DIRECTORY` builds there, and leaves the image or the error in result.json.
import { renameSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { setPriority } from 'node:os';
import { join } from 'node:path';
import { buildPackages } from './packages.js';

// The builds run beside other tests, and should take only the time that those spend waiting.
setPriority(19);
// With autogroups, Linux shares the CPU between sessions first, and this process has a session of its own.
await writeFile('/proc/self/autogroup', '19').catch(() => {});
const directory = process.argv[2];
const result = await buildPackages(directory).then(
  (image) => ({ image }),
  (error) => ({ error: String(error.stack) }),
);
writeFileSync(join(directory, 'result.tmp'), JSON.stringify(result));
renameSync(join(directory, 'result.tmp'), join(directory, 'result.json'));
