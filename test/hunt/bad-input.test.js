import { expect } from 'chai';
import { readdirSync } from 'node:fs';
import { evictest } from '../support/cli.js';

describe('evictest hunt', () => {
  it('refuses a wrong call before it starts anything', async () => {
    const calls = [
      [['--seed', 'abc'], /--seed: "abc" is not a whole number/],
      [['--for', '60'], /--for: "60" has no unit/],
      [['--history', '3'], /--history needs the --seed/],
      [['--kubernetes', '1.32.3,1.34.3'], /one version/],
      [['--timeout', '5s'], /--timeout is too short/],
      [['--control-planes', '2'], /--control-planes is for the hunt around a file/],
      [['missing.yaml'], /There is no file missing.yaml/],
      [['retaint', '--seed', '1'], /--seed is for generated histories/],
      [['retaint', '--kubernetes', '1.32.3,1.34.3'], /one version/],
      [['retaint', '--operator', 'store'], /--operator: the settings have no operator "store"/],
    ];
    for (const [args, message] of calls) {
      const { exitCode, stderr, out } = await evictest(['hunt', ...args]);
      expect([exitCode, readdirSync(out)]).to.eql([2, []]);
      expect(stderr).to.match(message);
    }
  });
});
