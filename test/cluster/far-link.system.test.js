import { expect } from 'chai';
import { startLink } from '../support/api-proxy.js';
import { start } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { binariesWithFault } from '../support/plant.js';

async function runFarFrom(settings, ...ids) {
  const cluster = await startCluster(settings);
  const link = await startLink(cluster, { oneWayMs: 250 });
  try {
    const run = start(['run', ...ids, '--kubeconfig', link.kubeconfig, '--simulated-nodes']);
    return { ...(await run.done), history: run.history };
  } finally {
    link.stop();
    await cluster.stop();
  }
}

/** The scenario's writes. One stall shows in every history that is being recorded, so histories cannot be counted. */
function callsIn(history) {
  const stalls = history.filter(({ type, source }) => type === 'stall' && source === 'api');
  return history
    .filter(({ type }) => type === 'ack')
    .map((ack) => {
      const midway = (history.find(({ type, id }) => type === 'action' && id === ack.id).at + ack.at) / 2;
      return { isStalled: stalls.some(({ from, at }) => from <= midway && midway <= at) };
    });
}

describe('a cluster that is 250 ms away', () => {
  it('passes the core suite, with the round trip said, stored, and not taken for a stall', async () => {
    const { run, exitCode, all, history } = await runFarFrom({});
    expect(exitCode, all).to.equal(0);
    expect(all).to.match(/The round trip to the API server is 5\d\d ms/);
    const histories = run.results.map(({ id }) => history(id));
    for (const [first] of histories) expect(first.roundTripMs).to.be.within(500, 600);
    // A busy machine may hold up a few calls. Where the distance counts, every call is a stall.
    const calls = histories.flatMap(callsIn);
    expect(calls.filter(({ isStalled }) => isStalled).length).to.be.below(calls.length / 2);
  });

  it('fails a controller that is 3 s late', async () => {
    const binaries = await binariesWithFault('timers-long');
    const { run, exitCode, all } = await runFarFrom({ binaries }, 'finite-toleration');
    const [{ verdict, violations }] = run.results;
    expect([verdict, violations.map(({ kind }) => kind), exitCode], all).to.deep.equal(['fail', ['late'], 1]);
  });
});
