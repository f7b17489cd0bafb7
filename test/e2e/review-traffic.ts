import { beforeAll, expect } from 'vitest';
import { paths, sleep, type Json, type Sandbox } from '../sandbox/index.js';

/** Dry-run deletes of a busy node, which draingate denies for as long as it answers at all. */
export function useReviewTraffic(sandbox: Sandbox) {
  let busyNode: string;
  beforeAll(async () => {
    const scene = await sandbox.scene();
    await scene.pod('app', { node: (busyNode = await scene.node()) });
  });

  const ask = () => sandbox.api.delete(paths.node(busyNode), { dryRun: ['All'] });

  /** Runs `work` while reviews flow, and expects draingate's own verdict for every one of them. */
  async function withoutFailedAdmission(work: () => Promise<unknown>) {
    await expect.poll(async () => (await ask()).status).toBe(403);
    const replies: Json[] = [];
    let working = true;
    const flow = async () => {
      for (; working; await sleep(20)) replies.push(await ask());
    };
    const flows = [flow(), flow()];
    await work().finally(() => (working = false));
    await Promise.all(flows);
    sandbox.service.dropConnections();
    expect(replies.length).toBeGreaterThan(0);
    expect(replies.filter(({ status }) => status !== 403).map(({ body }) => body.message)).toEqual([]);
  }

  return { ask, withoutFailedAdmission };
}
