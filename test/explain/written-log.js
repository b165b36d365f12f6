import { parseTaint } from '#lib/model/kubernetes/taint.js';
import { parseToleration } from '#lib/model/kubernetes/toleration.js';

export const CONTROLLER = 'system:serviceaccount:kube-system:node-controller';
export const SECRET = 'hunter2-of-the-shop';

const START = Date.parse('2026-03-01T10:00:00Z');
const stamp = (seconds) => new Date(START + Math.round(seconds * 1000)).toISOString().replace('Z', '000Z');
export const toTheSecond = (seconds) => `${stamp(seconds).slice(0, 19)}Z`;

/** An audit log with bodies, as an API server writes it, for times that no test could wait for. They are in seconds. */
export class WrittenLog {
  entries = [];
  #nodes = new Map();
  #pods = new Map();
  #version = 100;

  /** The node `worker` is a day old, and its kubelet reports at 0. */
  constructor() {
    this.oldNode('worker');
    this.heartbeat(0);
    this.lease(0);
  }

  request(at, user, verb, path, { body, code = 200, query = '' } = {}) {
    const [, namespace, resource, name, subresource] = /^(?:namespaces\/([^/]+)\/)?([^/]+)\/?([^/]*)\/?(.*)/.exec(path);
    if (body) body.metadata.resourceVersion = `${(this.#version += 1)}`;
    const isCreate = verb === 'create' && !subresource;
    this.entries.push({
      kind: 'Event',
      apiVersion: 'audit.k8s.io/v1',
      level: body ? 'RequestResponse' : 'Metadata',
      auditID: `${this.entries.length}-id`,
      stage: 'ResponseComplete',
      requestURI: `/api/v1/${isCreate ? path.replace(/\/[^/]*$/, '') : path}${query}`,
      verb,
      user: { username: user },
      userAgent: /controller/.test(user)
        ? 'kube-controller-manager/v1.32.3 (linux/amd64) kubernetes/32cc146'
        : 'kubectl',
      objectRef: {
        resource,
        namespace,
        name: name || undefined,
        subresource: subresource || undefined,
        apiVersion: 'v1',
      },
      responseStatus: { code },
      responseObject: structuredClone(body),
      requestReceivedTimestamp: stamp(at),
      stageTimestamp: stamp(at + 0.005),
    });
    return this;
  }

  /** Something that shows that the log goes on, and that the controller manager uses this server. */
  lease(at) {
    return this.request(at, 'system:kube-controller-manager', 'watch', 'nodes', {
      query: '?resourceVersion=7&watch=true',
    });
  }

  oldNode(name) {
    const metadata = { name, uid: name, creationTimestamp: toTheSecond(-86_400) };
    const status = { conditions: [{ type: 'Ready', status: 'True' }] };
    this.#nodes.set(name, { kind: 'Node', apiVersion: 'v1', metadata, spec: {}, status });
    return this;
  }

