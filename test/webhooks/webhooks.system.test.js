import { expect } from 'chai';
import { testVerdicts } from '../steps/verdict-tests.js';
import { WEBHOOKS } from './cases.js';

describe("a chart's admission webhooks", () => {
  const resultsOf = testVerdicts(WEBHOOKS, { repeat: 2 });
  const remarksOf = (id) =>
    resultsOf(id)
      .flatMap(({ remarks }) => remarks)
      .join('\n');

  it('says which webhook counts as always up', () => {
    expect(remarksOf('has-a-url')).to.include('gate.example.test counts as always up, because it has a url');
    expect(remarksOf('service-elsewhere')).to.include('the scenario has no Service other');
  });

  it('has no remark on a webhook that is served', () => {
    expect(remarksOf('two-replicas')).not.to.match(/webhook/i);
  });
});
