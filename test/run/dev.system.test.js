import { expect } from 'chai';
import { execa } from 'execa';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { CoreV1Api, KubeConfig } from '@kubernetes/client-node';
import { POD, stepFile } from '../steps/load.js';
import { folderWith, MAIN, processesWith, start, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';

/** Gives the match once the output since the last match has one. */
function reader(child) {
  let unread = '';
  child.all.on('data', (chunk) => (unread += chunk));
  return async (pattern) => {
    const match = await until(() => pattern.exec(unread)).catch(() => expect.fail(`no ${pattern} in:\n${unread}`));
    unread = unread.slice(match.index + match[0].length);
    return match;
  };
}

/** Saves a file as an editor does. */
const saverIn = (folder) => (name, text) => {
  writeFileSync(join(folder, '.new'), text);
  renameSync(join(folder, '.new'), join(folder, name));
};

describe('evictest dev', () => {
  it('keeps one cluster, runs again on each save, and leaves the objects of the last run', async () => {
    const cwd = folderWith({ 'pod.yaml': POD, 'a.yaml': stepFile('create: pod.yaml', 'wait: 200s') });
    const { child, done, temp, untilEntry } = start(['dev', 'a.yaml'], { cwd, onePipe: true });
    const next = reader(child);
    const save = saverIn(cwd);
    try {
      const config = new KubeConfig();
      config.loadFromFile((await next(/KUBECONFIG=(\S+)/))[1]);
      const pods = async () =>
        (await config.makeApiClient(CoreV1Api).listPodForAllNamespaces()).items.map(({ metadata }) => metadata.name);

      await untilEntry('a', ({ phase }) => phase === 'Running');
      save('a.yaml', stepFile('create: pod.yaml', 'expect: running'));
      await next(/1 pass[^]*objects of a are still there[^]*Save a file/);
      expect(await pods()).to.deep.equal(['web']);

      save('pod.yaml', 'kind: [');
      await next(/pod.yaml:1:[^]*Save a file/);
      save('pod.yaml', POD.replace('name: web', 'name: next'));
      await next(/1 pass[^]*Save a file/);
      await until(async () => (await pods()).join() === 'next');
    } finally {
      child.kill('SIGINT');
    }
    const { exitCode, all, results } = await done;
    expect([exitCode, all.match(/KUBECONFIG/g).length, results.a.verdict]).to.deep.equal([130, 1, 'pass']);
    expect(all).not.to.include('inconclusive');
    expect(await processesWith(temp)).to.deep.equal([]);
  });
});

describe('evictest dev, on an existing cluster', () => {
  let cluster;
  before(async () => (cluster = await startCluster({ nodes: 1 })));
  after(() => cluster.stop());

  it("leaves a run's taint until the next save, and the cluster as it was found at the end", async () => {
    const found = await cluster.snapshot();
    const taints = async () =>
      (await cluster.snapshot()).nodes[0].spec.taints
        .filter(({ effect }) => effect === 'NoExecute')
        .map(({ key }) => key);
    const stepsWith = (key) => stepFile('create: pod.yaml', `taint: ${key}:NoExecute`, 'expect: evicted');
    const cwd = folderWith({ 'pod.yaml': POD, 'a.yaml': stepsWith('first') });
    const { child, done } = start(['dev', 'a.yaml', ...cluster.flags], { cwd, onePipe: true });
    const next = reader(child);
    try {
      await next(/1 pass[^]*Save a file/);
      expect(await taints()).to.deep.equal(['first']);
      // The same taint keeps the hold on the cluster. Another one needs the checks of the nodes again.
      for (const key of ['first', 'second']) {
        saverIn(cwd)('a.yaml', `${stepsWith(key)}\n# saved`);
        await next(/1 pass[^]*Save a file/);
        expect(await taints()).to.deep.equal([key]);
      }
    } finally {
      child.kill('SIGINT');
    }
    const { exitCode, all } = await done;
    expect([exitCode, (await cluster.snapshot()).nodes], all).to.deep.equal([130, found.nodes]);
    // Kubernetes may take longer to remove a namespace than an interrupted run waits.
    await until(async () => (await cluster.snapshot()).namespaces.join() === found.namespaces.join());
  });
});

describe('a pause on a terminal', () => {
  it('waits for Enter, and the timeout does not count it', async () => {
    const steps = stepFile('create: pod.yaml', 'pause: look now', 'taint: a:NoExecute');
    const cwd = folderWith({ 'pod.yaml': POD, 'a.yaml': steps });
    const command = `"${process.execPath}" "${MAIN}" run a.yaml --timeout 9s --out out`;
    const env = { CI: '', GITHUB_STEP_SUMMARY: '' };
    const child = execa('script', ['-qec', command, '/dev/null'], { cwd, env, all: true, reject: false });
    await reader(child)(/paused: look now[^]*kubectl --kubeconfig[^]*Press Enter/);
    await setTimeout(9500);
    child.stdin.write('\n');
    const { all } = await child;
    const [{ verdict, evictions }] = JSON.parse(readFileSync(join(cwd, 'out/results.json'), 'utf8')).results;
    expect(verdict, all).to.equal('pass');
    expect(evictions[0].atMs).to.be.above(11_500);
  });
});
