import { parseReference } from '#lib/script/verbs/operator-pods/reference.js';
import { expect } from 'chai';
import { load, stepFile } from '../steps/load.js';
import { kit } from './kits.js';

const withKit = (...steps) => load(stepFile('create: kit.json', ...steps), { 'kit.json': JSON.stringify(kit([])) });

describe("steps about an operator's pods", () => {
  it('spell a kind as kubectl does', () => {
    for (const kind of ['StatefulSet', 'statefulset', 'statefulsets', 'sts', 'statefulset.apps'])
      expect(parseReference(`${kind}/db`)).to.eql({ kind: 'StatefulSet', apiVersion: 'apps/v1', name: 'db' });
    expect(parseReference('app.kubernetes.io/name=db').selection.selector.matchExpressions).to.have.length(1);
  });

  it('have the cluster to themselves, but not where they only select their own pods by label', () => {
    for (const step of ['expect: running', 'recreate: main', '{ failRequest: DELETE, pod: pod/db-0 }', 'delete: a=b'])
      expect(withKit(step), step).to.include({ hasOperatorPods: true }).and.nested.include({ 'needs.alone': true });
    const own = load(stepFile('{ run: web, labels: { a: b } }', '{ expect: running, pod: a=b }'));
    expect([own.hasOperatorPods, own.needs.alone]).to.eql([false, undefined]);
  });

  it('need a custom resource or an operator', () => {
    expect(() => load(stepFile('run: web', '{ expect: running, pod: sts/db }'))).to.throw('no earlier step created');
  });

  for (const [step, message] of [
    ['{ expect: running, pod: statefulste/db }', /yaml:3:29: .* not a kind of workload. Did you mean "statefulset"/],
    ['{ expect: running, pod: "a==b=c" }', /yaml:3:29: .* is not a label selector/],
    ['{ expect: running, pod: sts/../x }', /names no pod or workload/],
    ['{ expect: running, pod: kit/main }', /a Kit has no pods. Name a pod or a workload, such as statefulset/],
    ['{ expect: status, pod: a=b, status: { replicas: 1 } }', /a status belongs to one workload/],
    ['{ expect: status, pod: sts/db, status: { readyReplica: 1 } }', /Did you mean "readyReplicas"/],
    ['{ rollOut: a=b, tolerates: a }', /a template belongs to one workload/],
    ['{ patch: mian, with: { spec: {} } }', /Did you mean "main"/],
    ['{ patch: main, spec: {} }', /"patch" has no field "spec". It takes namespace, with/],
    ['{ patch: main, with: {} }', /a patch is a mapping/],
    ['{ patch: main, with: { metadata: { finalizers: [a] } } }', /only the labels and the annotations/],
    ['create: kit.json', /Delete it first, or use patch/],
    ['taint: a:NoSchedule', /no step creates a pod/],
  ])
    it(`refuse ${step}`, () => expect(() => withKit(step)).to.throw(message));
});
