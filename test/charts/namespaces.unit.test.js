import { ScenarioNamespaces } from '#lib/cluster/scenario-namespaces.js';
import { chartOf } from '#lib/input/chart.js';
import { NAMESPACE_NAME } from '#lib/input/kinds.js';
import { labelsFor, translateReferences, translateSelector } from '#lib/install/namespaces.js';
import { isScenarioNamespace } from '#lib/kube/marks.js';
import { isAimedAt } from '#lib/model/history/lives.js';
import { isSelectedBy } from '#lib/model/kubernetes/selector.js';
import { expect } from 'chai';
import fc from 'fast-check';
import { load, stepFile } from '../steps/load.js';
import { fromHelm, inNamespace, object, workload } from './manifests.js';

const json = JSON.stringify;
const web = workload('Deployment', 'web');
const db = workload('StatefulSet', 'db');
const budget = object('policy/v1', 'PodDisruptionBudget', 'web');
const account = object('v1', 'ServiceAccount', 'web');
const binding = (kind, ...subjects) => object('rbac.authorization.k8s.io/v1', kind, 'web', { subjects });
const accountIn = (namespace) => ({ kind: 'ServiceAccount', name: 'web', namespace });
const namespacesIn = (objects) => chartOf(objects).objects.map(({ metadata }) => metadata.namespace);
const helm = (...objects) => objects.map((one) => fromHelm(one));

describe('an object with no namespace', () => {
  it('stays in the default one, if it does not come from Helm', () =>
    expect(namespacesIn([inNamespace('shop', web), budget])).to.eql(['shop', undefined]));

  it('goes with its Helm release, whichever object names that namespace', () => {
    expect(namespacesIn(helm(inNamespace('shop', web), budget))).to.eql(['shop', 'shop']);
    expect(namespacesIn(helm(web, inNamespace('shop', budget)))).to.eql(['shop', 'shop']);
    const bound = binding('ClusterRoleBinding', accountIn('shop'));
    expect(namespacesIn(helm(web, account, bound))).to.eql(['shop', 'shop', undefined]);
  });

  it('does not follow what its chart puts in kube-system', () => {
    const elsewhere = (one) => inNamespace('kube-system', one);
    expect(namespacesIn(helm(web, elsewhere(budget)))).to.eql([undefined, 'kube-system']);
    expect(namespacesIn(helm(web, elsewhere(db), inNamespace('shop', account)))[0]).to.equal('shop');
    expect(namespacesIn(helm(budget, elsewhere(web)))[0]).to.equal('kube-system');
  });

  it('goes with its own release, where a file has two', () => {
    const release = (name) => [inNamespace(name, web), budget].map((one) => fromHelm(one, name));
    expect(namespacesIn([...release('a'), ...release('b')])).to.eql(['a', 'a', 'b', 'b']);
  });

  it('is the same as one in default', () =>
    expect(() => chartOf([web, inNamespace('default', web)])).to.throw('Deployment web is here twice'));

  it('keeps the place of a misspelt field when it gets a namespace', () => {
    const pod = `apiVersion: v1\nkind: Pod\nmetadata: { name: p }\nspec:\n  containers: [{ name: c, image: a }]\n  tolerations: [{ key: a, tolerationSecond: 1 }]`;
    expect(() => load(stepFile('{ create: p.yaml, namespace: shop }'), { 'p.yaml': pod })).to.throw(/^p\.yaml:6:/);
  });
});

