import type * as k8s from '@kubernetes/client-node';
import type { AuditRecord } from '../api/audit-record.js';
import { convertDrain, convertRecord, convertRoll } from '../api/conversions.js';
import { type Drain, withLatestRequest } from '../api/drain.js';
import type { LeavingSet } from '../api/leaving-set.js';
import type { MaintenancePlan } from '../api/maintenance-plan.js';
import { API_VERSION } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import type { DrainPause } from '../api/pause.js';
import type { DrainPolicy } from '../api/policy.js';
import type { ReservationSet } from '../api/reservation.js';
import type { Roll } from '../api/roll.js';

type Json<T> = T extends Date ? string : T extends object ? { [K in keyof T]: Json<T[K]> } : T;
/** A client-node model as it travels: times are strings, and unknown fields survive a write. */
export type Wire<T> = Json<Omit<T, 'metadata'>> & KubeObject;

export type Node = Wire<k8s.V1Node>;
export type Pod = Wire<k8s.V1Pod>;
export type Budget = Wire<k8s.V1PodDisruptionBudget>;
export type StatefulSet = Wire<k8s.V1StatefulSet>;
export type ReplicaSet = Wire<k8s.V1ReplicaSet>;
export type Deployment = Wire<k8s.V1Deployment>;
export type Volume = Wire<k8s.V1PersistentVolume>;
export type Claim = Wire<k8s.V1PersistentVolumeClaim>;
export type Attachment = Wire<k8s.V1VolumeAttachment>;
export type Job = Wire<k8s.V1Job>;
export type CronJob = Wire<k8s.V1CronJob>;
export type Secret = Wire<k8s.V1Secret>;

export interface Resource<T = KubeObject> {
  apiVersion: string;
  plural: string;
  /** Needed to create or replace a custom resource. */
  kind?: string;
  /** Converts each object that the API server returns. */
  convert?(stored: T): T;
}

export function resource<T = KubeObject>(apiVersion: string, plural: string, kind?: string): Resource<T> {
  return { apiVersion, plural, kind };
}

export const NODES = resource<Node>('v1', 'nodes');
export const PODS = resource<Pod>('v1', 'pods');
export const NAMESPACES = resource('v1', 'namespaces');
export const SERVICES = resource<Wire<k8s.V1Service>>('v1', 'services');
export const SECRETS = resource<Secret>('v1', 'secrets');
export const EVENTS = resource('v1', 'events');
export const CLAIMS = resource<Claim>('v1', 'persistentvolumeclaims');
export const VOLUMES = resource<Volume>('v1', 'persistentvolumes');
export const ATTACHMENTS = resource<Attachment>('storage.k8s.io/v1', 'volumeattachments');
export const STORAGE_CLASSES = resource('storage.k8s.io/v1', 'storageclasses');
export const JOBS = resource<Job>('batch/v1', 'jobs', 'Job');
export const CRON_JOBS = resource<CronJob>('batch/v1', 'cronjobs');
export const BUDGETS = resource<Budget>('policy/v1', 'poddisruptionbudgets');
export const DEPLOYMENTS = resource<Deployment>('apps/v1', 'deployments');
export const REPLICA_SETS = resource<ReplicaSet>('apps/v1', 'replicasets');
export const STATEFUL_SETS = resource<StatefulSet>('apps/v1', 'statefulsets');
export const DRAINS: Resource<Drain> = {
  ...resource(API_VERSION, 'drains', 'Drain'),
  convert: (stored) => withLatestRequest(convertDrain(stored)),
};
export const POLICIES = resource<DrainPolicy>(API_VERSION, 'drainpolicies', 'DrainPolicy');
export const PAUSES = resource<DrainPause>(API_VERSION, 'drainpauses', 'DrainPause');
export const AUDIT_RECORDS: Resource<AuditRecord> = {
  ...resource(API_VERSION, 'auditrecords', 'AuditRecord'),
  convert: convertRecord,
};
export const RESERVATION_SETS = resource<ReservationSet>(API_VERSION, 'reservationsets', 'ReservationSet');
export const ROLLS: Resource<Roll> = { ...resource(API_VERSION, 'rolls', 'Roll'), convert: convertRoll };
export const PLANS = resource<MaintenancePlan>(API_VERSION, 'maintenanceplans', 'MaintenancePlan');
export const LEAVING_SETS = resource<LeavingSet>(API_VERSION, 'leavingsets', 'LeavingSet');
