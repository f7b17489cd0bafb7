import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { Child, Json } from '../sandbox/index.js';

const NEEDS = `npm run test:controllers needs DRAINGATE_CONTROLLERS to name a directory with:
  cluster-api            Cluster API's core controller manager, 1.13 or later
  cluster-api-config/    the config folder of its source, for its CRDs and webhooks
and, for the OpenShift job:
  openshift-machineset   the MachineSet controller of OpenShift's machine-api-operator
  openshift-crds/        the CRDs of its Machine and MachineSet
and, for the autoscaler's jobs:
  cluster-autoscaler     cluster-autoscaler with its Cluster API provider
and, for Karpenter's jobs:
  karpenter              Karpenter 1.13 or later with its kwok provider
  karpenter-crds/        the CRDs of that provider's chart`;

/** The directory of the real controllers. Exits with what is needed if it lacks anything. */
export function findPrograms(): string {
  const named = process.env.DRAINGATE_CONTROLLERS;
  const required = ['cluster-api', 'cluster-api-config/crd/bases', 'cluster-api-config/webhook/manifests.yaml'];
  const missing = named && required.find((path) => !existsSync(join(named, path)));
  if (named && !missing) return resolve(named);
  console.error(`${NEEDS}\n${named ? `${join(named, missing!)} does not exist.` : 'The variable is not set.'}`);
  process.exit(2);
}

export function readYaml(file: string): Json[] {
  return parseAllDocuments(readFileSync(file, 'utf8')).flatMap((document) => document.toJS() ?? []);
}

export function readYamlFolder(folder: string): Json[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith('.yaml'))
    .flatMap((name) => readYaml(join(folder, name)));
}

/** Writes what each program printed to the directory that DRAINGATE_LOGS names, if it names one. */
export function writeLogs(prefix: string, programs: Child[]): void {
  const logs = process.env.DRAINGATE_LOGS;
  for (const [index, { name, stdout, stderr }] of logs ? programs.entries() : []) {
    writeFileSync(join(logs!, `${prefix}-${index}-${name}.log`), stdout + stderr);
  }
}
