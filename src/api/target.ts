import { z } from 'zod';
import { namespaceName, objectName, rules } from './fields.js';

export const clusterRef = z.object({
  namespace: namespaceName.describe('The namespace of the Cluster and of its kubeconfig Secret.'),
  name: objectName.describe('The name of the Cluster; its Secret is <name>-kubeconfig.'),
});
export type ClusterRef = z.infer<typeof clusterRef>;

export const target = z
  .object({
    kind: z.enum(['Node', 'Pod']).describe('Node, or Pod for a member of a guarded StatefulSet.'),
    name: objectName.describe('The name of the Node or pod.'),
    namespace: namespaceName.optional().describe("The member's namespace."),
    cluster: clusterRef.optional().describe('The Cluster API cluster of a Node that is not in this cluster.'),
  })
  .meta(
    rules(
      ['self == oldSelf', 'target is immutable'],
      ["(self.kind == 'Pod') == has(self.__namespace__)", 'a Pod needs a namespace, and a Node has none'],
      ["self.kind == 'Node' || !has(self.cluster)", 'only a Node can be in another cluster'],
    ),
  );
export type Target = z.infer<typeof target>;
