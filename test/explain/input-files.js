// Evidence as clusters and their tools write it.
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { readEvidence } from '#lib/commands/explain/input/read-evidence.js';
import { folderWith } from '../support/cli.js';

export const START = Date.parse('2026-03-01T12:00:00Z');
export const SECRET = 'hunter2-do-not-keep';
export const NODE_CONTROLLER = 'system:serviceaccount:kube-system:node-controller';
export const TAINT = { key: 'key1', value: 'value1', effect: 'NoExecute' };

const micros = (ms) => new Date(START + ms).toISOString().replace('Z', '250Z');
export const toTheSecond = (ms) => new Date(START + ms).toISOString().replace(/\.\d+/, '');

const condition = (type) => ({ type, status: 'True', lastProbeTime: null, lastTransitionTime: toTheSecond(0) });

export function podNamed(name, { namespace = 'shop', nodeName = 'worker-1', metadata, status } = {}) {
  const container = {
    args: [`--token=${SECRET}`],
    env: [{ name: 'PASSWORD', value: SECRET }],
    image: 'example.invalid/web:1',
    lifecycle: { preStop: { exec: { command: ['logout', SECRET] } } },
    name: 'main',
    resources: { requests: { cpu: '100m' } },
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      annotations: { 'kubectl.kubernetes.io/last-applied-configuration': `${JSON.stringify(container)}\n` },
      creationTimestamp: toTheSecond(0),
      labels: { app: 'web', env: 'prod' },
      name,
      namespace,
      resourceVersion: '7',
      uid: `uid-of-${name}`,
      ...metadata,
    },
    spec: {
      containers: [container],
      nodeName,
      terminationGracePeriodSeconds: 30,
      tolerations: [{ ...TAINT, operator: 'Equal', tolerationSeconds: 5 }],
    },
    status: { conditions: ['Ready', 'PodScheduled'].map(condition), phase: 'Running', ...status },
  };
}

export function nodeNamed(name, taints = [], resourceVersion = '8') {
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: {
      creationTimestamp: toTheSecond(0),
      labels: { zone: 'a' },
      name,
      resourceVersion,
      uid: `uid-of-${name}`,
    },
    spec: { taints },
    status: { conditions: [condition('Ready')], nodeInfo: { kubeletVersion: 'v1.31.9+k3s1' } },
  };
}

export function eventAbout(pod, ms, { namespace = 'shop', ...fields } = {}) {
  return {
    apiVersion: 'v1',
    count: 1,
    firstTimestamp: toTheSecond(ms),
    involvedObject: { kind: 'Pod', name: pod, namespace },
    kind: 'Event',
    lastTimestamp: toTheSecond(ms),
    message: `Cancelling deletion of Pod ${namespace}/${pod}`,
    metadata: { name: `${pod}.${(BigInt(START + ms) * 1_000_000n).toString(16)}`, namespace },
    reason: 'TaintManagerEviction',
    ...fields,
  };
}

/** An audit entry with its keys in the API server's order. It is answered 10 ms after `ms`. */
export function entryAt(ms, verb, requestURI, { user = 'alice', code = 200, request, response, ...fields } = {}) {
  const isController = /^system:.*controller/.test(user);
  return {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: response ? 'RequestResponse' : 'Metadata',
    auditID: `0b7c1a52-6e1d-4f0a-9c3b-${String(ms).padStart(12, '0')}`,
    stage: 'ResponseComplete',
    requestURI,
    verb,
    user: { username: user, groups: ['system:authenticated'], extra: { 'credential-id': [SECRET] } },
    sourceIPs: ['10.0.0.7'],
    userAgent: `${isController ? 'kube-controller-manager/v1.32.3-eks-a737599' : 'kubectl/v1.35.0'} (linux/amd64)`,
    responseStatus: { metadata: {}, code },
    requestObject: request,
    responseObject: response,
    requestReceivedTimestamp: micros(ms),
    stageTimestamp: micros(ms + 10),
    annotations: { 'authorization.k8s.io/decision': 'allow' },
    ...fields,
  };
}

export const POD_PATH = '/api/v1/namespaces/shop/pods/web-0';
const DELETED = { deletionTimestamp: toTheSecond(36_000), deletionGracePeriodSeconds: 30, resourceVersion: '9' };

/** An eviction at the second try, among three entries that do not matter. */
export const INCIDENT = [
  entryAt(0, 'create', '/api/v1/namespaces/shop/pods', { code: 201, response: podNamed('web-0') }),
  entryAt(500, 'get', POD_PATH),
  entryAt(1000, 'patch', '/api/v1/nodes/worker-1?fieldManager=kubectl-taint', {
    response: nodeNamed('worker-1', [TAINT]),
  }),
  entryAt(2000, 'update', '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/worker-1'),
  entryAt(6000, 'get', POD_PATH, { user: NODE_CONTROLLER }),
  entryAt(6050, 'delete', POD_PATH, { user: NODE_CONTROLLER, code: 429, response: { kind: 'Status' } }),
  entryAt(6100, 'delete', POD_PATH, { user: NODE_CONTROLLER, response: podNamed('web-0', { metadata: DELETED }) }),
  entryAt(30_000, 'get', '/healthz'),
];

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

export const listOf = (items, kind = 'List') => ({ apiVersion: 'v1', items, kind, metadata: { resourceVersion: '' } });

export function tarOf(files) {
  const tar = pack();
  for (const [name, content] of Object.entries(files)) tar.entry({ name }, content);
  tar.finalize();
  return buffer(tar);
}

export async function read(files) {
  const folder = folderWith(files);
  const found = await readEvidence([folder]);
  return { ...found, ...found.clusters[0], folder };
}

/** All that was kept, without the files that it came from. */
export function recordsOf({ requests, nodes, pods, events, problems }) {
  const text = JSON.stringify({ requests, nodes, pods, events, problems }, (key, value) =>
    key === 'source' ? undefined : value,
  );
  return JSON.parse(text);
}
