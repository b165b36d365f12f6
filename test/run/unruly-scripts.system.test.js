import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, folderWith, isTainted, scriptWith, start } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { sideBySide } from '../support/experiments.js';

const tainting = (id, rest) =>
  `scenario('${id}', {}, async (t) => { const node = await t.node(); await t.pod(); await node.taint('k=v:NoExecute'); ${rest} });`;

describe('on an existing cluster, a script', () => {
  let cluster, original;
  const on = (node, source, ...args) =>
    start(['run', scriptWith(source), '--kubeconfig', cluster.kubeconfig, '--node', node, ...args]);
  const nodeNamed = async (name) => (await cluster.snapshot()).nodes.find((node) => node.name === name);
  const expectRestored = async (name) =>
    expect(await nodeNamed(name)).to.deep.equal(original.nodes.find((node) => node.name === name));

  /** Each has a node of its own, and they run side by side. */
  const CASES = {
    async 'that exits, or throws what has no text, is an error'(node) {
      const source = [
        'const { exit } = process;',
        tainting('exits', 'try { exit(0); } catch {}'),
        "scenario('throws', {}, () => { throw Object.create(null); });",
      ];
      const { exitCode, results, all } = await on(node, source.join('\n')).done;
      expect([exitCode, results.exits?.verdict, results.throws?.verdict], all).to.deep.equal([2, 'error', 'error']);
      expect(results.exits.reason).to.match(/process\.exit.*mine\.ts:3/);
      expect(results.throws.reason).to.include('not an Error');
    },

    async 'that exits after its verdict stops the run'(node) {
      const source = [
        'let secondBegan = false;',
        "scenario('first', { seconds: 99 }, async (t) => { await t.pod(); setInterval(() => secondBegan && process.exit(0), 50); });",
        tainting('second', "secondBegan = true; await t.wait('30s');"),
      ];
      const { exitCode, run, all } = await on(node, source.join('\n')).done;
      expect(run?.errors.join(), all).to.include('may not call process.exit');
      expect(exitCode).to.equal(2);
    },

    async 'in a busy loop does not defeat SIGTERM'(node) {
      const run = on(
        node,
        tainting(
          'spins',
          "console.log('spinning'); const end = Date.now() + 60_000; while (Date.now() < end) try { while (Date.now() < end) await null; } catch {}",
        ),
      );
      await new Promise((resolve) => run.child.stdout.on('data', (text) => /spinning/.test(text) && resolve()));
      run.child.kill('SIGTERM');
      const { exitCode, results, all } = await run.done;
      expect([exitCode, results.spins?.verdict], all).to.deep.equal([143, 'error']);
      expect(results.spins.reason).to.match(/loop ran for 4 s/);
    },

    async 'that blocks outside any loop is undone and killed'(node) {
      const blocks = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);';
      const { signal, stderr } = await on(node, tainting('blocks', blocks)).done;
      expect(stderr).to.match(/blocked the process for 6s[^]*are undone/);
      expect(signal).to.equal('SIGKILL');
    },

    async 'that is resumed after cleanup took its run for dead goes no further'(node) {
      const cleaned = join(folderWith(), 'cleaned');
      const untilCleaned = `while (!(await import('node:fs')).existsSync(${JSON.stringify(cleaned)})) await t.wait('5s');`;
      const run = on(node, tainting('sleeps', `${untilCleaned} await node.taint('again:NoExecute');`));
      await run.untilEntry('sleeps', isTainted);
      run.child.kill('SIGSTOP');
      try {
        await evictest(['cleanup', '--kubeconfig', cluster.kubeconfig]);
        await expectRestored(node);
      } finally {
        writeFileSync(cleaned, '');
        run.child.kill('SIGCONT');
      }
      const { exitCode, stderr } = await run.done;
      expect(stderr).to.include('taken for dead').and.not.include('blocked the process');
      const seen = [...run.history('sleeps.attempt1'), ...run.history('sleeps')].filter(({ type }) => type === 'node');
      expect(seen.flatMap(({ taints }) => taints.map(({ key }) => key)))
        .to.include('k')
        .and.not.include('again');
      expect(exitCode).to.equal(2);
    },
  };

  const tests = sideBySide(
    Object.fromEntries(
      Object.entries(CASES).map(([title, test], index) => [
        title,
        () => test(cluster.workers[index]).then(() => expectRestored(cluster.workers[index])),
      ]),
    ),
  );
  before(async () => {
    cluster = await startCluster({ nodes: Object.keys(CASES).length });
    original = await cluster.snapshot();
  });
  after(() => cluster.stop());

  for (const title of Object.keys(CASES)) it(`${title}, and its node is restored`, tests[title]);
});
