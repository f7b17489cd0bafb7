/** Requests and a command that no coordinator has looked at. */
import { paths, type Json, type Sandbox } from '../../sandbox/index.js';
import { nameOf, node, sceneSteps } from './steps.js';

/** Builds the scene. `prepare` needs a coordinator, and `ask` a gate with none. */
export async function unseenScene(sandbox: Sandbox, name: string) {
  const { drain, askToCancel, cancel, blockedNodes } = sceneSteps(sandbox);
  const [fresh, cancelled, draining] = await blockedNodes(name, 3);

  async function deny(denied: string) {
    await sandbox.api.delete(paths.node(denied));
    await sandbox.waitForDrain(nameOf(node(denied)), ({ status }: Json) => status?.lastRequest);
  }

  return {
    prepare: () =>
      Promise.all([
        drain(node(cancelled), 'Draining', { timeout: '10h', onTimeout: 'Force' }).then(() => cancel(node(cancelled))),
        drain(node(draining), 'Draining'),
      ]),
    ask: () => Promise.all([deny(fresh), deny(cancelled), askToCancel(node(draining))]),
  };
}
