import { proxyFor } from '#lib/kube/client/choose-proxy.js';
import { expect } from 'chai';

// Names are compared with kubectl itself in login.system.test.js. Addresses cannot be, as a direct request would leave loopback.
describe('the choice of a proxy for an address', () => {
  for (const [server, NO_PROXY, used] of [
    ['10.1.2.3:6443', '', true],
    ['10.1.2.3:6443', 'example.invalid, 10.0.0.0/8', false],
    ['11.1.2.3:6443', '10.0.0.0/8', true],
    ['10.1.2.3:6443', '10.1.2.3', false],
    ['10.1.2.3:6443', '10.1.2.3:6443', false],
    ['10.1.2.3', '10.1.2.3:6443', true],
    ['10.1.2.3', '10.0.0.0/33,.2.3,::/0,,nonsense/8', true],
    ['[fd00::1]', 'fd00::/8', false],
    ['[fd00::1]', '[fd00:0::1]:443', false],
    ['[fd00::1]', 'fd00::2', true],
    ['127.0.0.2', '', false],
    ['[::1]', '', false],
    ['localhost', '', false],
  ]) {
    it(`${server} ${used ? 'goes through it' : 'is direct'} with NO_PROXY=${NO_PROXY}`, () => {
      const proxy = proxyFor(new URL(`https://${server}`), { HTTPS_PROXY: 'proxy.invalid:3128', NO_PROXY });
      expect(proxy?.href).to.equal(used ? 'http://proxy.invalid:3128/' : undefined);
    });
  }

  it('refuses a proxy that is no URL, without showing its password', () => {
    const choose = () => proxyFor(new URL('https://cluster.invalid'), { HTTPS_PROXY: 'ftp://qa:s3cret@proxy.invalid' });
    expect(choose).to.throw(/^HTTPS_PROXY is not a proxy's URL(?!.*s3cret)/);
  });
});
