import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { HistoryFile } from '#lib/history/history-file.js';
import { parseHistory, readHistory } from '#lib/history/read-history.js';
import { InputError } from '#lib/support/input-error.js';
import { judge } from '#lib/model/judge.js';
import { history, toJsonl } from '../support/history.js';

const A = 'a=b:NoExecute';
/** A passing history with every type of entry but a doubt. */
const ENTRIES = history({ title: 'naïve “quotes”\nand 💥' })
  .pod(0, 'p', [`${A} for 8s`])
  .pod(0, 'q', [A], { owner: 'DaemonSet/dns' })
  .stall(500, 600)
  .fault(1000, 1100, 'hold-watch')
  .tolerate(2000, 'p', [`${A} for 9s`])
  .taint(10_000, A)
  .add(10_030, 'event', { object: 'Pod/p', reason: 'TaintManagerEviction', message: 'Cancelling deletion' })
  .add(19_010, 'call', { method: 'DELETE', resource: 'pods', name: 'p', by: 'node-taint-controller' })
  .evicted(19_020, 'p')
  .failedAssertion(19_030, 'evictedAfter', 'to go', {
    passed: true,
    claim: { uid: 'p', outcome: 'evicted', window: { from: 19_000, to: 21_010 } },
  })
  .delete(19_100, 'q')
  .add(19_200, 'note', { text: 'done' })
  .add(19_200, 'settling')
  .end(30_000);
const TEXT = toJsonl(ENTRIES);
const LINES = TEXT.trimEnd().split('\n');

/** The verdict, or `refused`. Anything else that is thrown fails the test. */
function outcomeOf(text) {
  try {
    return judge(parseHistory(text, 'h.jsonl')).verdict;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    expect(error.message).to.match(/^h\.jsonl:\d+: /);
    return 'refused';
  }
}

describe('a stored history', () => {
  let folder;
  before(() => (folder = mkdtempSync(join(tmpdir(), 'evictest-history-'))));
  after(() => rmSync(folder, { recursive: true }));

  it('is on disk entry by entry, and is judged as it was live', () => {
    const file = new HistoryFile(join(folder, 'new/h.jsonl'));
    for (const [index, entry] of ENTRIES.entries()) {
      file.append(entry);
      expect(readHistory(file.path)).to.eql(ENTRIES.slice(0, index + 1));
    }
    file.close();
    expect(judge(readHistory(file.path)))
      .to.eql(judge(ENTRIES))
      .and.include({ verdict: 'pass' });
  });

  it('reads the same with a byte-order mark, CRLF and blank lines', () => {
    writeFileSync(join(folder, 'saved'), `\ufeff${LINES.join('\r\n\r\n')}`);
    expect(readHistory(join(folder, 'saved'))).to.eql(ENTRIES);
  });

  it('names a path that cannot be read or written', () => {
    for (const path of [folder, join(folder, 'missing')]) expect(() => readHistory(path)).to.throw(InputError, path);
    expect(() => new HistoryFile(folder)).to.throw(InputError, '--out');
  });

  for (const [what, text, message] of [
    ['nothing in it', '', /:1: the file is empty/],
    ['results.json in its place', '{\n  "format": 1\n}', /:1: this is not an evictest history/],
    ['a later format', TEXT.replace('"format":2', '"format":3'), /:1: .*format 3.*Upgrade/],
    ['an object for a flag', TEXT.replace('"gone":true', '"gone":{}'), /its "gone" is missing or of the wrong type/],
    ['an action that lacks its pod', TEXT.replace('"verb":"create","pod":"p"', '"verb":"create"'), /its "pod"/],
    ['another history after it', TEXT + TEXT, new RegExp(`:${LINES.length + 1}: a second history`)],
    ['a damaged line', LINES.with(3, '{"ty').join('\n'), /:4: this line is not JSON/],
    ['a time that is text', LINES.with(3, '{"type":"settling","at":"3"}').join('\n'), /:4: .*"at"/],
    ['an unknown type', LINES.with(3, '{"type":"constructor","at":3}').join('\n'), /:4: .*no known "type"/],
  ]) {
    it(`is refused with ${what}`, () => expect(() => parseHistory(text, 'h.jsonl')).to.throw(InputError, message));
  }

  it('cut at any byte is refused or inconclusive', () => {
    const bytes = Buffer.from(TEXT.trimEnd());
    const outcomes = Array.from(bytes, (_, length) => outcomeOf(bytes.toString('utf8', 0, length)));
    expect([...new Set(outcomes)]).to.eql(['refused', 'inconclusive']);
  });

  describe('gives a verdict or an InputError', () => {
    const ODD = [undefined, null, true, false, 0, -1, 0.5, 1e308, -1e308, '', 'x', '__proto__', [], [null], {}, [{}]];
    const pathsIn = (value) =>
      Object.entries(typeof value === 'object' ? value : {}).flatMap(([key, inner]) => [
        [key],
        ...pathsIn(inner).map((path) => [key, ...path]),
      ]);
    const replaced = (entries, path, value) => {
      const copy = JSON.parse(JSON.stringify(entries));
      path.slice(0, -1).reduce((inner, key) => inner[key], copy)[path.at(-1)] = value;
      return copy;
    };
    // Violations reach the signatures and the wording, which a pass does not.
    const failing = ENTRIES.map((entry) => ({
      ...entry,
      ...(entry.deleting && { at: 12_000 }),
      ...(entry.passed && { passed: false }),
    }));

    it('with any one field lost or replaced', () => {
      const outcomes = new Set();
      for (const entries of [ENTRIES, failing]) {
        for (const path of pathsIn(entries)) {
          for (const value of ODD) {
            const text = toJsonl(replaced(entries, path, value));
            expect(() => outcomes.add(outcomeOf(text)), `${path.join('.')} = ${JSON.stringify(value)}`).not.to.throw();
          }
        }
      }
      expect([...outcomes]).to.include.members(['refused', 'pass', 'fail']);
    });

    it('with its lines lost, repeated, shuffled or mixed with other text', () => {
      const own = fc.constantFrom(...LINES.slice(1));
      const lines = fc.array(fc.oneof({ arbitrary: own, weight: 60 }, fc.json(), fc.string()), {
        maxLength: 40,
        size: 'max',
      });
      const outcomes = new Set();
      fc.assert(
        fc.property(lines, (rest) => void outcomes.add(outcomeOf([LINES[0], ...rest].join('\n')))),
        { seed: 1, numRuns: 2000 },
      );
      expect([...outcomes]).to.include.members(['refused', 'inconclusive', 'fail']);
    });
  });
});
