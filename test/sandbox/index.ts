/**
 * A real Kubernetes control plane on loopback, with simulated kubelets, the shipped manifest, and the built program
 * (`npm run build`) running under the shipped service account.
 *
 *   const sandbox = useSandbox({ policy: { maxUnavailable: '100%' } }); // in a script: await startSandbox()
 *
 *   test.concurrent('a busy node is drained first', async ({ expect }) => {
 *     const scene = await sandbox.scene();
 *     const [node] = await scene.nodes(2);
 *     await scene.deployment('web', { node, replicas: 2, startDelay: 500 });
 *     await scene.budget('web', { maxUnavailable: 1 });
 *     expect((await sandbox.api.delete(paths.node(node))).status).toBe(403);
 *     await sandbox.waitForDrain(`node-${node}`, 'Drained');
 *     expect((await sandbox.kubectl('delete', 'node', node)).code).toBe(0);
 *   });
 *
 * sandbox            sandbox.ts        options, kubectl, cli, setPolicy, waitForDrain, kubeconfigs, grant, requests
 * sandbox.api        client.ts         request, get, find, list, create, apply, patch, delete, watch, as
 * sandbox.scene()    scene.ts          one test's namespace, nodes, workloads and budgets
 * sandbox.kubelets   kubelets.ts       add, stop, resume, markNotReady, heartbeat, reboot, advanceClock
 * sandbox.replicas   replicas.ts       start, stopAll, shutDown, logs, audit; each has stop, kill, metrics, review, port, pid
 * sandbox.plane      control-plane.ts  killComponents, startComponents, caFile, authority
 * useSlowAttacher    attacher.ts       a CSI driver for the real attach-detach controller
 * installTools       installer.ts      the directory of a tool set's programs (tool-sets.ts)
 *
 * `useSandbox` takes over the control plane of the previous file, emptied (shared-plane.ts). `startSandbox` starts its own.
 *
 * Pods outside a scene, draingate's own included, run only on nodes made by `sandbox.kubelets.add`. They are
 * simulated like any other, unless `sandbox.runDraingatePods()` was called first.
 *
 * DRAINGATE_KUBERNETES picks the version. DRAINGATE_TOOLS names a directory of programs to use instead of the cache.
 */
export { newAuthority, type Authority, type KeyPair } from './authority.js';
export { Child, run, scratchDirectory, type Result, type RunOptions } from './child.js';
export { Client, patchTypes, paths, type Json, type Reply } from './client.js';
export { sceneLabel } from './component-config.js';
export { installTools, type ToolSet } from './installer.js';
export { behaviour } from './pod-runner.js';
export { freePort } from './ports.js';
export { builtProgram, type Replica, type ReplicaOptions } from './replicas.js';
export { serviceAccountUser, startSandbox, type Sandbox, type SandboxOptions } from './sandbox.js';
export { isReady, type PodOptions, type Scene, type WorkloadOptions } from './scene.js';
export { helm3Tools, helmTools, kubernetesTools, nodeTools, prometheusTools } from './tool-sets.js';
export { useSandbox } from './use-sandbox.js';
export { sleep, until } from './wait.js';
export { WEBHOOK, webhookPaths } from './webhook-paths.js';
