import { apiServerFlags } from '#lib/cluster/embedded/flags.js';
import { expect } from 'chai';

describe("the embedded API server's WatchList gate", () => {
  for (const [version, etcdVersion, off] of [
    ['1.34.3', '3.4.16', true],
    ['1.34.3', '3.5.12', true],
    ['1.34.3', '3.4.31', false],
    ['1.34.3', '3.5.21', false],
    ['1.31.4', '3.4.16', false],
    ['1.38.0-beta.0', '3.4.16', false],
  ]) {
    it(`is ${off ? 'switched off' : 'left alone'} on ${version} with etcd ${etcdVersion}`, () => {
      const flags = apiServerFlags({ version, etcdVersion, folder: '.' }, { apiServerFlags: [] });
      expect(flags.includes('--feature-gates=WatchList=false')).to.equal(off);
    });
  }
});
