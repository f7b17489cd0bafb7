/** Builds draingate outside the checkout in each way that a user can get it. */
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { forDownloads, run } from '../../sandbox/child.js';

export interface Image {
  root: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  settings: Record<string, string>;
  /** What the Dockerfile copies from the build context. */
  context: string[];
}

export const checkout = fileURLToPath(new URL('../../..', import.meta.url));

/** Flags of Node.js that take away a program's home directory, as the image does. */
export const homeless = ['--import', new URL('homeless.js', import.meta.url).href];

/** A file of the checkout, without its comments and empty lines, and with its continued lines joined. */
export const lines = (name: string) =>
  readFileSync(join(checkout, name), 'utf8')
    .replaceAll('\\\n', '')
    .match(/^[^#\n].*/gm)!;

export async function sh(cwd: string, command: string, more: NodeJS.ProcessEnv = {}): Promise<string> {
  // Nothing of the checkout may help: not its programs, nor the settings that `npm test` passes down.
  const PATH = process.env.PATH!.split(':').filter((entry) => !entry.includes('node_modules'));
  const npm = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_local_prefix: undefined };
  const env = { ...npm, ...forDownloads, PATH: PATH.join(':'), NODE_ENV: undefined, ...more };
  const { code, stdout, stderr } = await run('/bin/sh', ['-c', command], { cwd, env });
  if (code !== 0) throw new Error(`${command} failed in ${cwd}:\n${stdout}${stderr}`);
  return stdout.trim();
}

/** Installs the package in `tarball` and in `git` under the directory, and returns the image. */
export async function buildPackages(directory: string): Promise<Image> {
  const at = (...parts: string[]) => join(directory, ...parts);

  async function installPackage(name: string, from: string) {
    mkdirSync(at(name));
    writeFileSync(at(name, 'package.json'), '{}');
    await sh(at(name), `npm install ${from}`);
  }

  function copySources(name: string) {
    const filter = (path: string) => !['node_modules', 'dist', '.git'].some((each) => path === join(checkout, each));
    cpSync(checkout, at(name), { recursive: true, filter });
  }

  async function fromGit() {
    copySources('repository');
    const commit = 'git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm sources';
    await sh(at('repository'), `git init -q && git add -A && ${commit}`);
    await installPackage('git', `git+${pathToFileURL(at('repository'))}`);
  }

  async function fromTarball() {
    // Packing builds dist anew, on npm 10 even with --ignore-scripts, and other tests are running the checkout's.
    copySources('sources');
    symlinkSync(join(checkout, 'node_modules'), at('sources', 'node_modules'));
    const tarball = await sh(at('sources'), `npm pack --silent --pack-destination ${directory}`);
    await installPackage('tarball', at(tarball.split('\n').at(-1)!));
  }

  /**
   * No container runtime is needed: each stage is a directory, and each instruction is replayed in it with the Node.js
   * of this machine. So this checks the steps, not the base image.
   */
  async function replayDockerfile() {
    const image: Image = { root: '', cwd: '', env: {}, settings: {}, context: [] };
    for (const line of lines('Dockerfile')) {
      const [instruction, ...words] = line.split(' ') as [string, string, ...string[]];
      if (instruction === 'FROM') {
        const root = at('stages', words[2] ?? 'final');
        mkdirSync(root, { recursive: true });
        Object.assign(image, { root, cwd: root, env: {}, settings: {} });
      } else if (instruction === 'WORKDIR') mkdirSync((image.cwd = join(image.root, words[0])), { recursive: true });
      else if (instruction === 'ENV')
        Object.assign(image.env, Object.fromEntries(words.map((word) => word.split('='))));
      else if (instruction === 'RUN') await sh(image.cwd, words.join(' '), image.env);
      else if (instruction === 'COPY') {
        const stage = words[0].startsWith('--from=') && words.shift()!.slice('--from='.length);
        const target = words.pop()!;
        for (const source of words) {
          if (!stage) image.context.push(source);
          const to = join(image.cwd, target, target.endsWith('/') ? source.split('/').at(-1)! : '');
          cpSync(stage ? at('stages', stage, source) : join(checkout, source), to, {
            recursive: true,
            verbatimSymlinks: true,
          });
          // As from a checkout that was made under umask 077.
          if (!stage) await sh(image.cwd, `chmod -R go-rwx ${to}`);
        }
      } else if (['USER', 'EXPOSE', 'ENTRYPOINT', 'CMD'].includes(instruction))
        image.settings[instruction] = words.join(' ');
      else throw new Error(`Teach this test to replay ${instruction}`);
    }
    return image;
  }

  const [image] = await Promise.all([fromTarball().then(replayDockerfile), fromGit()]);
  return image;
}
