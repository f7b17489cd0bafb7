/** A request that reaches the gate after a cancellation starts the drain again. `delete` must not leave that behind. */
import { describe, test, type TestContext } from 'vitest';
import { until, useSandbox } from '../../sandbox/index.js';
import { ApiProxy, type Call } from '../api-proxy.js';
import { drainSteps } from '../drain-steps.js';
import { inPool, nodeSteps, pools } from '../node-steps.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%', pools: pools({ single: { maxUnavailable: 1 } }) } });
const { heldNode, marks, status, drain, reaches } = nodeSteps(sandbox);
const { coordinatorCatchesUp } = drainSteps(sandbox);

const isDelete = ({ method }: Call) => method === 'DELETE';
const isRealDelete = (call: Call) => isDelete(call) && !call.body.includes('dryRun');

/** Runs `delete`, and keeps the first such call after its first request from arriving until `cancel` has returned. */
async function cancelDuring(
  { onTestFinished }: TestContext,
  node: string,
  isHeld: typeof isDelete,
  ...flags: string[]
) {
  const proxy = await ApiProxy.start(sandbox, sandbox.kubeconfig);
  onTestFinished(() => proxy.close());
  let cancelling: Promise<unknown> | undefined;
  proxy.before = (call) => {
    const hasAsked = proxy.calls.slice(0, proxy.calls.indexOf(call)).some(isRealDelete);
    return hasAsked && isHeld(call) ? (cancelling ??= sandbox.cli('cancel', node)) : undefined;
  };
  const result = await sandbox.cli('delete', `node/${node}`, '--kubeconfig', proxy.kubeconfig, flags);
  const marksAtExit = await marks(node);
  await coordinatorCatchesUp();
  return { ...result, marksAtExit, status: await status(node) };
}

const STOPPED = { code: 3, marksAtExit: [], status: { phase: 'Cancelled', reason: 'CancelRequested' } };

describe.concurrent('when cancel returns while delete is asking again', () => {
  test('a running drain is not started again', async (context) => {
    const { node } = await heldNode();
    const result = await cancelDuring(context, node, isDelete);
    context.expect(result).toMatchObject({ ...STOPPED, status: { ...STOPPED.status, attempt: 1 } });
  });

  test('a request that was already on its way is taken back', async (context) => {
    const { node } = await heldNode();
    context.expect(await cancelDuring(context, node, isRealDelete, '--no-drain')).toMatchObject(STOPPED);
  });

  test('a queued drain does not stay queued', async (context) => {
    const { node: first } = await heldNode(inPool('single'));
    await drain(first);
    await reaches(first, 'Draining');
    const { node } = await heldNode(inPool('single'));
    context.expect(await cancelDuring(context, node, isRealDelete)).toMatchObject(STOPPED);
  });
});

test('while its drain runs, delete repeats only its dry run', async ({ expect, onTestFinished }) => {
  const { node, free } = await heldNode();
  const proxy = await ApiProxy.start(sandbox, sandbox.kubeconfig);
  onTestFinished(() => proxy.close());
  const child = sandbox.spawnCli('delete', `node/${node}`, '--kubeconfig', proxy.kubeconfig);
  await until('the blocker', () => child.stderr.includes('Unmanaged') || child.assertRunning());
  const seen = proxy.calls.length;
  const later = () => proxy.calls.slice(seen).filter(isDelete);
  await until('three more tries', () => later().length >= 3);
  expect(later().slice(1).filter(isRealDelete)).toEqual([]);
  await free();
  expect((await child.exited).code).toBe(0);
});
