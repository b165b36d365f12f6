import { expect } from 'chai';
import { PARTS, readPart, resultsOf, withFieldsOf } from './corpus.js';

describe('the corpus of stored histories and audit logs', () => {
  for (const name of Object.keys(PARTS))
    it(`${name} gets the verdicts and the messages that are stored with it`, async () => {
      const { files, results } = readPart(name);
      const today = await resultsOf(name, files);
      expect(today.map(({ id }) => id)).to.eql(results.map(({ id }) => id)).and.not.be.empty;
      for (const [index, stored] of results.entries())
        expect(withFieldsOf(stored, today[index]), stored.id).to.eql(stored);
    });
});
