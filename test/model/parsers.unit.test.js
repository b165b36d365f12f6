import { expect } from 'chai';
import fc from 'fast-check';
import { formatDuration, parseDuration } from '#lib/support/duration.js';
import { InputError } from '#lib/support/input-error.js';
import { EFFECTS, formatTaint, parseTaint, parseTaintSelector } from '#lib/model/kubernetes/taint.js';
import { formatToleration, parseToleration, tolerates, tolerationOf } from '#lib/model/kubernetes/toleration.js';
import { compareVersions, isVersion, parseVersion } from '#lib/model/kubernetes/version.js';

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 2000 });
const glued = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 7 }).map((chosen) => chosen.join(''));
const ODD = [' ', '\t', '\n', '\0', '\u00a0', 'é', '💥', '"', '__proto__', 'x'.repeat(300)];
const NUMBERS = ['0', '1', '8', '15', '.', '.5', '-', '+', 'e9', '0000001', '9'.repeat(25)];
const UNITS = ['ms', 's', 'm', 'h', 'd'];
const subject = glued(
  'a',
  'k8s.io/',
  'B_1',
  '=',
  '=v',
  ':',
  '*',
  '-',
  '.',
  '/',
  ...EFFECTS.map((effect) => `:${effect}`),
  ...ODD,
);
const duration = glued(...NUMBERS, ...UNITS, ' ');

const name = fc.stringMatching(/^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/);
const key = fc.tuple(fc.constantFrom('', 'example.com/', 'node.kubernetes.io/'), name).map((parts) => parts.join(''));
const taints = fc.record(
  { key, value: name, effect: fc.constantFrom(...EFFECTS) },
  { requiredKeys: ['key', 'effect'] },
);

const PARSERS = {
  taints: {
    parse: parseTaint,
    format: formatTaint,
    near: subject,
    reads: {
      ' key1=value1:NoExecute\n': { key: 'key1', value: 'value1', effect: 'NoExecute' },
      'example.com/a=:NoSchedule': { key: 'example.com/a', effect: 'NoSchedule' },
    },
    refuses: {
      'a=b:NoExcute': 'no valid effect',
      'a=b': 'no valid effect',
      ':NoExecute': 'no valid key',
      'Example.com/a:NoExecute': 'no valid key',
      [`${'a'.repeat(64)}:NoExecute`]: 'no valid key',
      'a=b c:NoExecute': 'no valid value',
      'a=b=c:NoExecute': 'key=value:Effect',
    },
  },
  'taints to remove': {
    parse: parseTaintSelector,
    format: formatTaint,
    near: subject,
    reads: { 'a-': { key: 'a' }, 'a=other:NoExecute-': { key: 'a', effect: 'NoExecute' } },
    refuses: { '-': 'no valid key', 'a:Never-': 'no valid effect' },
  },
  tolerations: {
    parse: parseToleration,
    format: formatToleration,
    near: fc.oneof(
      subject,
      duration.map((limit) => `a=b:NoExecute for ${limit}`),
    ),
    reads: {
      '*': { operator: 'Exists' },
      'a=:NoSchedule': { key: 'a', operator: 'Equal', value: '', effect: 'NoSchedule' },
      'a:NoExecute for 1m30s': { key: 'a', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 90 },
      'a:NoExecute for 1.1h': { key: 'a', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 3960 },
      '*:NoExecute for -5s': { operator: 'Exists', effect: 'NoExecute', tolerationSeconds: -5 },
    },
    refuses: {
      'a:NoSchedule for 8s': 'must be NoExecute',
      'a:NoExecute for 1.5s': 'whole seconds',
      'a:NoExecute for 8': 'no unit',
    },
  },
  durations: {
    parse: parseDuration,
    format: formatDuration,
    near: duration,
    reads: { 0: 0, '400ms': 400, '1.5s': 1500, '1m30s': 90_000, '2 h': 7_200_000, '1.001s': 1001 },
    refuses: {
      8: 'Write 8s or 8ms',
      '': 'not a duration',
      '-1s': 'not a duration',
      '1d': 'not a duration',
      '8sec': 'not a duration',
    },
  },
  versions: {
    parse: parseVersion,
    format: (version) => version.join('.'),
    near: fc
      .tuple(
        glued('v', ' '),
        fc.array(fc.constantFrom('1', '34', '0', 'x', ''), { maxLength: 4 }),
        glued('-', '+', 'gke.1', ...ODD),
      )
      .map(([before, numbers, after]) => before + numbers.join('.') + after),
    reads: { 'v1.27.6+f67aeb3': [1, 27, 6], 'v1.30.4-eks-a737599': [1, 30, 4], 'v1.31.1+rke2r1': [1, 31, 1] },
    refuses: { 1.34: 'all three numbers', latest: 'all three numbers', '1.34.3/..': 'not a Kubernetes version' },
  },
};

for (const [what, { parse, format, near, reads, refuses }] of Object.entries(PARSERS)) {
  describe(what, () => {
    it('are read as people write them', () => {
      for (const [text, value] of Object.entries(reads)) expect(parse(text), text).to.eql(value);
    });

    it('are refused with the cause', () => {
      for (const [text, cause] of Object.entries(refuses)) expect(() => parse(text), text).to.throw(InputError, cause);
    });

    it('give, from any text, an InputError or a value that survives being written and read again', () => {
      let accepted = 0;
      holds(fc.oneof({ arbitrary: near, weight: 4 }, fc.string({ unit: 'binary' })), (text) => {
        let value;
        try {
          value = parse(text);
        } catch (error) {
          expect(error).to.be.instanceOf(InputError);
          return;
        }
        expect(parse(format(value))).to.eql(value);
        accepted += 1;
      });
      expect(accepted).to.be.above(0);
    });
  });
}

describe('round trips and order', () => {
  it('keep any valid taint, which its own toleration matches and another key’s does not', () => {
    holds(taints, (taint) => {
      expect(parseTaint(formatTaint(taint))).to.eql({ ...taint });
      const toleration = parseToleration(formatToleration(tolerationOf(taint)));
      expect([tolerates(toleration, taint), tolerates(toleration, { ...taint, key: `${taint.key}x` })]).to.eql([
        true,
        false,
      ]);
    });
  });

  it('keep any whole number of milliseconds, also when written as seconds', () => {
    holds(fc.nat(), (ms) => {
      expect([parseDuration(formatDuration(ms)), parseDuration(`${ms / 1000}s`)]).to.eql([ms, ms]);
    });
  });

  it('order versions by number, whatever the vendor adds', () => {
    const ordered = ['1.9.11', 'v1.10.2-gke.7', '1.10.10', 'v1.34.0+k3s1', '2.0.0'];
    expect(ordered.toReversed().sort(compareVersions)).to.eql(ordered);
    expect(['v1.34.3', '1.34', ''].map(isVersion)).to.eql([true, false, false]);
  });
});
