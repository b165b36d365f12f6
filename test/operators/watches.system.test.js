import { createIdentity, kubeconfigOf } from '#lib/cluster/operators/identity.js';
import { Relay } from '#lib/cluster/relay/relay.js';
import { now } from '#lib/support/clock.js';
import { expect } from 'chai';
import { once } from 'node:events';
import { get } from 'node:https';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { folderWith, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { installKubectl } from '../support/kubectl.js';
import { STREAMED_LISTS } from './programs.js';

const PODS = '/api/v1/namespaces/default/pods';

describe("the relay, with real clients' watches", () => {
  let cluster, relay, ca, token, kubeconfig, kubectl;

  const ask = (path, headers) =>
    get(relay.url + path, { ca, agent: false, headers: { authorization: `Bearer ${token}`, ...headers } });
  const addPod = (name, app, namespace) => cluster.addPod(name, {}, { labels: { app }, namespace });
  const touch = (name) =>
    cluster.api.patch(`${PODS}/${name}`, { metadata: { annotations: { at: `${performance.now()}` } } });
  const hold = (name) =>
    relay.watches.hold(
      (subject) => subject.name === name,
      () => {},
    );
  const currentVersion = async () => (await cluster.api.list(PODS)).resourceVersion;

  async function watch(query, headers) {
    const [response] = await once(ask(`${PODS}?${query}`, headers), 'response');
    const events = [];
    createInterface({ input: response })
      .on('line', (line) => events.push(JSON.parse(line)))
      .on('error', () => {});
    const names = () => events.map(({ type, object }) => object.metadata.name ?? type);
    return { response, events, names, untilItHas: (name) => until(() => names().includes(name)) };
  }

  before(async function () {
    [cluster, kubectl] = await Promise.all([startCluster({ apiServerFlags: STREAMED_LISTS }), installKubectl(this)]);
    const settings = await cluster.relaySettings();
    [relay, ca] = [await Relay.start(settings), settings.upstream.ca];
    ({ token } = await createIdentity(cluster.api, 'store', undefined, new AbortController().signal));
    kubeconfig = join(
      folderWith({ kubeconfig: kubeconfigOf('store', { server: relay.url, ca, token }) }),
      'kubeconfig',
    );
    await cluster.api.create('/api/v1/namespaces', { metadata: { name: 'other' } });
    await until(() => cluster.api.get('/api/v1/namespaces/other/serviceaccounts/default').catch(() => undefined));
  });
  afterEach(() => relay.watches.break('pods', 'cut'));
  after(() => (relay.close(), cluster.stop()));

  it("holds a row of kubectl's table, and later gives it only to the watches that select it", async () => {
    const selections = [
      ['-l', 'app=table'],
      ['-n', 'other'],
      ['--field-selector', 'metadata.name=held'],
    ];
    const printed = selections.map(() => []);
    const watchers = selections.map((flags) => kubectl(kubeconfig, 'get', 'pods', '--watch', '--no-headers', ...flags));
    watchers.forEach(({ stdout }, index) =>
      createInterface({ input: stdout }).on('line', (row) => printed[index].push(row.split(' ')[0])),
    );
    await until(() => relay.watches.of('pods').length === 3);
    const distinct = () => printed.map((names) => [...new Set(names)]);

    const release = hold('held');
    await addPod('held', 'table');
    await addPod('free', 'table');
    await until(() => printed[0].includes('free'));
    expect(distinct()).to.deep.equal([['free'], [], []]);
    release();
    await addPod('elsewhere', 'table', 'other');
    await until(() => printed[0].includes('held') && printed[1].length > 0 && printed[2].length > 0);
    expect(distinct()).to.deep.equal([['free', 'held'], ['elsewhere'], ['held']]);
    relay.watches.break('pods', 'cut');
    await Promise.all(watchers);
  });

  it('never keeps an object out of a streamed list, and holds its changes after the end', async () => {
    await addPod('listed', 'streamed');
    const release = hold('listed');
    const { names, untilItHas } = await watch(
      'watch=true&labelSelector=app%3Dstreamed&sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan',
    );
    await untilItHas('BOOKMARK');
    await touch('listed');
    await addPod('later', 'streamed');
    await untilItHas('later');
    expect(names().slice(0, 3)).to.deep.equal(['listed', 'BOOKMARK', 'later']);
    release();
    await until(() => names().lastIndexOf('listed') > 2);
  });

  it('answers a request for metadata in protobuf with metadata in JSON', async () => {
    const accept = 'application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
    const { events, untilItHas } = await watch(
      `watch=1&labelSelector=app%3Dmeta&resourceVersion=${await currentVersion()}`,
      { accept },
    );
    await addPod('meta', 'meta');
    await untilItHas('meta');
    expect(events[0].object.kind).to.equal('PartialObjectMetadata');
  });

  describe('when a watch is cut and resumed', () => {
    /** Its pods are never scheduled, so only the test changes them. */
    async function overtaken(app) {
      const resume = (version) => watch(`watch=True&labelSelector=app%3D${app}&resourceVersion=${version}`);
      const add = (part) => cluster.addPod(`${app}-${part}`, { schedulerName: 'none' }, { labels: { app } });
      const [first, release] = [await resume(await currentVersion()), hold(`${app}-held`)];
      await add('held');
      await add('free');
      await first.untilItHas(`${app}-free`);
      const rest = async (version = first.events.at(-1).object.metadata.resourceVersion) => {
        const next = await resume(version);
        release();
        await add('last');
        await next.untilItHas(`${app}-last`);
        return next.names();
      };
      return { first, release, rest };
    }

    it('still delivers an event that was held and overtaken', async () => {
      const { rest } = await overtaken('a');
      relay.watches.break('pods', 'cut');
      expect(await rest()).to.deep.equal(['a-held', 'a-last']);
    });

    it('does not repeat the events that overtook one that came late', async () => {
      const { first, release, rest } = await overtaken('b');
      release();
      await first.untilItHas('b-held');
      relay.watches.break('pods', 'cut');
      expect(await rest()).to.deep.equal(['b-last']);
    });

    it('drops the held events if the client has listed in between', async () => {
      const { rest } = await overtaken('c');
      relay.watches.break('pods', 'cut');
      await addPod('unrelated', 'none');
      const { stdout } = await kubectl(kubeconfig, 'get', '--raw', `${PODS}?labelSelector=app%3Dc`);
      expect(await rest(JSON.parse(stdout).metadata.resourceVersion)).to.deep.equal(['c-last']);
    });
  });

  it('tells how long requests queued in front of it, though no turn of the event loop was long', async () => {
    let [isBusy, longestMs] = [true, 0];
    relay.onHeldUp = (from) => (longestMs = Math.max(longestMs, now() - from));
    (function takeSlowTurns() {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
      if (isBusy) setImmediate(takeSlowTurns);
    })();
    const replies = await Promise.all(Array.from({ length: 20 }, () => once(ask('/version'), 'response')));
    isBusy = false;
    for (const [reply] of replies) reply.resume();
    expect(longestMs).to.be.above(600);
  });

  it('passes on a watch over a WebSocket, and can cut it', async () => {
    const handshake = {
      connection: 'Upgrade',
      upgrade: 'websocket',
      origin: relay.url,
      'sec-websocket-version': '13',
      'sec-websocket-key': Buffer.alloc(16).toString('base64'),
    };
    const [, socket] = await once(
      ask(`${PODS}?watch=true&resourceVersion=${await currentVersion()}`, handshake),
      'upgrade',
    );
    let received = '';
    socket.on('data', (chunk) => (received += chunk)).on('error', () => {});
    await addPod('over-a-socket', 'socket');
    await until(() => received.includes('over-a-socket'));
    relay.watches.break('pods', 'cut');
    await until(() => socket.destroyed);
  });
});
