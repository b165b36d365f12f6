import { expect } from 'chai';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { dump } from 'js-yaml';
import { sourceLines, unusedLines } from '#lib/commands/explain/input/source-lines.js';
import {
  entryAt,
  eventAbout,
  INCIDENT,
  jsonLines,
  listOf,
  NODE_CONTROLLER,
  nodeNamed,
  POD_PATH,
  podNamed,
  read,
  recordsOf,
  SECRET,
  START,
  TAINT,
  tarOf,
  toTheSecond,
} from './input-files.js';

const pretty = (value) => `${JSON.stringify(value, null, 4)}\n`;
const yaml = (value) => dump(value, { noArrayIndent: true, noRefs: true });
const LOG = jsonLines(INCIDENT);
const requestsIn = async (...entries) => (await read({ log: jsonLines(entries) })).requests;

describe('reading audit logs', () => {
  it('keeps the writes of nodes and pods, with who made them and when', async () => {
    const { requests, events, sources, versions, problems } = await read({ log: LOG });
    expect(requests.map(({ verb, resource, name, status }) => `${verb} ${resource}/${name} ${status}`)).to.eql([
      'create pods/web-0 201',
      'patch nodes/worker-1 200',
      'get pods/web-0 200',
      'delete pods/web-0 429',
      'delete pods/web-0 200',
    ]);
    const [created, tainted, , refused, deleted] = requests;
    expect(created.pod.state.tolerations[0].tolerationSeconds).to.equal(5);
    expect(tainted).to.include({ user: 'alice', at: START + 1000.25, answeredAt: START + 1010.25 });
    expect(tainted.fieldManager).to.equal('kubectl-taint');
    expect(tainted.node.state.taints).to.eql([TAINT]);
    expect(refused.pod).to.equal(undefined);
    expect(deleted.pod).to.include({ deletedAt: START + 6000, resourceVersion: 9 });
    expect(events).to.eql([]);
    expect(sources[0]).to.deep.include({ entries: 8, writes: 3, writesWithBodies: 3, losses: [] });
    expect(sources[0].covers).to.eql({ from: START + 10.25, to: START + 30_010.25 });
    expect(sources[0].silences).to.eql([{ from: START + 6110.25, to: START + 30_010.25 }]);
    expect(versions[0]).to.include({ kubernetes: '1.32.3', of: 'controller-manager' });
    expect(problems).to.eql([]);
  });

  const sorted = (value) =>
    JSON.stringify(value, (_, one) =>
      one?.constructor === Object ? Object.fromEntries(Object.entries(one).sort()) : one,
    );
  const inCloudWatch = (entry) => ({
    logStreamName: 'kube-apiserver-audit-a1',
    timestamp: START,
    message: JSON.stringify(entry),
  });
  const inAzure = (entry) => ({ category: 'kube-audit', properties: { log: JSON.stringify(entry), pod: 'api-0' } });
  const eventList = (items) => ({ kind: 'EventList', apiVersion: 'audit.k8s.io/v1', metadata: {}, items });
  const FORMS = {
    'behind the names of nodes': [LOG.replace(/^\{/gm, 'master-0 {'), 'openshift', 'master-0'],
    "as a webhook's lists": [jsonLines([eventList(INCIDENT.slice(0, 3)), eventList(INCIDENT.slice(3))])],
    'as jq prints it': [INCIDENT.map(pretty).join('')],
    'as one array': [JSON.stringify(INCIDENT)],
    'with sorted keys': [INCIDENT.map(sorted).join('\n')],
    'with spaces': [INCIDENT.map((entry) => JSON.stringify(entry, null, 1).replace(/\n */g, ' ')).join('\n')],
    'from EKS': [
      pretty({ events: INCIDENT.map(inCloudWatch), searchedLogStreams: [] }),
      'eks',
      'kube-apiserver-audit-a1',
    ],
    'from aws logs tail': [
      LOG.replace(/^\{/gm, `${toTheSecond(0)} kube-apiserver-audit-a1 {`),
      'eks',
      'kube-apiserver-audit-a1',
    ],
    "from AKS's storage account": [jsonLines(INCIDENT.map(inAzure)), 'aks', 'api-0'],
    "from AKS's event hub": [JSON.stringify({ records: INCIDENT.map(inAzure) }), 'aks', 'api-0'],
    'as PowerShell saves it': [Buffer.from(`\uFEFF${LOG.replaceAll('\n', '\r\n')}`, 'utf16le')],
    'with a byte-order mark': [`\uFEFF${LOG}`],
    'as a terminal saves it': [
      `$ jq -Cc . audit.log\r\n${LOG.replaceAll('"verb"', '\x1b[34;1m"verb"\x1b[0m')}$ exit\r\n`,
    ],
  };
  for (const [form, [text, envelope = 'file', server]] of Object.entries(FORMS)) {
    it(`reads a log ${form} as the plain file`, async () => {
      const [plain, evidence] = [await read({ log: LOG }), await read({ log: text })];
      expect(recordsOf(evidence)).to.eql(recordsOf(plain));
      expect(evidence.sources).to.eql([{ ...plain.sources[0], file: evidence.sources[0].file, envelope, server }]);
    });
  }

  it("reads GKE's entries, as JSON or YAML and with the newest first", async () => {
    const entry = (ms, method, resourceName, code, response) => ({
      insertId: `id-${ms}`,
      protoPayload: {
        authenticationInfo: { principalEmail: NODE_CONTROLLER },
        methodName: `io.k8s.core.v1.${method}`,
        resourceName,
        response,
        status: code ? { code } : {},
      },
      timestamp: toTheSecond(ms),
    });
    const entries = [
      entry(3000, 'pods.eviction.create', 'core/v1/namespaces/shop/pods/web-0/eviction', 8),
      entry(2000, 'pods.delete', 'core/v1/namespaces/shop/pods/web-0', 0, podNamed('web-0')),
      entry(1000, 'nodes.patch', 'core/v1/nodes/worker-1', 0, nodeNamed('worker-1', [TAINT])),
    ];
    for (const text of [pretty(entries), entries.map((one) => `---\n${yaml(one)}`).join('')]) {
      const { requests, sources } = await read({ log: text });
      const [tainted, deleted, refused] = requests;
      expect(tainted.node.state.taints).to.eql([TAINT]);
      expect(deleted).to.include({ verb: 'delete', namespace: 'shop', user: NODE_CONTROLLER, at: START + 2000 });
      expect(refused).to.include({ verb: 'create', subresource: 'eviction', name: 'web-0', status: 429 });
      expect(sources).to.have.length(1);
      expect(sources[0]).to.deep.include({ envelope: 'gke', covers: { from: START + 1000, to: START + 3000 } });
    }
  });

  it('makes one request of its stages and its copies, and two of an ID that a client sent twice', async () => {
    const done = entryAt(0, 'delete', POD_PATH);
    const received = { ...done, stage: 'RequestReceived', responseStatus: undefined };
    const statusesOf = async (...entries) => (await requestsIn(...entries)).map(({ status }) => status);
    expect(await statusesOf(received, done, done, received)).to.eql([200]);
    expect(await statusesOf(received)).to.eql([undefined]);
    expect(await statusesOf(done, entryAt(5, 'delete', POD_PATH, { auditID: done.auditID, code: 404 }))).to.eql([
      200, 404,
    ]);
  });

  it('leaves out what changed no node and no pod', async () => {
    expect(
      await requestsIn(
        entryAt(0, 'delete', `${POD_PATH}?dryRun=All`),
        entryAt(1, 'delete', POD_PATH, { request: { dryRun: ['All'] } }),
        entryAt(2, 'create', `${POD_PATH}/eviction`, { request: { deleteOptions: { dryRun: ['All'] } } }),
        entryAt(3, 'create', `${POD_PATH}/exec?command=${SECRET}`),
        entryAt(4, 'update', '/apis/config.openshift.io/v1/nodes/cluster'),
        entryAt(5, 'list', '/api/v1/pods'),
      ),
    ).to.eql([]);
  });

  it('keeps what shows who acted, on which pod, and that the controller started', async () => {
    const user = 'system:kube-controller-manager';
    const lease = (ms, holderIdentity) =>
      entryAt(ms, 'update', '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-controller-manager', {
        user,
        response: { kind: 'Lease', spec: { holderIdentity } },
      });
    const [deleted, bound, swept, listed, ...leases] = await requestsIn(
      entryAt(0, 'delete', POD_PATH, {
        impersonatedUser: { username: 'bob' },
        request: { gracePeriodSeconds: 0, preconditions: { uid: 'u1' } },
      }),
      entryAt(1, 'create', `${POD_PATH}/binding`, {
        request: { metadata: { uid: 'u2' }, target: { name: 'worker-2' } },
      }),
      entryAt(2, 'deletecollection', '/api/v1/namespaces/shop/pods?labelSelector=a', {
        response: listOf([podNamed('web-1')], 'PodList'),
      }),
      entryAt(3, 'watch', '/api/v1/pods?sendInitialEvents=true&watch=true', { user }),
      ...[lease(10, 'a'), lease(20, 'a'), lease(30, 'b'), lease(2030, 'b')],
    );
    expect(deleted).to.include({ user: 'bob', impersonator: 'alice', uid: 'u1', gracePeriodSeconds: 0 });
    expect(bound).to.include({ boundTo: 'worker-2', uid: 'u2' });
    expect([swept.selective, swept.pods[0].state.pod]).to.eql([true, 'web-1']);
    expect(listed).to.include({ verb: 'list', resourceVersion: '' });
    expect(leases.map(({ holder }) => holder)).to.eql(['a', 'b', 'b']);
  });

  it('knows each time of an Event that was repeated', async () => {
    const sent = (ms, verb, count) =>
      entryAt(ms, verb, '/api/v1/namespaces/shop/events', {
        response: eventAbout('web-0', 1234, { count, lastTimestamp: toTheSecond(ms) }),
      });
    const { events } = await read({
      log: jsonLines([sent(1240, 'create', 1), sent(5500, 'patch', 2), sent(9700, 'patch', 3)]),
    });
    expect(events.map(({ times }) => times.map((at) => at - START))).to.eql([[1234, 5500.25, 9700.25]]);
  });

  it("tells the servers of one file apart, and passes over the logs of OpenShift's other servers", async () => {
    const { sources, otherFiles } = await read({
      both: INCIDENT.map((entry, index) => `master-${index % 2} ${JSON.stringify(entry)}\n`).join(''),
      oauth: jsonLines([entryAt(0, 'get', '/apis/user.openshift.io/v1/users/~')]),
    });
    expect(sources.map(({ server, entries }) => `${server} ${entries}`)).to.eql(['master-0 4', 'master-1 4']);
    expect(otherFiles).to.equal(1);
  });
});

describe('reading dumps', () => {
  const nodes = [nodeNamed('worker-1', [{ ...TAINT, timeAdded: toTheSecond(2000) }])];
  const pods = [podNamed('web-0'), podNamed('web-1')];
  const events = [eventAbout('web-0', 3456), eventAbout('web-1', 4000, { reason: 'Pulled' })];
  const all = [...nodes, ...pods, ...events];
  const bare = (items) => items.map((item) => ({ ...item, kind: undefined, apiVersion: undefined }));
  const served = (kind, items) => ({ kind, apiVersion: 'v1', metadata: {}, items: bare(items) });
  const lists = [served('NodeList', nodes), served('EventList', events), served('PodList', pods)];
  const ownLog = `==== START logs for container main of pod shop/web-0 ====\n{"cut": "\n==== END logs for container main of pod shop/web-0 ====\n`;

  it('keeps nodes, pods and Events with their times', async () => {
    const evidence = await read({ all: pretty(listOf(all)) });
    expect(evidence.nodes[0].taintTimes).to.eql([{ taint: TAINT, addedAt: START + 2000 }]);
    expect(evidence.pods.map(({ state, scheduledAt }) => [state.pod, state.node, scheduledAt])).to.eql([
      ['web-0', 'worker-1', START],
      ['web-1', 'worker-1', START],
    ]);
    expect(evidence.events).to.have.length(1);
    expect(evidence.events[0]).to.include({ object: 'Pod/web-0', namespace: 'shop', firstAt: START + 3456 });
    expect(evidence.sources[0]).to.deep.include({ events: 2, covers: { from: START + 4000, to: START + 4000 } });
    expect(evidence.versions[0]).to.include({ kubernetes: '1.31.9', of: 'kubelet' });
  });

  const LAYOUTS = {
    'kubectl get -o yaml': { all: yaml(listOf(all)) },
    'YAML with indented lists and CRLF': { all: dump(listOf(all), { noRefs: true }).replaceAll('\n', '\r\n') },
    'YAML files joined with cat': { all: all.map(yaml).join('') },
    'a must-gather': {
      'cluster-scoped-resources/core/nodes/worker-1.yaml': `---\n${yaml(nodes[0])}`,
      'cluster-scoped-resources/config.openshift.io/nodes.yaml': yaml({
        ...nodes[0],
        apiVersion: 'config.openshift.io/v1',
      }),
      'namespaces/shop/core/pods.yaml': `---\n${yaml(listOf(pods, 'PodList'))}`,
      'namespaces/shop/core/events.yaml': `---\n${yaml(listOf(events, 'EventList'))}`,
      'namespaces/shop/apps/deployments.yaml': yaml(listOf([{ kind: 'Deployment', spec: { template: pods[0] } }])),
      'namespaces/shop/pods/web-0/main/main/logs/current.log':
        'Error: {"cut": "\n{ not JSON\n12:00:01 {"spec":{"containers":[]}}\n',
    },
    "a support bundle's or cluster-info's folder": Object.fromEntries(lists.map((list) => [list.kind, pretty(list)])),
    'one stream of cluster-info dump': { all: lists.map((list) => pretty(list) + ownLog).join('') },
    'the same in YAML': { all: lists.map(({ kind, items }) => `---\n${yaml(listOf(items, kind))}${ownLog}`).join('') },
    'kubectl get --raw': { all: jsonLines(lists) },
  };
  for (const [layout, files] of Object.entries(LAYOUTS)) {
    it(`reads ${layout} as one JSON list`, async () => {
      expect(recordsOf(await read(files))).to.eql(recordsOf(await read({ all: pretty(listOf(all)) })));
    });
  }

  it('says what it found, and when a must-gather was collected', async () => {
    const evidence = await read({
      'bundle.tgz': gzipSync(
        await tarOf({
          './gather/audit.log.gz': gzipSync(LOG),
          './gather/dump/pods.yaml': yaml(listOf(pods)),
          './gather/dump/more.tar': await tarOf({ nodes: pretty(listOf(nodes)), 'web-0.yaml': yaml(pods[0]) }),
          './gather/timestamp': '2026-03-01 14:05:00.1 +0200 CEST m=+1.6\n2026-03-01 14:07:00 +0200 CEST m=+121\n',
        }),
      ),
    });
    expect(
      [...sourceLines(evidence), ...unusedLines(evidence)].map((line) =>
        line.replace(join(evidence.folder, 'bundle.tgz'), '…'),
      ),
    ).to.eql([
      'audit log    …/gather/audit.log.gz',
      '             2026-03-01 12:00:00 to 12:00:30 UTC; 8 entries; 3 writes of nodes and pods, with bodies',
      '             no entry from 2026-03-01 12:00:06 to 12:00:30 UTC',
      'dump         3 files in …/gather/dump',
      '             taken from 2026-03-01 12:05:00 to 12:07:00 UTC; 1 node, 2 pods, 0 Events',
      'passed over  1 other file',
    ]);
  });

  it('keeps no environment variable, command, annotation or credential', async () => {
    const waiting = { reason: 'RunContainerError', message: `exec: "${SECRET}" failed` };
    const troubled = podNamed('web-2', { status: { containerStatuses: [{ state: { waiting } }] } });
    const hook = eventAbout('web-0', 0, { type: 'Warning', reason: 'FailedPreStopHook', message: SECRET });
    const evidence = await read({
      log: `${LOG}${JSON.stringify(INCIDENT[0]).replace(`"${SECRET}"`, SECRET)}\n`,
      json: pretty(listOf([troubled, hook])),
      yaml: yaml(listOf(all)),
    });
    expect(evidence.problems).to.have.length(1);
    expect(evidence.pods[0].state.trouble).to.equal('RunContainerError');
    expect(JSON.stringify(evidence)).not.to.include(SECRET.slice(0, 7));
  });
});

describe("reading the controller manager's log", () => {
  const line = (time, file, message) => `I0301 ${time}.500000       1 ${file}.go:12] ${message}\n`;
  const OLD = [
    line('12:00:00', 'controllermanager', 'Version: v1.25.8+27e744f'),
    line('12:00:01', 'taint_manager', '"Starting NoExecuteTaintManager"'),
    line('12:00:02', 'replica_set', '"Deleting pod" pod="shop/other"'),
    line('12:00:03', 'taint_manager', '"NoExecuteTaintManager is deleting pod" pod="shop/web-0"'),
    line('12:00:04', 'event', '"Event occurred" object="shop/web-0" message="Cancelling deletion of Pod shop/web-0"'),
    line(
      '12:00:05',
      'timed_workers',
      'Trying to add already existing work for &{NamespacedName:shop/web-0}. Skipping.',
    ),
  ];
  const NEW = [
    line('12:00:00', 'controllermanager', '"Starting" version="v1.25.8"'),
    line('12:00:01', 'taint_eviction', '"Starting" controller="taint-eviction-controller"'),
    line('12:00:02', 'device_taint_eviction', '"Deleting pod" pod="shop/other"'),
    line('12:00:03', 'taint_eviction', '"Deleting pod" controller="taint-eviction-controller" pod="shop/web-0"'),
    OLD[4],
    line(
      '12:00:05',
      'timed_workers',
      '"Trying to add already existing work, skipping" args={"NamespacedName":{"Namespace":"shop","Name":"web-0"}}',
    ),
  ];
  const timeIn = (text) => `2026-03-01T${text.slice(6, 21)}Z`;
  const inOtherZone = (text) => text.replace(' 12:', ' 14:');
  const FORMS = {
    'before 1.29, from a must-gather': OLD.map((text) => `${timeIn(text)} ${inOtherZone(text)}`).join(''),
    'from kind': NEW.map((text) => `${timeIn(text)} stderr F ${text}`).join(''),
    'from kubectl logs': NEW.join(''),
    'from cluster-info dump': `==== START logs for container c of pod kube-system/c ====\n${NEW.join('')}`,
    'from EKS': pretty({ events: NEW.map((message) => ({ message, timestamp: Date.parse(timeIn(message)) })) }),
  };
  for (const [form, text] of Object.entries(FORMS)) {
    it(`reads it ${form}`, async () => {
      const { controllerLines, sources, versions } = await read({ log: text, pod: pretty(podNamed('web-0')) });
      expect(controllerLines.map(({ at, what, pod }) => [at - START, what, pod])).to.eql([
        [1500, 'started', undefined],
        [3500, 'deleting', 'shop/web-0'],
        [4500, 'cancelled', 'shop/web-0'],
        [5500, 'already-queued', 'shop/web-0'],
      ]);
      expect(sources[0].covers).to.eql({ from: START + 500, to: START + 5500 });
      expect(!!sources[0].zoneUnknown).to.equal(/kubectl|cluster-info/.test(form));
      expect(versions[0]).to.include({ kubernetes: '1.25.8', of: 'controller-manager' });
    });
  }

  it('reads it as JSON', async () => {
    const fields = { caller: 'tainteviction/taint_eviction.go:111', msg: 'Deleting pod', ts: START };
    const { controllerLines } = await read({
      log: jsonLines([{ ...fields, pod: { name: 'web-0', namespace: 'shop' } }]),
    });
    expect(controllerLines[0]).to.include({ at: START, what: 'deleting', pod: 'shop/web-0' });
  });

  it("does not take the version of the cloud's controller manager", async () => {
    const { versions, otherFiles } = await read({ cloud: OLD[0], pod: pretty(podNamed('web-0')) });
    expect([versions, otherFiles]).to.eql([[], 1]);
  });
});
