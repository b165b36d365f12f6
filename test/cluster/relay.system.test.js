import { Relay } from '#lib/cluster/relay/relay.js';
import { expect } from 'chai';
import { execa } from 'execa';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { folderWith } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';

describe("the relay, holding the controller manager's certificate as it does on kind", () => {
  let cluster, relay, manager, stranger, ca;

  async function certificateFor(name) {
    const cwd = folderWith();
    await execa(
      'openssl',
      ['req', ...`-x509 -newkey rsa:2048 -nodes -keyout key -out cert -days 1 -subj /CN=${name}`.split(' ')],
      { cwd },
    );
    return {
      cert: readFileSync(join(cwd, 'cert'), 'utf8'),
      key: readFileSync(join(cwd, 'key'), 'utf8'),
      file: join(cwd, 'cert'),
    };
  }

  /** Who the API server takes a caller of the relay for, or the status with which it refuses. */
  async function whoIs({ cert, key, token, localAddress }) {
    const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
    const call = request(`${relay.url}/apis/authentication.k8s.io/v1/selfsubjectreviews`, {
      method: 'POST',
      agent: false,
      ca,
      cert,
      key,
      headers,
      localAddress,
    });
    const [response] = await once(call.end('{}'), 'response');
    return (await json(response)).status.userInfo?.username ?? response.statusCode;
  }

  before(async () => {
    [manager, stranger] = await Promise.all([certificateFor('manager'), certificateFor('manager')]);
    cluster = await startCluster({ apiServerFlags: [`--client-ca-file=${manager.file}`] });
    const read = (name) => readFileSync(join(dirname(cluster.kubeconfig), name), 'utf8');
    ca = read('apiserver.crt');
    const upstream = { host: '127.0.0.1', port: Number(new URL(cluster.api.server).port), ca };
    relay = await Relay.start({
      host: '127.0.0.1',
      callers: ['127.0.0.1'],
      serving: { cert: ca, key: read('apiserver.key') },
      upstream,
      identity: manager,
    });
  });
  after(() => (relay.close(), cluster.stop()));

  it('presents it for the caller that holds it', async () => {
    expect(await whoIs(manager)).to.equal('manager');
  });

  it('lends it to no caller without it, nor to one with a look-alike', async () => {
    expect([await whoIs({}), await whoIs(stranger)]).to.deep.equal([403, 403]);
  });

  it("passes a controller's own token on in its place", async () => {
    const { token } = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8')).users[0].user;
    expect(await whoIs({ ...manager, token })).to.equal('evictest');
  });

  it('hangs up on any other address', async () => {
    expect(await whoIs({ ...manager, localAddress: '127.0.0.2' }).catch(({ code }) => code)).to.equal('ECONNRESET');
  });
});
