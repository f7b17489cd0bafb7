import { createHash } from 'node:crypto';
import { createWriteStream, existsSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Child, run, scratchDirectory } from './child.js';

export interface Platform {
  os: string;
  /** As Go spells it: amd64, arm64. */
  arch: string;
}

export interface Download {
  url: string;
  /** A file with the SHA-256: alone, or in the format of sha256sum. */
  checksumUrl: string;
  /** For a .tar.gz, the folder in it that holds the programs. Otherwise the download is the program. */
  folder?: string;
}

export interface ToolSet {
  /** Its name in the cache, so it includes the version. */
  name: string;
  programs: string[];
  conda?: string[];
  /** For what conda-forge lacks: the Debian packages that may hold it. The first that apt knows is unpacked. */
  debian?: string[];
  /** The systems that have builds; all by default. */
  systems?: string[];
  downloads?: (platform: Platform) => Download[];
}

export interface InstallOptions {
  env?: NodeJS.ProcessEnv;
  platform?: Platform;
  progress?: (line: string) => void;
}

/**
 * The directory that holds the set's programs: DRAINGATE_TOOLS if it has them, else the cache, which is filled once
 * from conda-forge or, without a conda client, from the makers' releases.
 */
export async function installTools(set: ToolSet, options: InstallOptions = {}): Promise<string> {
  const {
    env = process.env,
    platform = { os: process.platform, arch: process.arch === 'x64' ? 'amd64' : process.arch },
    progress = (line) => void process.stderr.write(`${line}\n`),
  } = options;
  const missing = (directory: string) => set.programs.filter((program) => !existsSync(join(directory, program)));

  const named = env.DRAINGATE_TOOLS;
  if (named) {
    if (!existsSync(named)) throw new Error(`DRAINGATE_TOOLS names ${named}, which does not exist`);
    const absent = missing(named);
    if (absent.length === 0) return realpathSync(named);
    if (absent.length < set.programs.length) throw new Error(`DRAINGATE_TOOLS (${named}) lacks ${absent.join(', ')}`);
  }

  const cache = join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'draingate');
  const link = join(cache, set.name);
  const bin = join(link, 'bin');
  if (missing(bin).length === 0) return bin;
  if (existsSync(link)) throw new Error(`${link} lacks ${missing(bin).join(', ')}. Delete it and run again.`);

  const ownBuilds = `put ${set.programs.join(', ')} in a directory and name it in DRAINGATE_TOOLS`;
  if (set.systems && !set.systems.includes(platform.os)) {
    throw new Error(`${set.name} has no builds for ${platform.os}. Use a Linux machine, VM or WSL, or ${ownBuilds}.`);
  }
  const conda = set.conda && findProgram(env, 'micromamba', 'mamba', 'conda');
  const apt = set.debian && findProgram(env, 'apt-get');
  const downloads = set.downloads?.(platform);
  if (!conda && !downloads) throw new Error(`To get ${set.name}, install micromamba, or ${ownBuilds}.`);

  // A conda environment cannot be moved, so each attempt has its own directory and a link publishes the first to end.
  mkdirSync(cache, { recursive: true });
  const attempt = scratchDirectory(`${link}.`);
  try {
    progress(`Installing ${set.name} into ${cache}, once`);
    if (conda) await fromConda(conda, set, attempt.path, progress);
    else if (!apt || !(await fromDebian(apt, set, attempt.path, progress))) {
      for (const download of downloads!) await fromRelease(download, set, attempt.path, progress);
    }
    const absent = missing(join(attempt.path, 'bin'));
    if (absent.length > 0) throw new Error(`it came without ${absent.join(', ')}`);
    symlinkSync(basename(attempt.path), link);
    attempt.keep();
  } catch (error) {
    attempt.remove();
    if (missing(bin).length > 0) {
      throw new Error(`Could not install ${set.name}: ${(error as Error).message}\nRun again, or ${ownBuilds}.`, {
        cause: error,
      });
    }
  }
  return bin;
}

