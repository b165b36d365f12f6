// Writes test/fixtures/watch-streams anew: what a real API server sent to a recorder, and the history that it made.
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { FIXTURES, NODE, startRecording } from './recorded-run.js';
import { startTap } from './tap.js';

const POD = '/api/v1/namespaces/default/pods/web';

function actionsOn({ api, addPod }) {
  const read = (path) => api.get(path).catch(() => undefined);
  const setTaints = (taints) => api.patch(`/api/v1/nodes/${NODE}`, { spec: { taints } });
  return {
    async run(namespace = 'default') {
      await addPod('web', { nodeName: NODE }, { namespace });
      await until(async () => (await read(POD.replace('default', namespace))).status.phase === 'Running');
    },
    async evict() {
      await setTaints([{ key: 'a', effect: 'NoExecute' }]);
      await until(async () => !(await read(POD)));
    },
    /** Resolves once etcd has forgotten every version so far. */
    async untilCompacted() {
      const { resourceVersion } = await api.list('/api/v1/pods');
      const query = { resourceVersion: `${Number(resourceVersion) + 1}`, resourceVersionMatch: 'Exact' };
      await until(() =>
        api.list('/api/v1/pods', query).then(
          () => false,
          ({ status }) => status === 410,
        ),
      );
    },
    untaint: () => setTaints([]),
    taintBriefly: () => setTaints([{ key: 'a', effect: 'NoSchedule' }]).then(() => setTaints([])),
    label: () => api.patch(POD, { metadata: { labels: { changed: 'true' } } }),
    tolerate: () =>
      api.patch(POD, [{ op: 'add', path: '/spec/tolerations/-', value: { key: 'b', operator: 'Exists' } }], {
        contentType: 'application/json-patch+json',
      }),
    remove: (namespace = 'default') => api.delete(POD.replace('default', namespace), { gracePeriodSeconds: 0 }),
  };
}

async function runAndWatch(act, tap) {
  await act.run();
  await until(() => tap.latest('pods').lines.at(-1)?.object.status.phase === 'Running');
}

const RESUMABLE = {
  async plain(act) {
    await act.run();
    await act.run('kube-public');
    await act.label();
    await act.tolerate();
    await act.evict();
  },
  async 'hang-up'(act, tap) {
    await runAndWatch(act, tap);
    await tap.whileDisconnected(['nodes', 'pods'], act.evict);
  },
  async 'half-line'(act, tap) {
    await runAndWatch(act, tap);
    tap.breakNextLine('pods');
    await act.evict();
  },
  async 'same-name'(act) {
    await act.run();
    await act.remove();
    await act.run();
    await act.evict();
  },
  async bookmark(act, tap) {
    await runAndWatch(act, tap);
    // The server sends a bookmark shortly before a watch times out. A pod that the watch does not cover moves it on.
    tap.watchSeconds = 6;
    await tap.whileDisconnected(['pods'], () => undefined);
    await act.run('kube-public');
    const isBookmarked = (exchange) => exchange.resource === 'pods' && exchange.lines.at(-1)?.type === 'BOOKMARK';
    await until(() => tap.exchanges.some(isBookmarked));
    tap.watchSeconds = undefined;
    await until(() => !isBookmarked(tap.latest('pods')));
    await act.evict();
  },
};

/** Keeps both watches away until the versions that they would resume from have expired. */
const gapWith = (change) => async (act, tap) => {
  await runAndWatch(act, tap);
  await tap.whileDisconnected(['nodes', 'pods'], () => Promise.all([change(act), act.untilCompacted()]));
  const watchesOf = (wanted) =>
    tap.exchanges.filter(({ resource, url }) => resource === wanted && url.includes('watch=true'));
  await until(() => watchesOf('nodes').length === 3 && watchesOf('pods').length === 3);
  await act.evict();
};

const EXPIRING = {
  'gap-quiet': gapWith(() => undefined),
  'gap-node-changed': gapWith((act) => act.taintBriefly()),
  'gap-pod-changed': gapWith((act) => act.label()),
  'gap-pod-deleted': gapWith((act) => act.remove()),
  'gap-pod-replaced': gapWith((act) => act.remove().then(() => act.run())),
};

async function record(stories, apiServerFlags) {
  const cluster = await startCluster({ nodes: 1, apiServerFlags });
  const act = actionsOn(cluster);
  try {
    for (const [name, story] of Object.entries(stories)) {
      const tap = await startTap(cluster);
      const run = await startRecording(tap.kubeconfig, name === 'bookmark' ? 'default' : undefined);
      await tap.untilWatching();
      await story(act, tap);
      await until(() => run.entries('event').length > 0 || name === 'gap-pod-deleted');
      await setTimeout(1000);
      tap.freeze();
      await setTimeout(1000);
      run.stop();
      const lines = tap.exchanges.map((exchange) => `${JSON.stringify(exchange)}\n`);
      tap.stop();
      writeFileSync(join(FIXTURES, `${name}.streams.jsonl`), lines.join(''));
      copyFileSync(run.path, join(FIXTURES, `${name}.history.jsonl`));
      console.log(`Recorded ${name}`);
      await Promise.all([act.untaint(), act.remove(), act.remove('kube-public')]);
      // The controller must see the untaint before the next pod.
      await setTimeout(500);
    }
  } finally {
    await cluster.stop();
  }
}

rmSync(FIXTURES, { recursive: true, force: true });
mkdirSync(FIXTURES);
// Only the watch cache sends bookmarks, and only without it does a version expire within seconds.
await Promise.all([record(RESUMABLE, []), record(EXPIRING, ['--watch-cache=false', '--etcd-compaction-interval=1s'])]);
