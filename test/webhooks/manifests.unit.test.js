import { expect } from 'chai';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { selfSignedFor } from '#lib/cluster/webhooks/certificate.js';
import { mayRefuseOthers, policyFromHook, withNamespacesIn } from '#lib/install/webhooks.js';
import { configuration } from './cases.js';

describe("a webhook's manifest", () => {
  it('takes its failurePolicy only from a hook that is aimed at it', () => {
    const validating = configuration();
    const policyAfter = (...args) => {
      const spec = { template: { spec: { containers: [{ args: ['patch', ...args] }] } } };
      return policyFromHook(validating, [{ apiVersion: 'batch/v1', kind: 'Job', spec }]);
    };
    const [name, fail] = [`--webhook-name=${validating.metadata.name}`, '--patch-failure-policy=Fail'];
    expect(policyAfter(name, fail, '--patch-mutating=false')).to.equal('Fail');
    expect(policyAfter(name, '--patch-failure-policy', 'Ignore')).to.equal('Ignore');
    expect(policyAfter(name, fail, '--patch-validating=false')).to.equal(undefined);
    expect(policyAfter('--webhook-name=other', fail)).to.equal(undefined);
  });

  it('has the namespaces in a matchCondition translated, and nothing else', () => {
    const translated = (expression) => withNamespacesIn(expression, (name) => `run-${name}`);
    expect(translated(`!(request.namespace in ['a', "b"]) && object.metadata.name != 'a'`)).to.equal(
      `!(request.namespace in ['run-a', "run-b"]) && object.metadata.name != 'a'`,
    );
    expect(translated("request.userInfo.username != 'system:serviceaccount:a:b'")).to.include(':run-a:b');
  });

  it('runs alone only if a matchCondition could refuse a cluster-wide object of another scenario', () => {
    const on = (resource, more) =>
      mayRefuseOthers(configuration({ rules: [{ resources: [resource] }], matchConditions: [{}], ...more }));
    expect([on('*'), on('*/*'), on('nodes/status')]).to.eql([true, true, true]);
    expect([on('pods'), on('*', { failurePolicy: 'Ignore' }), on('*', { matchConditions: [] })]).not.to.include(true);
  });
});

describe("the stand-in's certificate", () => {
  it('is signed by its own key, and is for one address', () => {
    const { cert, key } = selfSignedFor('172.18.0.1');
    const parsed = new X509Certificate(cert);
    expect([parsed.verify(parsed.publicKey), parsed.checkPrivateKey(createPrivateKey(key))]).to.eql([true, true]);
    expect([parsed.checkIP('172.18.0.1'), parsed.checkIP('127.0.0.1')]).to.eql(['172.18.0.1', undefined]);
  });
});
