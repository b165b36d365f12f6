import { readHistory } from '#lib/history/read-history.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { expect } from 'chai';
import { join } from 'node:path';
import { evictest, scriptWith } from '../support/cli.js';

const SCRIPT = `scenario('restart', { needs: { faults: true, alone: true } }, async (t) => {
  const { CoreV1Api } = await import('@kubernetes/client-node');
  const [node, pod, api] = [await t.node(), await t.pod(), t.client(CoreV1Api)];
  const fieldSelector = 'reason=RegisteredNode,involvedObject.name=' + node.name;
  const registrations = async () => (await api.listNamespacedEvent({ namespace: 'default', fieldSelector })).items.length;
  await t.faults.restartController();
  const before = await registrations();
  await t.faults.restartController();
  expect([before > 0, await registrations()]).to.eql([true, before + 1]);
  await expect(pod).to.be.evictedAfter('0s', await node.taint('key:NoExecute'));
});`;

describe('a restart of the controller manager', () => {
  it('lasts until the new controllers work, and not only until they watch', async () => {
    const { exitCode, all, run, out } = await evictest(['run', scriptWith(SCRIPT), '--kubernetes', '1.25.3,1.34.3']);
    expect(exitCode, all).to.equal(0);
    for (const { history } of run.results) {
      const restarts = [...Timeline.of(readHistory(join(out, history))).faults.values()];
      expect(restarts).to.have.length(2);
      for (const { firedAt, listedAt, endedAt } of restarts) expect(listedAt).to.be.within(firedAt + 100, endedAt);
    }
  });
});
