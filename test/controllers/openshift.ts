import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Child, freePort, until, type Sandbox } from '../sandbox/index.js';
import { smallCrd } from '../sandbox/machines/crds.js';
import { openShift } from '../sandbox/machines/index.js';
import { Pool } from '../sandbox/machines/pool.js';
import { readYamlFolder } from './programs.js';

/** Starts OpenShift's MachineSet controller, if its program is there. */
export async function startOpenShift(sandbox: Sandbox, programs: string): Promise<Child | undefined> {
  const program = join(programs, 'openshift-machineset');
  if (!existsSync(program)) return undefined;
  // It reads these two at its start, for webhooks that are switched off here.
  const settings = ['Infrastructure', 'DNS'].map((kind) => {
    const crd = smallCrd('config.openshift.io', 'v1', kind, 'Cluster');
    crd.spec.names.plural = kind === 'DNS' ? 'dnses' : 'infrastructures';
    crd.metadata.name = `${crd.spec.names.plural}.${crd.spec.group}`;
    return crd;
  });
  await sandbox.api.applyAll([...readYamlFolder(join(programs, 'openshift-crds')), ...settings]);
  for (const { spec } of settings) {
    await sandbox.api.create({
      apiVersion: 'config.openshift.io/v1',
      kind: spec.names.kind,
      metadata: { name: 'cluster' },
    });
  }
  await sandbox.api.patch('/apis/config.openshift.io/v1/infrastructures/cluster/status', {
    status: { platformStatus: { type: 'None' } },
  });

  const healthPort = await freePort();
  const user = 'system:serviceaccount:openshift-machine-api:machine-api-controllers';
  const controller = new Child(
    program,
    ['--webhook-enabled=false', '--metrics-bind-address=0', `--health-addr=127.0.0.1:${healthPort}`],
    { env: { KUBECONFIG: sandbox.userKubeconfig(user, ['system:masters']) } },
  );
  const isReady = async () => {
    controller.assertRunning();
    return (await fetch(`http://127.0.0.1:${healthPort}/readyz`).catch(() => undefined))?.ok;
  };
  await until(() => `OpenShift's controller:\n${controller.tail()}`, isReady, { interval: 250 });
  return controller;
}

/** A MachineSet under the real controller. Each cloud has a Machine controller of its own, so that one is simulated. */
export class OpenShiftPool extends Pool {
  override async build(): Promise<void> {
    const { namespace, name } = this;
    const labels = { 'machine.openshift.io/cluster-api-machineset': name };
    await this.controllers.start({ machinesOnly: true });
    this.owner = await this.api.create({
      apiVersion: openShift.apiVersion,
      kind: 'MachineSet',
      metadata: { namespace, name, labels },
      spec: { replicas: this.options.replicas, selector: { matchLabels: labels }, template: { metadata: { labels } } },
    });
    await this.awaitMachines();
  }
}
