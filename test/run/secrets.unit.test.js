import { saveLog } from '#lib/cluster/save-log.js';
import { noteSentValues } from '#lib/kube/client/sent-values.js';
import { eventEntryOf } from '#lib/kube/recorder/events.js';
import { maskedMessage } from '#lib/support/masking.js';
import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load, stepFile } from '../steps/load.js';
import { folderWith } from '../support/cli.js';

const IN_SHOP = '/api/v1/namespaces/shop';

describe('a message of Kubernetes', () => {
  before(() => {
    noteSentValues(`${IN_SHOP}/secrets`, { data: { a: btoa('decoded-4711') }, stringData: { name: 'plain-4711' } });
    noteSentValues(`${IN_SHOP}/pods`, {
      metadata: { name: 'basket', labels: { tier: 'backend-7' }, annotations: { image: 'noted-4711' } },
      spec: {
        containers: [{ command: ['basket', 'a <"b"> 4711\n  row 4711'], args: ['swordfish', 'backend-7', 'quota'] }],
        someNewField: `${'x'.repeat(450)}4711`,
      },
    });
  });

  for (const quoted of [
    'decoded-4711',
    btoa('plain-4711'),
    'noted-4711',
    'a <"b"> 4711',
    String.raw`a \u003c\"b\"\u003e 4711\n  row 4711`,
    'swordfish',
    `${'x'.repeat(450)}4711`,
  ])
    it(`loses the value ${quoted.slice(0, 50)}`, () => {
      expect(maskedMessage(`denied: "${quoted}".`)).to.match(/^denied: "\[hidden\](\\n {2}\[hidden\])?"\.$/);
    });

  it('keeps names, labels and its own words', () => {
    const message = 'pods "basket" of tier="backend-7" in shop/swordfish-0: status unknown for quota, taint {a: b}';
    expect(maskedMessage(message)).to.equal(message);
  });

  it('loses a whole object, also one that is cut short, and a log loses the bytes of a request', async () => {
    const object = `v1.Pod{Args:[]string{"never sent"}, ${'Other:nil, '.repeat(20)}}`;
    const rows = [`bad: ${object}: immutable`, `{"msg":"${object.slice(0, -1)}`, '\t00000010  34 37 31 31  |4711|'];
    const folder = folderWith({ 'raw.log': rows.join('\n') });
    await saveLog(join(folder, 'raw.log'), join(folder, 'a/saved.log'));
    expect(readFileSync(join(folder, 'a/saved.log'), 'utf8')).to.equal('bad: v1.Pod{…}: immutable\n{"msg":"v1.Pod{…\n');
  });
});

describe('a warning about an object that evictest did not create', () => {
  it('loses the value that was refused', () => {
    const message = 'Error creating: Pod "a" is invalid: spec.hostname: Invalid value: "hunter2": too odd';
    expect(eventEntryOf({ involvedObject: {}, type: 'Warning', message }).message).to.match(/Invalid value: too odd$/);
  });
});

describe('a mistake in a step file', () => {
  for (const step of [
    'create: { kind: Secret, stringData: { a: *hunter2 } }',
    '{ patch: a, with: "a: hunter2" }',
    'create: "kind: Secret\\nstringData: { a: hunter2 }"',
  ])
    it(`does not quote the value in ${step}`, () => {
      expect(() => load(stepFile('run: p', step))).to.throw(/^steps.yaml:3:\d+: (?![^]*hunter2)/);
    });
});
