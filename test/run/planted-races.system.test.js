import { expect } from 'chai';
import { outcomesOf } from '../support/expected-verdicts.js';
import { resultsWith } from '../support/planted-races.js';

/** With the real controller of that version, each of these scenarios is `known`. `npm run accept:planted` runs them all. */
const CASES = [
  ['timers-long', '1.34.3', ['toleration-extended', 'toleration-shortened', 'second-taint-shorter']],
  ['never-deletes', '1.32.3', ['lost-eviction', 'failed-delete']],
];

describe('scenarios that provoke a known bug, with a fault planted in the controller', () => {
  for (const [fault, version, ids] of CASES) {
    it(`fail on ${fault}, and the known bug does not hide it`, async () => {
      const results = await resultsWith(fault, ids, version);
      expect(outcomesOf(results)).to.deep.equal(Object.fromEntries(ids.map((id) => [id, 'fail'])));
    });
  }
});
