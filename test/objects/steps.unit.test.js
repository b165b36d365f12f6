import { fits, shownPartOf } from '#lib/input/matching.js';
import { patchBetween, withPatch } from '#lib/input/merge-patch.js';
import { withNodeNames } from '#lib/input/node-placeholders.js';
import { expect } from 'chai';
import fc from 'fast-check';
import { load, stepFile } from '../steps/load.js';
import { repair } from './manifests.js';

const key = fc.constantFrom('a', 'b', 'c');
const { mapping } = fc.letrec((tie) => ({
  mapping: fc.dictionary(key, tie('value'), { noNullPrototype: true }),
  value: fc.oneof({ maxDepth: 3 }, fc.nat(2), key, fc.array(key), tie('mapping')),
}));

describe('steps about any object', () => {
  it('take a patch back exactly', () =>
    fc.assert(
      fc.property(
        mapping,
        mapping,
        (from, to) => void expect(withPatch(from, patchBetween(from, to) ?? {})).to.eql(to),
      ),
      { seed: 28 },
    ));

  const conditions = [
    { type: 'A', status: 'True' },
    { type: 'B', status: 'False' },
  ];
  for (const [actual, wanted, answer, omitsZero = false] of [
    [{ a: 1, b: 2 }, { a: 1 }, true],
    [{ a: 1 }, { a: 1, b: 2 }, false],
    [conditions, [{ type: 'B', status: false }], true],
    [conditions, [{ type: 'B', status: 'True' }], false],
    [conditions, [], false],
    [undefined, [], true],
    [{ a: 1 }, { a: null }, false],
    [undefined, { a: null }, true],
    [undefined, {}, false],
    [{}, { ready: false }, false],
    [{}, { replicas: 0 }, true, true],
    [{}, { replicas: 1 }, false, true],
  ])
    it(`${answer ? 'find' : 'do not find'} ${JSON.stringify(wanted)} in ${JSON.stringify(actual)}`, () =>
      expect(fits(actual, wanted, omitsZero)).to.equal(answer));

  it('record only the fields and the items that they name', () => {
    const env = [
      { name: 'MODE', value: 'a', more: 1 },
      { name: 'TOKEN', value: 'b' },
    ];
    expect(shownPartOf(env, [{ name: 'MODE', value: 'c' }])).to.eql([{ name: 'MODE', value: 'a' }, '…']);
  });

  it("fill in a node's number, and nothing else", () => {
    const filled = withNodeNames({ '${node.2}': ['a-${node.1}', '${node.name}', 1] }, (number) => `n${number}`);
    expect(filled).to.eql({ n2: ['a-n1', '${node.name}', 1] });
  });

  it("need the nodes that they name, and run alone if an object is not the file's", () => {
    const needsOf = (...steps) => load(stepFile(...steps)).needs;
    expect(needsOf('{ expect: exists, object: "node/${node.3}" }'))
      .to.include({ nodes: 3 })
      .and.not.have.property('alone');
    expect(needsOf('create: pod.yaml', '{ expect: exists, object: pod/web }')).not.to.have.property('alone');
    expect(needsOf('{ expect: absent, object: cm/a }')).to.include({ alone: true });
    expect(needsOf('run: web', '{ patch: cm/a, with: { data: {} } }')).to.include({ alone: true });
  });

  for (const [step, message, timing] of [
    ['expect: exists', /needs the field "object"/],
    ['{ expect: exists, object: wbe }', /yaml:3:31: no earlier step created "wbe"/],
    ['{ expect: exists, object: cm/a/b }', /names no object/],
    ['{ expect: exists, object: web, matching: {} }', /one field or more/],
    ['{ expect: absent, object: web, after: 1s, within: 1s }', /"after" already says when/],
    ['{ expect: running, object: web }', /has no field "object"/],
    ['{ expect: exists, object: "node/${node.0}" }', /there is no \$\{node.0\}/],
    ['delete: deployment/wbe', /no earlier step created "deployment\/wbe"/],
    ['{ patch: "node/${node.1}", with: { spec: { taints: [] } } }', /Use taint/],
    [`create: ${JSON.stringify(repair({ node: '${node.101}' }))}`, /there is no \$\{node.101\}/],
    ['{ delete: cm/a, namespace: kube-system }', /stays inside its own namespaces/, { cluster: 'existing' }],
    ['{ expect: absent, object: cm/a, namespace: ops }', /stays inside its own namespaces/, { cluster: 'existing' }],
  ])
    it(`refuse ${step}`, () =>
      expect(() => load(stepFile('create: deployment.yaml', step), {}, timing)).to.throw(message));
});
