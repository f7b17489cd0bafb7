import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Child, scratchDirectory } from './child.js';
import type { Container } from './pod-runner.js';
import { freePort, podAddresses } from './ports.js';
import { until } from './wait.js';

const program = fileURLToPath(new URL('../../examples/drain-sidecar.mjs', import.meta.url));

/** The shipped example sidecar, one process for each member. The test plays the application. */
export class Sidecars {
  port!: number;
  readonly ipOf = podAddresses();
  private readonly processes = new Map<string, Child & Container>();
  private readonly scratch = scratchDirectory();

  constructor(private readonly names: string[]) {}

  get endpoint() {
    return { port: this.port, path: '/drain', removedPath: '/forget' };
  }

  async start(): Promise<this> {
    this.port = await freePort();
    for (const name of this.names) {
      for (const folder of ['queue', 'peers']) mkdirSync(this.path(name, folder), { recursive: true });
      for (const peer of this.names) writeFileSync(this.path(name, 'peers', peer), '');
    }
    await Promise.all(this.names.map((name) => this.launch(name)));
    return this;
  }

  async stop(): Promise<void> {
    await Promise.all(this.names.map((name) => this.kill(name)));
    this.scratch.remove();
  }

  /** The member's process, started if it is not running. */
  async launch(name: string): Promise<Container> {
    const known = this.processes.get(name);
    if (known?.running) return known;
    const ip = this.ipOf(name);
    const env = { POD_IP: ip, PORT: String(this.port), DATA_DIR: this.path(name) };
    const child = Object.assign(new Child(process.execPath, [program], { env }), { ready: true, ip });
    this.processes.set(name, child);
    await until(`the sidecar of ${name}`, () =>
      fetch(`http://${ip}:${this.port}/drain`).catch(() => child.assertRunning()),
    );
    return child;
  }

  async kill(name: string): Promise<void> {
    await this.processes.get(name)?.kill();
  }

  enqueue(name: string, message: string): void {
    writeFileSync(this.path(name, 'queue', message), '');
  }

  workOff(name: string): void {
    for (const message of readdirSync(this.path(name, 'queue'))) rmSync(this.path(name, 'queue', message));
  }

  /** The body of the request under which it drains, if it does. */
  request(name: string) {
    const marker = this.path(name, 'draining');
    return existsSync(marker) ? JSON.parse(readFileSync(marker, 'utf8') || 'null') : undefined;
  }

  /** As the application would, once another member has told it. */
  forget(name: string, peer: string): void {
    rmSync(this.path(name, 'peers', peer));
  }

  peersOf(name: string): string[] {
    return readdirSync(this.path(name, 'peers')).sort();
  }

  private path(...parts: string[]): string {
    return join(this.scratch.path, ...parts);
  }
}
