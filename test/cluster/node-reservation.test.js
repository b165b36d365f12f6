import { retryOnConflict } from '#lib/kube/client/api.js';
import { NodeReservation } from '#lib/kube/undo/node-reservation.js';
import { expect } from 'chai';
import { sharedControlPlane } from '../support/shared-control-plane.js';

const { signal } = new AbortController();

describe('a reserved node', () => {
  it('loses no taint to twenty concurrent writers, theirs or its own', async () => {
    const { api, addNode } = await sharedControlPlane();
    await addNode('contended');
    const path = '/api/v1/nodes/contended';
    const keys = async () => (await api.get(path)).spec.taints.map(({ key }) => key);
    const twenty = (prefix) =>
      Array.from({ length: 20 }, (_, index) => ({ key: `${prefix}${index}`, effect: 'NoSchedule' }));
    const writers = (prefix) =>
      twenty(prefix).map((taint) =>
        retryOnConflict(async () => {
          const { metadata, spec } = await api.get(path);
          await api.patch(path, {
            metadata: { resourceVersion: metadata.resourceVersion },
            spec: { taints: [...(spec.taints ?? []), taint] },
          });
        }),
      );
    const named = (...prefixes) => prefixes.flatMap(twenty).map(({ key }) => key);

    const lease = await NodeReservation.take(api, 'contended', 'run', 'label', signal);
    await Promise.all([
      ...writers('early'),
      ...twenty('ours').map((taint) => lease.changeTaints({ add: [taint], remove: [] })),
    ]);
    expect(await keys()).to.have.members(['evictest/fence', ...named('early', 'ours')]);
    expect(await NodeReservation.take(api, 'contended', 'rival', 'other', signal)).to.equal(undefined);
    await Promise.all([...writers('late'), lease.release()]);
    expect(await keys()).to.have.members(named('early', 'late'));
  });
});
