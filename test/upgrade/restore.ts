/** Puts a release's stored objects into a sandbox, as if that release had only just written them there. */
import { createHash } from 'node:crypto';
import forge from 'node-forge';
import { isReady, until, type Json, type Sandbox, type Scene } from '../sandbox/index.js';
import { v1beta2 } from '../sandbox/machines/index.js';
import { Pool } from '../sandbox/machines/pool.js';
import { setBootId } from './commands.js';
import { Members } from './members.js';
import { objectsIn, type Release } from './release.js';

const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z/g;
const UID_OR_URL = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|http:\/\/127\.0\.0\.1:\d+/g;

const DUE = ['deadline', 'waitUntil', 'notices', 'message'];
const REQUEST_LABEL = 'draingate.io/request';

/** The times of what has happened, as opposed to what is due. */
function pastTimesIn(objects: Json[]): number[] {
  const text = JSON.stringify(objects, (key, value) => (DUE.includes(key) ? undefined : value));
  return text.match(TIME)!.map(Date.parse);
}

function shiftTime(time: string, shift: number): string {
  const shifted = new Date(Date.parse(time) + shift).toISOString();
  return time.includes('.') ? shifted : shifted.replace('.000', '');
}

/** As version 0.2.0 labels an AuditRecord. The digest covers a UID, which a restore changes. */
export function requestLabelOf({ spec: { operation, object } }: Json): Record<string, string> {
  const request = JSON.stringify([operation, object.kind, object.namespace, object.name, object.uid]);
  return { [REQUEST_LABEL]: createHash('sha256').update(request).digest('hex').slice(0, 16) };
}

