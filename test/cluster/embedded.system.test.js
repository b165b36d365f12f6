import { expect } from 'chai';
import { evictest } from '../support/cli.js';

describe('the embedded cluster', () => {
  it("starts whatever ETCD_ variables the user's shell has", async () => {
    const env = { ETCD_VERSION: 'v3.5.21', ETCD_DATA_DIR: '/nowhere' };
    const { exitCode, all } = await evictest(['run', 'untolerated'], { env });
    expect(exitCode, all).to.equal(0);
  });
});
