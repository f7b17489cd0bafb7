/** kubectl and helm from the PATH, and the built draingate, all on the cluster that KUBECONFIG names. */
import { builtProgram, run, until, type Json, type Result } from '../sandbox/index.js';

/** The output of a program that has to succeed. */
export async function outputOf(program: string, args: string[], input?: string): Promise<string> {
  const { code, stdout, stderr } = await run(program, args, { input, timeout: 240_000 });
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout;
}

export const kubectl = (...args: string[]) => outputOf('kubectl', args);
export const tryKubectl = (...args: string[]): Promise<Result> => run('kubectl', args);
export const helm = (...args: string[]) => outputOf('helm', args);
export const draingate = (...args: string[]) => outputOf(process.execPath, [builtProgram, ...args]);

export const get = async (...args: string[]): Promise<Json> => JSON.parse(await kubectl('get', ...args, '-o', 'json'));
export const list = async (...args: string[]): Promise<Json[]> => (await get(...args)).items;

export async function create(...items: Json[]): Promise<void> {
  await outputOf('kubectl', ['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
}

/** Each probe starts a kubectl, so this polls more slowly than the sandbox's tests do. */
export const waitFor = <T>(what: string, probe: () => Promise<T>) =>
  until(what, probe, { timeout: 90_000, interval: 500 });
