import { TimeScale } from '#lib/install/time-scale.js';
import { firstDue } from '#lib/model/rules/deadlines/due.js';
import { nodeTaints } from '#lib/model/rules/deadlines/node-taints/evictor.js';
import { Forecast } from '#lib/steps/forecast.js';
import { expect } from 'chai';
import fc from 'fast-check';

const key = fc.constantFrom('a', 'b', 'c', 'd');
const value = fc.constantFrom('1', '2', '3');
const limit = { effect: fc.constant('NoExecute'), tolerationSeconds: fc.constantFrom(undefined, 0, 1, 2, 5) };
const toleration = fc.oneof(
  fc.record({ key: fc.option(key, { nil: undefined, freq: 2 }), operator: fc.constant('Exists'), ...limit }),
  fc.record({ key, operator: fc.constantFrom('Equal', 'Gt'), value, ...limit }),
);
const change = fc.oneof(
  fc.record({ create: fc.array(toleration, { minLength: 1, maxLength: 5 }) }),
  fc.record({ add: fc.record({ key, value, effect: fc.constant('NoExecute') }) }),
  fc.record({ remove: key }),
  fc.record({ tolerate: toleration }),
  fc.record({ wait: fc.constantFrom(500, 1000, 3000) }),
);

describe('the forecast', () => {
  it('evicts each pod when it would if it asked the rule about every pod and taint at every step', () => {
    const property = fc.property(fc.array(change, { maxLength: 40, size: 'max' }), (changes) => {
      const forecast = new Forecast(new TimeScale(), Infinity);
      const [pods, taints, expected] = [[], new Map(), new Map()];
      for (const { create, add, remove, tolerate, wait = 0 } of changes) {
        if (create) pods.push(forecast.create({ kind: 'Pod', name: `p${pods.length}`, written: create, nodes: [1] }));
        if (tolerate && pods.length > 0) forecast.tolerate(pods.at(-1), [tolerate]);
        forecast.updateTaints(1, { add: add ? [add] : [], remove: remove ? [{ key: remove }] : [] });
        if (add && taints.get(add.key)?.taint.value !== add.value)
          taints.set(add.key, { taint: add, since: forecast.now });
        taints.delete(remove);
        forecast.advanceTo(forecast.now + wait);

        for (const pod of pods) {
          const { tolerations, createdAt: boundAt, editedAt } = pod;
          const due = firstDue(nodeTaints, { tolerations, taints: taints.values(), boundAt, editedAt });
          if (due?.at <= forecast.now && !expected.has(pod)) expected.set(pod, due.at);
          expect(pod.deletedAt).to.equal(expected.get(pod));
          if (!expected.has(pod)) expect(forecast.dueAt(pod)).to.equal(due?.at ?? Infinity);
        }
      }
    });
    fc.assert(property, { seed: 11, numRuns: 1000 });
  });
});