export class Restored {
  /** Both by namespace. */
  readonly scenes: Record<string, Scene> = {};
  readonly members: Record<string, Members> = {};
  /** The data of the TLS Secret, as it was written to the sandbox. */
  tls!: Record<string, string>;
  private readonly replacements = new Map<string, string>();
  /** Whole seconds, since some stored times have no fraction. */
  private shift = 0;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly release: Release,
  ) {}

  /** A stored value with this sandbox's UIDs, URLs and times. */
  translate(stored: Json): Json {
    const text = JSON.stringify(stored)
      .replace(UID_OR_URL, (old) => this.replacements.get(old) ?? old)
      .replace(TIME, (time) => shiftTime(time, this.shift));
    return JSON.parse(text);
  }

  /** The objects of a fixture file, as they were restored. */
  stored(file: string): Json[] {
    return this.translate(this.release.objects(file));
  }

  /** Installs the released manifest, and no replica. Some stored times lie ahead until `untilPresent` returns. */
  async load(): Promise<void> {
    const [drains, nodes, machines, pods] = ['drains', 'nodes', 'machines', 'pods'].map((file) =>
      this.release.objects(file),
    );
    // With no server, the webhooks would refuse some of the objects.
    const manifest = objectsIn(this.release.read('manifests/install.yaml'));
    const isWebhook = ({ kind }: Json) => kind === 'ValidatingWebhookConfiguration';
    await this.sandbox.api.applyAll(manifest.filter((object) => !isWebhook(object)));
    await this.serveOpenSearch();
    await Promise.all(this.release.objects('namespaces').map((namespace) => this.createNamespace(namespace)));
    await Promise.all(nodes.map((node) => this.createNode(node)));
    await Promise.all(pods.map((pod) => this.createPod(pod)));

    // The API server dates each pod itself, in whole seconds, so the drains move to just after that.
    this.shift = Math.ceil((Date.now() + 1000 - Math.min(...pastTimesIn(drains))) / 1000) * 1000;

    await this.createWorkloads(pods);
    for (const object of machines) await this.create(object);
    await Promise.all([...nodes, ...machines, ...pods].map((object) => this.translateAnnotations(object)));
    // Each file's objects refer only to those of earlier files.
    for (const file of ['policy', 'pauses', 'reservations', 'rolls', 'drains'])
      await Promise.all(this.release.objects(file).map((object) => this.create(object)));
    await Promise.all(this.stored('records').map((record) => this.createRecord(record)));
    const [secret] = this.release.objects('tls-secret');
    this.tls = (await this.create({ ...secret, data: shiftCertificates(secret.data, this.shift) })).data;
    await this.sandbox.api.applyAll(manifest.filter(isWebhook));
  }

  async untilPresent(): Promise<void> {
    const latest = Math.max(...pastTimesIn(['drains', 'records', 'reservations'].flatMap((file) => this.stored(file))));
    await until('the latest stored time to pass', () => Date.now() > latest);
  }

  /** Starts the controllers of a restored MachineSet. */
  async startPool(namespace: string): Promise<Pool> {
    const { api } = this.sandbox;
    const pool = new Pool(api, namespace, api, this.scenes[namespace], { provider: v1beta2 });
    pool.owner = await api.get(pool.path('MachineSet', pool.name));
    await pool.controllers.start();
    return pool;
  }

  close(): void {
    for (const { server } of Object.values(this.members)) server.close();
  }

  private async serveOpenSearch(): Promise<void> {
    for (const { namespace, url, shards, settings } of this.release.json('opensearch')) {
      const members = (this.members[namespace] = await Members.serve(this.sandbox, namespace));
      Object.assign(members.cluster, { shards, settings });
      this.replacements.set(url, members.server.url);
    }
  }

  private async createNamespace({ metadata: { name, labels } }: Json): Promise<void> {
    this.scenes[name] = await this.sandbox.scene(name, labels);
  }

  private async createNode({ metadata: { name, uid, labels, annotations }, spec, status }: Json): Promise<void> {
    const { kubelets } = this.sandbox;
    // The node controller adds the taints again.
    const node = await kubelets.add(name, { labels, annotations, spec: { ...spec, taints: undefined } });
    this.replacements.set(uid, node.metadata.uid);
    if (status.nodeInfo) await setBootId(this.sandbox, name, status.nodeInfo.bootID);
    if (!isReady({ status })) await kubelets.markNotReady(name, new Date(Date.now() - 600_000));
  }

  private async createRecord(record: Json): Promise<void> {
    const { name, labels } = record.metadata;
    await this.sandbox.api.create({ ...record, metadata: { name, labels: { ...labels, ...requestLabelOf(record) } } });
  }

  private async createPod(stored: Json): Promise<void> {
    const pod = await this.create(orphaned(stored));
    if (!pod.spec.nodeName) return;
    await until(`pod ${pod.metadata.name} to start`, async () => isReady(await this.sandbox.api.get(pod)));
  }

  /** Each controller comes after what it owns, and adopts that. The other way round it would make pods of its own. */
  private async createWorkloads(pods: Json[]): Promise<void> {
    const { api } = this.sandbox;
    const workloads = this.release.objects('workloads');
    for (const kind of new Set(workloads.map(({ kind }) => kind))) {
      await Promise.all(workloads.filter((one) => one.kind === kind).map((one) => this.create(orphaned(one))));
      for (const owned of [...pods, ...workloads].filter(
        ({ metadata }) => metadata.ownerReferences?.[0].kind === kind,
      )) {
        await until(
          `${owned.metadata.name} to be adopted`,
          async () => (await api.get(owned)).metadata.ownerReferences,
        );
      }
    }
    for (const budget of workloads.filter(({ kind }) => kind === 'PodDisruptionBudget')) {
      await until('the status of a budget', async () => (await api.get(budget)).status.expectedPods);
    }
  }

  private async create(stored: Json): Promise<Json> {
    const { api } = this.sandbox;
    const { namespace, uid, ownerReferences = [] } = stored.metadata;
    for (const owner of ownerReferences) {
      const live = await api.get({ ...owner, metadata: { namespace, name: owner.name } });
      this.replacements.set(owner.uid, live.metadata.uid);
    }
    const { status, ...object } = this.translate({ ...stored, metadata: { ...stored.metadata, uid: undefined } });
    const created = await api.create(object);
    this.replacements.set(uid, created.metadata.uid);
    return status ? api.patch(`${await api.pathOf(created)}/status`, { status }) : created;
  }

  /** A proof holds the UID of the object that carries it, which is known only once that exists. */
  private async translateAnnotations(stored: Json): Promise<void> {
    const ours = Object.entries(stored.metadata.annotations ?? {}).filter(([key]) => key.startsWith('draingate.io/'));
    if (ours.length === 0) return;
    await this.sandbox.api.patch(stored, { metadata: { annotations: this.translate(Object.fromEntries(ours)) } });
  }
}

const orphaned = (object: Json) => ({ ...object, metadata: { ...object.metadata, ownerReferences: undefined } });

/** The same keys and certificates, with their validity moved and signed again by the stored CA key. */
export function shiftCertificates(data: Record<string, string>, shift: number): Record<string, string> {
  const signer = forge.pki.privateKeyFromPem(atob(data['ca.key']));
  const shifted = (encoded: string) => {
    const certificate = forge.pki.certificateFromPem(atob(encoded));
    const { validity } = certificate;
    validity.notBefore = new Date(validity.notBefore.getTime() + shift);
    validity.notAfter = new Date(validity.notAfter.getTime() + shift);
    certificate.sign(signer, forge.md.sha256.create());
    return btoa(forge.pki.certificateToPem(certificate).replaceAll('\r', ''));
  };
  return { ...data, 'ca.crt': shifted(data['ca.crt']), 'tls.crt': shifted(data['tls.crt']) };
}
