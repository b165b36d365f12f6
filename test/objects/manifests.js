const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
export const REPAIR_DEFINITION = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'repairs.test.example.com' },
  spec: {
    group: 'test.example.com',
    scope: 'Cluster',
    names: { kind: 'Repair', plural: 'repairs', shortNames: ['rp'] },
    versions: [{ name: 'v1', served: true, storage: true, schema }],
  },
};

export const repair = (spec) => ({
  apiVersion: 'test.example.com/v1',
  kind: 'Repair',
  metadata: { name: 'r' },
  spec: { node: '${node.1}', ...spec },
});

export const configMap = (name, data, namespace) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data,
});
