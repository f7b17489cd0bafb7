import { spawn, type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

export interface Result {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions extends SpawnOptionsWithoutStdio {
  input?: string;
  /** Runs it in a process group of its own, so that whatever it starts is killed with it. */
  group?: boolean;
}

/**
 * Runs `script` once this process has died, unless the returned function was called first. A shell waits on a pipe,
 * because signal handlers do not cover SIGKILL, which is how test runners end their workers.
 */
function onOurDeath(script: string, argument: string): () => void {
  const shell = spawn('/bin/sh', ['-c', `read -r _ || { ${script}; }`, 'sh', argument], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  shell.unref();
  (shell.stdin as Socket).on('error', () => {}).unref();
  return () => void shell.stdin.end('\n');
}

/** A fresh directory that is removed however this process ends, unless it is kept. */
export function scratchDirectory(prefix = join(tmpdir(), 'draingate-')) {
  const path = mkdtempSync(prefix);
  // The pause lets the programs that write there be killed first.
  const keep = onOurDeath('sleep 1; rm -rf "$1"', path);
  const remove = () => {
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
    keep();
  };
  return { path, keep, remove };
}

/** Node takes a fifth of a second at each start to parse extra CAs, which only a program that downloads has a use for. */
const NO_EXTRA_CAS = { NODE_EXTRA_CA_CERTS: undefined };
export const forDownloads = { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };

/** A program that cannot outlive this process, with its output so far. `env` is added to ours. */
export class Child {
  readonly name: string;
  readonly process: ChildProcessWithoutNullStreams;
  readonly exited: Promise<Result>;
  stdout = '';
  stderr = '';
  running = true;
  private readonly group: boolean;

  constructor(program: string, args: string[], { input, env, group = false, ...options }: RunOptions = {}) {
    this.name = basename(program);
    this.process = spawn(program, args, {
      detached: group,
      ...options,
      env: { ...process.env, ...NO_EXTRA_CAS, ...env },
    });
    this.group = group;
    this.process.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.process.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.process.on('error', (error) => (this.stderr += `${error.message}\n`));
    this.process.stdin.on('error', () => {}).end(input);
    if (this.process.pid) this.process.once('exit', onOurDeath('kill -9 "$1"', `${group ? '-' : ''}${this.pid}`));
    this.exited = new Promise((resolve) =>
      this.process.once('close', (code, signal) => {
        this.running = false;
        resolve({ code, signal, stdout: this.stdout, stderr: this.stderr });
      }),
    );
  }

  get pid(): number {
    return this.process.pid!;
  }

  /** Sends the signal and waits for the exit. */
  kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<Result> {
    const exited = this.process.exitCode !== null || this.process.signalCode !== null;
    if (this.group && !exited) process.kill(-this.pid, signal);
    else this.process.kill(signal);
    return this.exited;
  }

  tail(lines = 20): string {
    return [this.stdout, this.stderr]
      .filter(Boolean)
      .flatMap((text) => text.trimEnd().split('\n').slice(-lines))
      .join('\n');
  }

  assertRunning(): void {
    if (!this.running) throw new Error(`${this.name} has exited:\n${this.tail()}`);
  }
}

/** Runs a program to its end. A failure is in `code`, never thrown. */
export function run(program: string, args: string[], options?: RunOptions): Promise<Result> {
  return new Child(program, args, options).exited;
}
