import { tolerates } from '#lib/model/kubernetes/toleration.js';
import { imageOn } from '#lib/run/cluster/canaries.js';
import { expect } from 'chai';

describe('the operators Gt and Lt', () => {
  for (const [value, operator, limit, tolerated] of [
    ['10', 'Gt', '9', true],
    ['9', 'Gt', '9', false],
    ['0', 'Lt', '1', true],
    ['0', 'Gt', '-1', true],
    ['9.5', 'Gt', '9', false],
    ['010', 'Gt', '9', false],
    ['1e3', 'Gt', '9', false],
    ['5x', 'Lt', '9', false],
    ['', 'Lt', '9', false],
    ['9223372036854775807', 'Gt', '9223372036854775806', true],
    ['9223372036854775808', 'Gt', '9', false],
  ]) {
    it(`${operator} ${limit} ${tolerated ? 'tolerates' : 'does not tolerate'} the value "${value}"`, () => {
      const taint = { key: 'level', value, effect: 'NoExecute' };
      expect(tolerates({ key: 'level', operator, value: limit }, taint)).to.equal(tolerated);
    });
  }
});

describe('the pause image that the nodes already have', () => {
  const DIGEST = `@sha256:${'a'.repeat(64)}`;
  const nodeWith = (...names) => ({ status: { images: [{ names: ['example.invalid/menopause:1'] }, { names }] } });

  for (const name of [
    'docker.io/rancher/mirrored-pause:3.6',
    'example.invalid/eks/pause-amd64:3.1',
    `example.invalid/pause${DIGEST}`,
    `example.invalid/openshift4/ose-pod${DIGEST}`,
  ]) {
    it(`may be ${name.slice(0, 48)}`, () => expect(imageOn([nodeWith(name), nodeWith(name)])).to.equal(name));
  }

  it('is named by its tag where it has one', () => {
    const names = [`example.invalid/pause${DIGEST}`, 'example.invalid/pause:3.9'];
    expect(imageOn([nodeWith(...names)])).to.equal(names[1]);
  });

  it('is not guessed from a digest alone', () => {
    expect(imageOn([nodeWith(`example.invalid/ocp-v4.0-art-dev${DIGEST}`)])).to.equal('registry.k8s.io/pause:3.10');
  });
});
