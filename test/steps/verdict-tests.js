import { expect } from 'chai';
import { evictest, folderWith, scriptWith } from '../support/cli.js';
import { NIGHTLY } from '../support/experiments.js';

const wordsOf = ({ reason, violations }) => [reason, ...violations.map(({ message }) => message)].join('\n');

/**
 * Runs the files of a table together, and makes a test of each. At night it asks for the same verdict `repeat` times,
 * and with `REPEAT=20` 20 times. It answers with a function that gives the results of one id.
 */
export function testVerdicts(files, { scripts = {}, repeat = 1, beside = {}, exitCode = 1, flags = [] } = {}) {
  const times = Number(process.env.REPEAT ?? (NIGHTLY ? repeat : 1));
  let outcome;
  before(async function () {
    this.timeout(times * this.timeout());
    const texts = Object.fromEntries(Object.entries(files).map(([id, [text]]) => [`${id}.yaml`, text]));
    const source = Object.entries(scripts).map(
      ([id, [body]]) => `scenario('${id}', { needs: { nodes: 3 } }, async (t) => { ${body} });`,
    );
    const names = [...Object.keys(texts), ...(source.length > 0 ? [scriptWith(source.join('\n'))] : [])];
    outcome = await evictest(['run', ...names, '--repeat', `${times}`, ...flags], {
      cwd: folderWith({ ...beside, ...texts }),
    });
    expect(outcome.run, outcome.all).to.be.an('object');
  });
  it(`exits ${exitCode}`, () => expect(outcome.exitCode, outcome.all).to.equal(exitCode));
  const resultsOf = (id) => outcome.run.results.filter((result) => result.id === id);

  for (const [id, [, verdicts, words = /^/]] of Object.entries({ ...files, ...scripts }))
    it(`${id}: ${[verdicts].flat().join(' or ')}`, () => {
      expect(resultsOf(id)).to.have.length(times);
      for (const result of resultsOf(id)) {
        expect(result.verdict, wordsOf(result)).to.be.oneOf([verdicts].flat());
        expect(wordsOf(result)).to.match(words);
      }
    });
  return resultsOf;
}
