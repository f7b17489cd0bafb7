/** Rolls that stopped in the middle. */
import { Child, until, type Json, type Sandbox } from '../../sandbox/index.js';
import { ROLLS, setBootId, withHeartbeats } from '../commands.js';
import type { StoredScene } from './steps.js';

export function rollScenes(sandbox: Sandbox, program: string): Record<string, StoredScene> {
  const roll = (name: string, ...args: string[]) =>
    new Child(process.execPath, [program, 'roll', '-l', `roll=${name}`, ...args], {
      env: { KUBECONFIG: sandbox.kubeconfig },
    });

  return {
    /** The first node is done, the command has failed for the second, and the third waits. */
    async roll(name) {
      const scene = await sandbox.scene(name);
      const nodes = await scene.nodes(3, { labels: { roll: name } });
      await scene.deployment('web', { node: nodes[1] });
      return async () => {
        const { exited } = roll(name, '--reason', 'patching', '--', 'test', '{node}', '!=', nodes[1]);
        const { code, stderr } = await withHeartbeats(sandbox, nodes, exited);
        if (code !== 3) throw new Error(`The roll exited with ${code}: ${stderr}`);
      };
    },

    /** Its process was killed while the first of two nodes had yet to reboot. */
    async reboot(name) {
      const nodes = await (await sandbox.scene(name)).nodes(2, { labels: { roll: name } });
      await Promise.all(nodes.map((node) => setBootId(sandbox, node, 'first')));
      const awaitsNode = ({ spec }: Json) => spec.nodes[0].name === nodes[0] && spec.nodes[0].step === 'AwaitingNode';
      return async () => {
        const child = roll(name, '--reboot', '--', 'true');
        await until('the roll to wait for the reboot', async () =>
          (await sandbox.api.list(ROLLS)).some(awaitsNode),
        ).finally(() => child.kill());
      };
    },
  };
}