/** For what only conda-forge has. Where it cannot be had, CI fails and anyone else is told. */
export async function installOrSkip(set: ToolSet): Promise<string | undefined> {
  try {
    return await installTools(set);
  } catch (error) {
    if (process.env.CI) throw error;
    const rule = '!'.repeat(80);
    process.stderr.write(`\n${rule}\nSKIPPED: every test on real ${set.name}.\n${(error as Error).message}\n${rule}\n`);
    return undefined;
  }
}

function findProgram(env: NodeJS.ProcessEnv, ...names: string[]): string | undefined {
  const directories = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return names
    .flatMap((name) => directories.map((directory) => join(directory, name)))
    .find((path) => existsSync(path));
}

async function fromConda(conda: string, set: ToolSet, directory: string, progress: (line: string) => void) {
  progress(`  ${basename(conda)}: ${set.conda!.join(' ')} from conda-forge`);
  const prefix = join(directory, 'env');
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  const child = new Child(conda, [...args, ...set.conda!]);
  const started = Date.now();
  const ticker = setInterval(
    () => progress(`  still installing (${Math.round((Date.now() - started) / 1000)} s)`),
    1e4,
  );
  const { code } = await child.exited;
  clearInterval(ticker);
  if (code !== 0) throw new Error(child.tail());
  symlinkSync(join('env', 'bin'), join(directory, 'bin'));
}

/** Unpacks a package without installing it, with package lists of its own, so that it needs no root. */
async function fromDebian(apt: string, set: ToolSet, cwd: string, progress: (line: string) => void) {
  progress(`  apt-get: ${set.programs.join(' ')} from the system's package sources`);
  const lists = join(cwd, 'lists');
  mkdirSync(join(lists, 'partial'), { recursive: true });
  const aptGet = (...args: string[]) =>
    run(apt, ['-o', `Dir::State::Lists=${lists}`, '-o', `Dir::Cache=${lists}`, ...args], { cwd });
  await aptGet('update');
  let found = false;
  for (const name of set.debian!) found ||= (await aptGet('download', name)).code === 0;
  rmSync(lists, { recursive: true });
  if (!found) return false;
  const { code, stderr } = await run('/bin/sh', ['-c', 'dpkg-deb -x ./*.deb root && rm ./*.deb'], { cwd });
  if (code !== 0) throw new Error(stderr);
  symlinkSync(join('root', 'usr', 'bin'), join(cwd, 'bin'));
  return true;
}

async function fetchOk(url: string): Promise<Response> {
  const response = await fetch(url, { signal: AbortSignal.timeout(900_000) }).catch((error) => {
    throw new Error(`${url}: ${error.cause?.message ?? error.message}`);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

async function publishedChecksum({ url, checksumUrl }: Download): Promise<string> {
  const lines = (await (await fetchOk(checksumUrl)).text()).trim().split('\n');
  const entries = lines.map((line) => line.trim().split(/\s+\*?/));
  const entry = entries.find(([, file]) => file === undefined || file === basename(url));
  if (!entry) throw new Error(`${checksumUrl} has no checksum for ${basename(url)}`);
  return entry[0]!;
}

async function fromRelease(download: Download, set: ToolSet, directory: string, progress: (line: string) => void) {
  const expected = await publishedChecksum(download);
  const bin = join(directory, 'bin');
  const file = join(bin, basename(download.url));
  mkdirSync(bin, { recursive: true });

  progress(`  downloading ${download.url}`);
  const response = await fetchOk(download.url);
  const hash = createHash('sha256');
  await pipeline(
    async function* () {
      for await (const chunk of response.body!) {
        hash.update(chunk);
        yield chunk;
      }
    },
    createWriteStream(file, { mode: 0o755 }),
  );
  const actual = hash.digest('hex');
  if (actual !== expected) throw new Error(`${download.url} has the checksum ${actual}, not the published ${expected}`);

  if (download.folder === undefined) return;
  const { code, stderr } = await run('tar', ['-xzf', file, '--no-same-owner', '-C', directory]);
  if (code !== 0) throw new Error(stderr);
  rmSync(file);
  for (const program of set.programs) {
    const unpacked = join(download.folder, program);
    if (existsSync(join(directory, unpacked))) symlinkSync(join('..', unpacked), join(bin, program));
  }
}