describe('a namespace that gets a name of the run', () => {
  const own = 'evictest-0123abcd-7';
  const namespaces = new ScenarioNamespaces(own, { keepsName: () => false });
  const nameOf = (written) => namespaces.nameOf(written);

  it('has a valid name of its own, by which a cleanup finds it', () => {
    const names = fc.oneof(fc.string({ minLength: 1 }), fc.stringMatching(/^a{40,60}[a-c]{3}$/));
    const holds = (written) => {
      const given = written.map(nameOf);
      expect(new Set(given).size).to.equal(written.length);
      expect(given.filter((name) => !NAMESPACE_NAME.test(name) || !isScenarioNamespace(name))).to.eql([]);
    };
    fc.assert(fc.property(fc.uniqueArray(names), holds), { seed: 1 });
  });

  it('is followed by the subjects of a binding and by the claim of a volume', () => {
    const group = { kind: 'Group', name: 'system:serviceaccounts:shop' };
    const bound = binding('ClusterRoleBinding', accountIn('shop'), accountIn('default'), group);
    const volume = object('v1', 'PersistentVolume', 'v', { spec: { claimRef: { name: 'c', namespace: 'shop' } } });
    for (const one of [bound, volume]) translateReferences(one, nameOf);
    expect(bound.subjects.map(({ namespace, name }) => namespace ?? name)).to.eql([
      `${own}-shop`,
      own,
      `system:serviceaccounts:${own}-shop`,
    ]);
    expect(volume.spec.claimRef.namespace).to.equal(`${own}-shop`);
  });

  it("is selected by its labels on a shared cluster, but not by other people's selectors", () => {
    const matchLabels = { 'istio-injection': 'enabled' };
    const labels = labelsFor({ metadata: { labels: { ...matchLabels, 'evictest/run': 'x' } } }, true, true);
    const selector = { matchExpressions: translateSelector({ matchLabels }, { nameOf, isShared: true }) };
    expect([isSelectedBy(selector, labels), isSelectedBy({ matchLabels }, labels)]).to.eql([true, false]);
    expect(Object.keys(labels)).to.have.length(1);
  });
});

describe('"namespace" in a step', () => {
  const twice = (one) => ['a', 'b'].map((namespace) => json({ create: one, namespace }));
  const loadWith = (...steps) => load(stepFile(...twice(web), ...twice(db), ...steps));
  const CHOICES = 'is in several namespaces. Say which, with "namespace: a" or "namespace: b".';

  for (const step of [
    '{ expect: ready, pod: web }',
    '{ expect: ready, pod: db-0 }',
    'delete: Deployment/web',
    'drain: { running: web }',
    'kubectl delete pod db-0',
  ])
    it(`is asked for, with the choices: ${step}`, () => expect(() => loadWith(step)).to.throw(CHOICES));

  it('settles which is meant', () => {
    const { namespaces } = loadWith(
      '{ expect: ready, pod: web, namespace: a }',
      '{ expect: nothingPending, namespace: b }',
      'drain: { running: web, namespace: b }',
      'kubectl -n a delete pod db-0',
      '{ run: web, namespace: c }',
      '{ evict: pod/web }',
    );
    expect(namespaces).to.eql(['a', 'b', 'c']);
  });

  it('is refused where no step creates anything, or not that', () => {
    expect(() => loadWith('{ expect: ready, pod: app=web, namespace: c }')).to.throw(
      /^steps\.yaml:6:\d+: no step creates anything in the namespace c\./,
    );
    expect(() => loadWith('{ expect: nothingPending, namespace: c }')).to.throw('in the namespace c');
    expect(() => loadWith('{ expect: ready, pod: web, namespace: default }')).to.throw(
      'no earlier step created "web" in the namespace default. Write "namespace: a" or "namespace: b".',
    );
    expect(() => loadWith('{ expect: ready, namespace: ../a }')).to.throw('the name of a namespace');
  });

  it('is ignored on a pasted line, if the steps have no such namespace', () =>
    expect(load(stepFile('run: web', 'kubectl delete pod web -n prod')).namespaces).to.eql([]));
});

describe('a fault on a pod', () => {
  it('excuses nothing of a pod of that name in another namespace', () => {
    const fault = { aim: { resource: 'pods', name: 'db-0', namespace: 'a' } };
    expect(['a', 'b'].map((namespace) => isAimedAt(fault, 'pods', { name: 'db-0', namespace }))).to.eql([true, false]);
  });
});
