import { until, type Json, type Sandbox } from '../sandbox/index.js';
import { guardedLabels, Operator } from '../sandbox/opensearch-operator.js';
import { serve, type Served } from '../sandbox/opensearch-server.js';
import { StandInCluster } from '../sandbox/opensearch-stand-in.js';

/** The guarded StatefulSet `data` of one namespace, and the OpenSearch stand-in of its three members. */
export class Members {
  readonly cluster: StandInCluster;
  readonly operator: Operator;
  server!: Served;

  private constructor(
    private readonly sandbox: Sandbox,
    readonly namespace: string,
  ) {
    this.cluster = new StandInCluster(['data-0', 'data-1', 'data-2'], namespace);
    this.cluster.addIndex('logs', ['data-0', 'data-1', 'data-2']);
    this.operator = new Operator(sandbox, namespace);
  }

  static async serve(sandbox: Sandbox, namespace: string): Promise<Members> {
    const members = new Members(sandbox, namespace);
    members.server = await serve(members.cluster);
    return members;
  }

  /** The entry of the policy's `statefulSets`. */
  get guard(): Json {
    return { namespace: this.namespace, opensearch: { url: this.server.url } };
  }

  async createSet(): Promise<void> {
    const scene = await this.sandbox.scene(this.namespace, guardedLabels);
    await scene.node();
    // A restored set may hash its template differently, and must not restart its members for that.
    const workloadSpec = { updateStrategy: { type: 'OnDelete' } };
    await scene.statefulSet('data', { replicas: 3, workloadSpec });
  }

  /** Lets the shards leave the member, which they do only while it is excluded. */
  async moveShardsOff(member: string): Promise<void> {
    await until(`the shards to leave ${member}`, () => {
      this.cluster.step();
      return this.cluster.shardsOn(member).length === 0;
    });
  }
}
