import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { run } from './child.js';
import { installOrSkip, type ToolSet } from './installer.js';

export const openSearchTools: ToolSet = {
  name: 'opensearch-3',
  programs: ['opensearch'],
  conda: ['opensearch=3'],
  systems: ['linux'],
};

export const findOpenSearch = () => installOrSkip(openSearchTools);

/** OpenSearch refuses to run as root, so root runs it as nobody. */
export const openSearchUser = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;

const LOG_CONFIG = `appender.out.type = Console
appender.out.name = out
appender.out.layout.type = PatternLayout
appender.out.layout.pattern = %d{HH:mm:ss.SSS} %p %c{1} %m%n
rootLogger.level = info
rootLogger.appenderRef.out.ref = out
`;

/** Members are started often on a small machine, so these trade peak speed for a quick start. */
const JVM_FLAGS = [
  '-Xms256m',
  '-Xmx256m',
  '-Xmn128m',
  '-XX:MetaspaceSize=200m',
  '-XX:+UnlockDiagnosticVMOptions',
  '-XX:-BytecodeVerificationRemote',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:-UsePerfData',
  '-Dlog4j2.disable.jmx=true',
  '-Dlog4j.shutdownHookEnabled=false',
  '-Dio.netty.noUnsafe=true',
  '-Dopensearch.distribution.type=tar',
];

/** A conda environment that the user nobody can read, which one in root's home directory is not. */
async function readableCopy(prefix: string, directory: string): Promise<string> {
  const copy = join(directory, 'env');
  if ((await run('cp', ['-al', prefix, copy])).code === 0) return copy;
  // Hard links cannot cross file systems.
  const { code, stderr } = await run('cp', ['-aT', prefix, copy]);
  if (code !== 0) throw new Error(`Could not copy OpenSearch to ${copy}: ${stderr}`);
  return copy;
}

/** Lays out a home with the HTTP module alone, and returns the command that runs a node from it. */
export async function prepareHome(bin: string, directory: string): Promise<{ java: string; args: string[] }> {
  let prefix = dirname(realpathSync(bin));
  let release = dirname(dirname(realpathSync(join(bin, 'opensearch'))));
  if (openSearchUser) chmodSync(directory, 0o755);
  if (openSearchUser && existsSync(join(prefix, 'conda-meta'))) {
    const copy = await readableCopy(prefix, directory);
    [prefix, release] = [copy, join(copy, relative(prefix, release))];
  }
  const home = join(directory, 'home');
  for (const folder of ['config', 'plugins', 'lib', 'bin']) mkdirSync(join(home, folder), { recursive: true });
  cpSync(join(release, 'modules/transport-netty4'), join(home, 'modules/transport-netty4'), { recursive: true });
  writeFileSync(join(home, 'config/log4j2.properties'), LOG_CONFIG);
  // Its Java agent confines plugins, of which there are none, and takes 40% of a start. It still needs these classes.
  const agentClasses = readdirSync(join(release, 'agent')).find((name) => name.includes('agent-bootstrap'))!;
  return {
    java: [join(release, 'jdk/bin/java'), join(prefix, 'bin/java')].find((path) => existsSync(path)) ?? 'java',
    args: [
      ...JVM_FLAGS,
      `-Xbootclasspath/a:${join(release, 'agent', agentClasses)}`,
      `-Dopensearch.path.home=${home}`,
      ...['-cp', join(release, 'lib/*')],
    ],
  };
}
