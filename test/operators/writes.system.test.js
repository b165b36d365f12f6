import { createIdentity, kubeconfigOf } from '#lib/cluster/operators/identity.js';
import { Relay } from '#lib/cluster/relay/relay.js';
import { expect } from 'chai';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { stepFile } from '../steps/load.js';
import { folderWith, start, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { installKubectl } from '../support/kubectl.js';
import { EXAMPLE } from '../support/planted-operator.js';
import { PASSWORD, writerWith } from './programs.js';

const [PODS, MAPS] = ['pods', 'configmaps'].map((resource) => `/api/v1/namespaces/default/${resource}`);
const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const OTHER_UID = '00000000-0000-0000-0000-000000000000';

/** A string or a message of less than 128 bytes. The API server's answers show that the numbers are the right ones. */
function field(number, ...parts) {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([number * 8 + 2, bytes.length]), bytes]);
}
const inProtobuf = (apiVersion, kind, ...fields) =>
  Buffer.concat([Buffer.from('k8s\0'), field(1, field(1, apiVersion), field(2, kind)), field(2, ...fields)]);

describe("the relay, with an operator's writes", () => {
  let cluster, relay, ca, token, kubectl, writes;

  async function send(method, path, body, headers) {
    const bytes = Buffer.from(Buffer.isBuffer(body) || typeof body === 'string' ? body : JSON.stringify(body));
    const type = Buffer.isBuffer(body) ? PROTOBUF : 'application/json';
    const all = { authorization: `Bearer ${token}`, accept: type, 'content-type': type, ...headers };
    const options = { method, ca, agent: false, headers: { ...all, 'content-length': bytes.length } };
    const [reply] = await once(request(relay.url + path, options).end(bytes), 'response');
    await buffer(reply);
    return reply;
  }
  const addMap = async (name) => (await cluster.api.create(MAPS, { metadata: { name } })).metadata.uid;
  const uidOf = async (path) => (await cluster.api.get(path)).metadata.uid;
  const uidsAndStatuses = () => writes.map(({ uid, reply }) => [uid, reply.status, reply.uid]);

  before(async function () {
    let run;
    [cluster, run] = await Promise.all([startCluster(), installKubectl(this)]);
    const settings = await cluster.relaySettings();
    [relay, ca] = [await Relay.start({ ...settings, operator: 'writer' }), settings.upstream.ca];
    ({ token } = await createIdentity(cluster.api, 'writer', undefined, new AbortController().signal));
    const folder = folderWith({
      kubeconfig: kubeconfigOf('writer', { server: relay.url, ca, token, namespace: 'default' }),
    });
    kubectl = (...args) => run(join(folder, 'kubeconfig'), '-n', 'default', ...args);
    relay.intercept((call) => ({ onReply: (reply) => call.method !== 'GET' && writes.push({ ...call, reply }) }));
    await until(() => cluster.api.get('/api/v1/namespaces/default/serviceaccounts/default').catch(() => undefined));
  });
  beforeEach(() => (writes = []));
  after(() => (relay.close(), cluster.stop()));

  it('names what kubectl creates in protobuf, and tells the UID that it got', async () => {
    const { stderr } = await kubectl('create', 'deployment', 'web', '--image=idle', '--replicas=0', '-v=8');
    expect(stderr).to.include(`Content-Type: ${PROTOBUF}`);
    expect(writes).to.have.length(1);
    expect(writes[0]).to.deep.include({
      by: 'operator/writer',
      method: 'POST',
      group: 'apps',
      resource: 'deployments',
      namespace: 'default',
      name: 'web',
      reply: { status: 201, uid: await uidOf('/apis/apps/v1/namespaces/default/deployments/web') },
    });
  });

  it('takes a generated name from the reply, also from a compressed one', async () => {
    const big = { metadata: { generateName: 'big-' }, data: { text: randomBytes(100_000).toString('hex') } };
    const { headers } = await send('POST', MAPS, big, { 'accept-encoding': 'gzip' });
    expect(headers['content-encoding']).to.equal('gzip');
    const [{ name, reply }] = writes;
    expect([name, reply.uid]).to.eql(['', await uidOf(`${MAPS}/${reply.name}`)]);
  });

  const deleteOptions = {
    JSON: (uid) => ({ preconditions: { uid } }),
    protobuf: (uid) => inProtobuf('v1', 'DeleteOptions', [8, 30], field(2, field(1, uid))),
  };
  for (const [format, optionsFor] of Object.entries(deleteOptions))
    it(`tells the precondition of a DELETE in ${format}, and the UID that was deleted`, async () => {
      const name = format.toLowerCase();
      const uid = await addMap(name);
      for (const wanted of [OTHER_UID, uid]) await send('DELETE', `${MAPS}/${name}`, optionsFor(wanted));
      expect(uidsAndStatuses()).to.eql([
        [OTHER_UID, 409, undefined],
        [uid, 200, uid],
      ]);
    });

  it('tells the precondition of an eviction in protobuf', async () => {
    const { uid } = (await cluster.addPod('evicted')).metadata;
    for (const wanted of [OTHER_UID, uid]) {
      const fields = [field(1, field(1, 'evicted')), field(2, field(2, field(1, wanted)))];
      await send('POST', `${PODS}/evicted/eviction`, inProtobuf('policy/v1', 'Eviction', ...fields));
    }
    expect(uidsAndStatuses()).to.eql([
      [OTHER_UID, 409, undefined],
      [uid, 201, undefined],
    ]);
  });

  const updates = {
    'a PUT': ['PUT', 'json', (name, uid) => ({ metadata: { name, uid } })],
    'a merge patch': ['PATCH', 'merge-patch+json', (_, uid) => ({ metadata: { uid } })],
    'a JSON patch': ['PATCH', 'json-patch+json', (_, value) => [{ op: 'test', path: '/metadata/uid', value }]],
    'an apply in YAML': [
      'PATCH',
      'apply-patch+yaml',
      (name, uid) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n  uid: ${uid}\n`,
    ],
  };
  for (const [index, [what, [method, type, bodyFor]]] of Object.entries(updates).entries())
    it(`takes the UID in ${what} for a precondition, as the API server does`, async () => {
      const name = `updated-${index}`;
      const [uid, headers] = [await addMap(name), { 'content-type': `application/${type}` }];
      for (const wanted of [OTHER_UID, uid])
        await send(method, `${MAPS}/${name}?fieldManager=test`, bodyFor(name, wanted), headers);
      const [refused, done] = uidsAndStatuses();
      expect(refused).to.eql([OTHER_UID, refused[1] === 409 ? 409 : 422, undefined]);
      expect(done).to.eql([uid, 200, uid]);
    });

  it('shows no dry run, and shows a DELETE whose body overrules the dry run in its query', async () => {
    const { uid } = (await cluster.addPod('tried')).metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'tried' } };
    const replies = [
      await send('DELETE', `${PODS}/tried`, inProtobuf('v1', 'DeleteOptions', field(5, 'All'))),
      await send('POST', `${PODS}/tried/eviction`, { ...eviction, deleteOptions: { dryRun: ['All'] } }),
    ];
    expect(replies.map(({ statusCode }) => statusCode)).to.eql([200, 201]);
    expect((await kubectl('delete', 'pod', 'tried', '--dry-run=server')).exitCode).to.equal(0);
    expect([writes, await uidOf(`${PODS}/tried`)]).to.eql([[], uid]);

    await send('DELETE', `${PODS}/tried?dryRun=All`, {});
    expect(uidsAndStatuses()).to.eql([[undefined, 200, uid]]);
    expect(await uidOf(`${PODS}/tried`).catch(() => 'gone')).to.equal('gone');
  });

  it('gives equal bodies one digest, which cannot be made from a guess of the body', async () => {
    await addMap('digested');
    const bodies = ['a', 'a', 'b'].map((value) => JSON.stringify({ data: { value } }));
    for (const body of bodies)
      await send('PATCH', `${MAPS}/digested`, body, { 'content-type': 'application/merge-patch+json' });
    const [first, again, other] = writes.map(({ digest }) => digest);
    expect(first).to.equal(again).and.not.equal(other);
    expect(createHash('sha256').update(bodies[0]).digest('hex')).not.to.include(first);
  });

  it("passes on a body that it cannot read, and shows the API server's refusal", async () => {
    for (const body of ['{"metadata":', Buffer.from('k8s\0\x0a\xff', 'latin1')]) await send('POST', MAPS, body);
    expect(writes.map(({ name, reply }) => [name, reply.status])).to.eql([
      ['', 400],
      ['', 400],
    ]);
  });
});

describe("an operator's writes in a history", () => {
  /** Its calls as `METHOD group/resource/subresource namespace/name status`, without the scenario's own names. */
  function writesIn(history) {
    const [{ node }, { namespace: own }] = ['node', 'pod'].map((type) => history.find((entry) => entry.type === type));
    const joined = (...parts) => parts.filter(Boolean).join('/');
    return history
      .filter(({ type, by }) => type === 'call' && by.startsWith('operator/'))
      .map(({ id, method, group, resource, subresource, namespace, name }) => {
        const { status } = history.find((entry) => entry.type === 'reply' && entry.id === id);
        const line = `${method} ${joined(group, resource, subresource)} ${joined(namespace, name)} ${status}`;
        return line.replace(node, 'NODE').replace(own, 'NAMESPACE');
      });
  }

  async function runWith(operator, steps, files) {
    const settings = { setup: [join(EXAMPLE, 'crd.yaml')], operators: [operator] };
    const cwd = folderWith({ ...files, 'evictest.yaml': JSON.stringify(settings), 'writes.yaml': steps });
    const run = start(['run', 'writes.yaml'], { cwd });
    const { exitCode, all } = await run.done;
    expect(exitCode, all).to.equal(0);
    return { history: run.history('writes'), out: run.out };
  }

  async function runWriter(suite, needs) {
    const steps = stepFile('run: last', 'taint: write:NoSchedule', '{ expect: gone, pod: last, within: 60s }');
    const files = { 'writer.sh': writerWith((await installKubectl(suite)).file) };
    // Without `evicts`, every file would be alone with it.
    const evicts = [{ taint: 'write:NoSchedule', after: 0, pollsEvery: '50s' }];
    return runWith(
      { name: 'writer', run: ['./writer.sh'], evicts },
      `needs: ${JSON.stringify(needs)}\n${steps}`,
      files,
    );
  }

  const OWN = [
    'POST secrets login 201',
    'PATCH secrets login 200',
    'PATCH pods/status last 200',
    'PATCH nodes NODE 200',
    'PATCH namespaces/status NAMESPACE 200',
    'DELETE pods last 200',
  ];

  it("has those about the scenario's namespace and nodes, without Leases, Events and a Secret's data", async function () {
    const { history, out } = await runWriter(this, {});
    expect(writesIn(history)).to.eql(OWN);
    const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    for (const { parentPath, name } of files)
      expect(readFileSync(join(parentPath, name), 'utf8'), name)
        .to.not.include(PASSWORD)
        .and.not.include(btoa(PASSWORD));
  });

  it('also has those about cluster-wide objects and other namespaces, if the scenario is alone', async function () {
    const { history } = await runWriter(this, { alone: true });
    expect(writesIn(history)).to.eql([
      'POST rbac.authorization.k8s.io/clusterroles example:reader 201',
      'DELETE rbac.authorization.k8s.io/clusterroles example:reader 200',
      'POST pods default/last 201',
      'DELETE pods default/last 200',
      ...OWN,
    ]);
  });

  it("has the example operator's Deployments, and its DELETE with the pod's UID", async () => {
    const evicts = [{ taint: 'storage/failed:NoSchedule', after: '3s', selector: 'app=store' }];
    const { history } = await runWith(
      { name: 'store', run: ['node', join(EXAMPLE, 'operator.mjs')], evicts },
      stepFile('create: store.yaml', '{ run: store-0, labels: { app: store } }', 'taint: storage/failed:NoSchedule'),
      { 'store.yaml': readFileSync(join(EXAMPLE, 'store.yaml'), 'utf8').replace('replicas: 2', 'replicas: 0') },
    );
    expect(writesIn(history)).to.include.members([
      'POST apps/deployments main-data 201',
      'POST apps/deployments main-gateway 201',
      'DELETE pods store-0 200',
    ]);
    const { uid } = history.find(({ type, pod }) => type === 'pod' && pod === 'store-0');
    const call = history.find(({ type, name }) => type === 'call' && name === 'store-0');
    expect([call.uid, history.find(({ type, id }) => type === 'reply' && id === call.id).uid]).to.eql([uid, uid]);
  });
});
