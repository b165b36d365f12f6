// The core suite ten times in a row, on a control plane with the controller's default flags and 30 nodes.
// Then one interruption of it, timed.
import { expect } from 'chai';
import { isTainted, start } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';

const cluster = await startCluster({ nodes: 30, throttled: true });
try {
  const original = await cluster.snapshot();
  for (let round = 1; round <= 10; round += 1) {
    const { exitCode, durationMs, run, all } = await start(['run', ...cluster.flags]).done;
    const worstLag = Math.max(...run.results.flatMap(({ evictions }) => evictions.map(({ lagMs }) => lagMs)));
    console.log(`run ${round}: exit ${exitCode} in ${(durationMs / 1000).toFixed(1)} s, worst lag ${worstLag} ms`);
    expect(exitCode, all).to.equal(0);
    expect(durationMs).to.be.at.most(75_000);
    expect(await cluster.snapshot()).to.deep.equal(original);
  }

  const run = start(['run', ...cluster.flags]);
  await run.untilEntry('zero-seconds', isTainted);
  const sent = performance.now();
  run.child.kill('SIGTERM');
  const { exitCode } = await run.done;
  const tookMs = performance.now() - sent;
  console.log(`SIGTERM: exit ${exitCode} after ${(tookMs / 1000).toFixed(1)} s`);
  expect([exitCode, await cluster.snapshot()]).to.deep.equal([143, original]);
  expect(tookMs).to.be.at.most(10_000);
} finally {
  await cluster.stop();
}
