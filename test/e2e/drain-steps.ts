import { paths, until, type Json, type Sandbox } from '../sandbox/index.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

const TIME = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;

/** How long the attempt was given. */
export const timeoutOf = ({ startTime, deadline }: Json) => Date.parse(deadline) - Date.parse(startTime);

/** What lets a test pass time, and show that something did not happen, without waiting for either. */
export function drainSteps(sandbox: Sandbox) {
  const steps = {
    /** Moves every time in the Drain's status back, as if that long had passed. */
    async age(name: string, ms: number): Promise<void> {
      const earlier = (_key: string, value: Json) =>
        typeof value === 'string' && TIME.test(value) ? new Date(Date.parse(value) - ms).toISOString() : value;
      await until(`Drain ${name} to be written without a conflict`, async () => {
        const drain = await sandbox.api.get(paths.drain(name));
        const status = JSON.parse(JSON.stringify(drain.status), earlier);
        return (await sandbox.api.request('PUT', `${paths.drain(name)}/status`, { ...drain, status })).status === 200;
      });
    },

    /** Returns once the coordinator has finished a drain that was asked for after everything so far. */
    async coordinatorCatchesUp(): Promise<void> {
      const node = await (await sandbox.scene()).node();
      await until('an empty node to go', async () => (await sandbox.api.delete(paths.node(node))).status === 200);
    },

    /** Returns the status once it counts every denial so far, and has answered a request made at `askedAt` or later. */
    async denialsSettle(name: string, askedAt = 0): Promise<Json> {
      await sandbox.waitForDrain(name, ({ spec, status }) => {
        const logged = sandbox.replicas
          .audit()
          .filter(
            ({ verdict, drains, dryRun, repeated }) =>
              verdict === 'Denied' && !dryRun && !repeated && drains?.includes(name),
          );
        const counted = status?.requests?.reduce((sum: number, { count }: Json) => sum + count, 0);
        const isAnswered = status?.handledRequest === spec.request.serial && Date.parse(spec.request.time) >= askedAt;
        return counted >= logged.length && isAnswered;
      });
      await steps.coordinatorCatchesUp();
      return (await sandbox.api.get(paths.drain(name))).status;
    },

    /** Whether that very pod is there, and not terminating. */
    async survives(pod: Json): Promise<boolean> {
      const live = await sandbox.api.find(pod);
      return live?.metadata.uid === pod.metadata.uid && !live.metadata.deletionTimestamp;
    },
  };
  return steps;
}