  heartbeat(at, node = 'worker') {
    return this.request(at, `system:node:${node}`, 'patch', `nodes/${node}/status`, { body: this.#nodes.get(node) });
  }

  /** The node then has just these taints. */
  taint(at, taints, { node = 'worker', dated = false } = {}) {
    const body = this.#nodes.get(node);
    body.spec.taints = [taints]
      .flat()
      .map((text) => ({ ...parseTaint(text), ...(dated && { timeAdded: toTheSecond(at) }) }));
    return this.request(at, 'alice', 'patch', `nodes/${node}`, { body, query: '?fieldManager=kubectl-taint' });
  }

  create(at, name, tolerates = [], { node = 'worker', grace = 30, namespace = 'shop' } = {}) {
    const conditions = [{ type: 'PodScheduled', status: 'True', lastTransitionTime: toTheSecond(at) }];
    const body = {
      kind: 'Pod',
      apiVersion: 'v1',
      metadata: {
        name,
        namespace,
        uid: `${this.entries.length}`.padEnd(8, 'u'),
        creationTimestamp: toTheSecond(at),
        annotations: { 'kubectl.kubernetes.io/last-applied-configuration': SECRET },
      },
      spec: {
        nodeName: node,
        terminationGracePeriodSeconds: grace,
        tolerations: [tolerates].flat().map(parseToleration),
        containers: [{ name: 'main', args: [SECRET], env: [{ name: 'PASSWORD', value: SECRET }] }],
      },
      status: { phase: 'Running', conditions },
    };
    this.#pods.set(`${namespace}/${name}`, body);
    this.request(at, 'alice', 'create', `namespaces/${namespace}/pods/${name}`, { body, code: 201 });
    return this.request(at + 0.1, `system:node:${node}`, 'patch', `namespaces/${namespace}/pods/${name}/status`, {
      body,
    });
  }

  /** The three requests of the taint controller. With a `code`, its DELETE is refused. */
  evict(
    at,
    name,
    { code, deleteAfter = 0.004, namespace = 'shop', user = CONTROLLER, reason = 'DeletionByTaintManager' } = {},
  ) {
    const [path, body] = [`namespaces/${namespace}/pods/${name}`, this.#pods.get(`${namespace}/${name}`)];
    this.request(at, user, 'get', path);
    body.status.conditions[1] = { type: 'DisruptionTarget', status: 'True', reason };
    this.request(at + 0.002, user, 'patch', `${path}/status`, { body });
    if (code) return this.request(at + deleteAfter, user, 'delete', path, { code });
    return this.delete(at + deleteAfter, name, user, { namespace });
  }

  delete(at, name, user, { grace, namespace = 'shop' } = {}) {
    const body = this.#pods.get(`${namespace}/${name}`);
    const seconds = grace ?? body.spec.terminationGracePeriodSeconds;
    body.deletedAt ??= at;
    Object.assign(body.metadata, {
      deletionTimestamp: toTheSecond(body.deletedAt + seconds),
      deletionGracePeriodSeconds: seconds,
    });
    if (seconds === 0) this.#pods.delete(`${namespace}/${name}`);
    return this.request(at, user, 'delete', `namespaces/${namespace}/pods/${name}`, { body });
  }

  /** The kubelet's last DELETE. */
  finish(at, name) {
    return this.delete(at, name, 'system:node:worker', { grace: 0 });
  }

  cancel(at, pod) {
    return this.event(at, pod, 'Cancelling deletion of');
  }

  event(at, pod, words) {
    const name = `${pod}.${(BigInt(Math.round(START + at * 1000)) * 1_000_000n).toString(16)}`;
    const body = {
      kind: 'Event',
      apiVersion: 'v1',
      metadata: { name, namespace: 'shop', uid: name },
      involvedObject: { kind: 'Pod', namespace: 'shop', name: pod },
      reason: 'TaintManagerEviction',
      message: `${words} Pod shop/${pod}`,
      firstTimestamp: toTheSecond(at),
      lastTimestamp: toTheSecond(at),
      count: 1,
    };
    return this.request(at, CONTROLLER, 'create', `namespaces/shop/events/${name}`, { body, code: 201 });
  }

  /** As `kubectl get nodes,pods -o json` prints it at that time. */
  dump(at) {
    for (const node of this.#nodes.values()) node.status.conditions[0].lastHeartbeatTime = toTheSecond(at);
    return [
      structuredClone({ kind: 'List', apiVersion: 'v1', items: [...this.#nodes.values(), ...this.#pods.values()] }),
    ];
  }
}

/** The log, less each entry that one of the tests picks. */
export function without({ entries }, ...tests) {
  return { entries: entries.filter((entry) => !tests.some((isLeftOut) => isLeftOut(entry))) };
}

export const TAINT = 'key1=value1:NoExecute';

/** The steps of the first report in docs/bug-report.md, up to the second taint. The pod is due at 195 s. */
export function retainted() {
  return new WrittenLog()
    .create(5, 'web', `${TAINT} for 120s`)
    .taint(10, TAINT)
    .taint(70, [])
    .cancel(70.01, 'web')
    .taint(75, TAINT);
}

export const RETAINT_STEPS = `steps:
  - run: web
    tolerates: ${TAINT} for 120s
    gracePeriodSeconds: 30
  - taint: ${TAINT}
  - wait: 60s
  - taint: key1:NoExecute-
  - wait: 5s
  - taint: ${TAINT}
`;

/** Kubernetes before 1.33 loses the eviction of the second pod, which is due at 22 s. */
export function lostEviction() {
  return new WrittenLog()
    .create(5, 'web', `${TAINT} for 5s`, { grace: 0 })
    .taint(10, TAINT)
    .evict(15.01, 'web')
    .cancel(15.03, 'web')
    .create(17, 'web', `${TAINT} for 5s`, { grace: 0 })
    .lease(60);
}
