import { findBinaries } from '#lib/cluster/embedded/binaries/find.js';
import { expect } from 'chai';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, dirname, join } from 'node:path';
import { POD, stepFile } from '../steps/load.js';
import { evictest, folderWith } from '../support/cli.js';

describe('a run on demand', () => {
  it("shortens a script, deletes a StatefulSet's pod by its name, and tells a piped log of a long wait", async () => {
    const labels = { app: 'db' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'db', image: 'db' }] } };
    const spec = { replicas: 2, selector: { matchLabels: labels }, template };
    const cwd = folderWith({
      'set.json': JSON.stringify({ apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: 'db' }, spec }),
      'db.yaml': stepFile('create: set.json', 'kubectl delete pod db-0', 'expect: ready'),
      'long.ts': `import { expect, scenario } from 'evictest';
scenario('long', {}, async (t) => {
  const node = await t.node();
  const pod = await t.pod({ on: node, tolerates: ['a:NoExecute for 340s'] });
  await expect(pod).to.be.evictedAfter('340s', await node.taint('a:NoExecute'));
});`,
    });
    const { results, all } = await evictest(['run', 'db.yaml', 'long.ts', '--time-scale', '0.1'], { cwd });
    expect([results.db.verdict, results.long.verdict], all).to.deep.equal(['pass', 'pass']);
    expect(results.db.workloads[0].ready).to.deep.equal({ first: 2, least: 1, last: 2 });
    expect(results.long.evictions[0].atMs).to.be.within(34_000, 68_000);
    expect(all).to.match(/Still running: long \(for \d+ s/);
  });

  it('skips a version inside a range that cannot be fetched, and runs the others', async () => {
    const cwd = folderWith({ 'pod.yaml': POD, 'a.yaml': stepFile('create: pod.yaml', 'expect: running') });
    const [cache, shelf] = [folderWith(), join('binaries', `${process.platform}-${process.arch}`)];
    const found = [];
    for (const version of ['1.32.3', '1.34.3'])
      found.push(await findBinaries({ version, signal: new AbortController().signal, onProgress() {} }));
    mkdirSync(join(cache, shelf), { recursive: true });
    const bundleOf = (program) =>
      basename(dirname(dirname(program))) === basename(shelf) ? dirname(program) : bundleOf(dirname(program));
    for (const bundle of new Set(found.flatMap(({ etcd, apiServer }) => [etcd, apiServer].map(bundleOf))))
      symlinkSync(bundle, join(cache, shelf, basename(bundle)));

    const empty = createServer((_, reply) => reply.writeHead(404).end()).listen(0, '127.0.0.1');
    await once(empty, 'listening');
    const args = [
      'run',
      'a.yaml',
      '--kubernetes',
      '1.32.3..1.34.3',
      '--mirror',
      `http://127.0.0.1:${empty.address().port}`,
    ];
    // This PATH has no micromamba.
    const env = { EVICTEST_CACHE: cache, PATH: '/usr/bin:/bin' };
    const { run, exitCode, all } = await evictest(args, { cwd, env }).finally(() => empty.close());
    const verdicts = run.results.map(({ kubernetes, verdict }) => `${kubernetes.slice(0, 4)} ${verdict}`);
    expect([verdicts, exitCode], all).to.deep.equal([['1.32 pass', '1.33 skipped', '1.34 pass'], 0]);
  });
});
