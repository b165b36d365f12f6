import { Api } from '#lib/kube/client/api.js';
import { Credentials } from '#lib/kube/client/credentials.js';
import { Transport } from '#lib/kube/client/transport.js';
import { Watch } from '#lib/kube/recorder/watch.js';
import { expect } from 'chai';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { connect, createServer } from 'node:tls';
import { answer, kubeconfigFrom, startProxy } from '../support/api-proxy.js';
import { evictest, isTainted, start, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { installKubectl } from '../support/kubectl.js';
import {
  newCertificate,
  portOf,
  splice,
  startForwardProxy,
  startSocksProxy,
  withProxyVariables,
} from '../support/network.js';
import { startIssuer } from '../support/oidc-issuer.js';

const PATH = '/api/v1/namespaces/default';
const API_VERSION = 'client.authentication.k8s.io/v1';

describe('logging in and connecting, side by side with kubectl', () => {
  let kubectl, cluster, issuer, client, token, port;

  before(async function () {
    kubectl = await installKubectl(this);
    [issuer, client] = await Promise.all([startIssuer(), newCertificate('/CN=qa/O=system:masters')]);
    const apiServerFlags = [...issuer.apiServerFlags, `--client-ca-file=${client.certFile}`];
    cluster = await startCluster({ nodes: 1, apiServerFlags });
    token = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8')).users[0].user.token;
    port = Number(new URL(cluster.api.server).port);
  });
  after(() => cluster?.stop());

  const using = (fields, files, base = cluster) =>
    kubeconfigFrom(base, (_, user) => Object.assign(user, { token: undefined }, fields), files);
  const kubectlGets = async (kubeconfig) => !(await kubectl(kubeconfig, 'get', '--raw', PATH)).failed;
  /** One try, as kubectl makes. */
  const weGet = async (kubeconfig) => {
    const transport = new Transport(await Credentials.load({ kubeconfig }));
    const reply = transport.exchange({ method: 'GET', path: PATH, timeoutMs: 20_000 });
    return reply.then(Boolean, () => false).finally(() => transport.close());
  };
  const bothGet = async (expected, newKubeconfig) =>
    expect({ kubectl: await kubectlGets(newKubeconfig()), evictest: await weGet(newKubeconfig()) }).to.deep.equal({
      kubectl: expected,
      evictest: expected,
    });
  const dryRun = (kubeconfig) => evictest(['run', '--kubeconfig', kubeconfig, '--simulated-nodes', '--dry-run']);

  describe('an exec plugin', () => {
    const exec = { apiVersion: API_VERSION, command: './plugin', interactiveMode: 'Never' };
    /** On each call it prints the next of these statuses, and then stays at the last. For `null` it fails. */
    const plugin = (statuses, { base, fields, stderr = '' } = {}) => {
      const lines = statuses.map((status) =>
        JSON.stringify(status && { apiVersion: API_VERSION, kind: 'ExecCredential', status }),
      );
      const script = `#!/bin/sh
        cd "$(dirname "$0")"; echo >>calls; printf '${stderr}' >&2
        head -n "$(wc -l <calls)" statuses | tail -n 1 | grep ExecCredential`;
      return using({ exec, ...fields }, { plugin: script, statuses: lines.join('\n'), calls: '' }, base);
    };
    const callsOf = (kubeconfig) => readFileSync(join(dirname(kubeconfig), 'calls'), 'utf8').length;
    const expirationTimestamp = '2999-01-01T00:00:00Z';

    it('runs again after a 401, though its token has not expired', async () => {
      const statuses = ['revoked', token].map((value) => ({ token: value, expirationTimestamp }));
      const [theirs, ours] = [plugin(statuses), plugin(statuses)];
      // kubectl does not repeat the refused request. It is this command's next request that gets the new token.
      expect((await kubectl(theirs, 'get', 'namespace', 'default')).exitCode).to.equal(0);
      expect([await weGet(ours), callsOf(ours), callsOf(theirs)]).to.deep.equal([true, 2, 2]);
    });

    it('runs again when its credential has expired', async () => {
      const kubeconfig = plugin([
        { token, expirationTimestamp: '2001-01-01T00:00:00Z' },
        { token, expirationTimestamp },
      ]);
      const api = await Api.connect({ kubeconfig });
      await Promise.all([api.get(PATH), api.get(PATH)]).finally(() => api.close());
      expect(callsOf(kubeconfig)).to.equal(2);
    });

    it('may give a client certificate', () =>
      bothGet(true, () => plugin([{ clientCertificateData: client.cert, clientKeyData: client.key }])));

    it('is not run for a user who has a token', () => bothGet(true, () => plugin([null], { fields: { token } })));

    it('speaks to the user on standard error', async () => {
      const kubeconfig = plugin([{ token }], { stderr: 'Enter the code ABCD' });
      for (const { stderr, exitCode } of [await kubectl(kubeconfig, 'get', '--raw', PATH), await dryRun(kubeconfig)])
        expect([exitCode, stderr]).to.deep.equal([0, 'Enter the code ABCD']);
    });

    it('is asked only once if the first login fails, and its install hint is shown', async () => {
      const declined = plugin([null, { token }]);
      const missing = using({ exec: { ...exec, command: 'no-such-plugin', installHint: 'Ask the platform team' } });
      const refusal = (kubeconfig) => Api.connect({ kubeconfig }).catch(({ message }) => message);
      expect(await refusal(declined)).to.include('./plugin failed (exit status 1)');
      expect(callsOf(declined)).to.equal(1);
      for (const said of [(await kubectl(missing, 'get', '--raw', PATH)).stderr, await refusal(missing)])
        expect(said).to.include('Ask the platform team');
    });

    it('is ended by a signal while it waits for the user', async () => {
      const script = '#!/bin/sh\necho >>"${0%/*}/calls"; sleep 20 >/dev/null 2>&1; echo >>"${0%/*}/calls"';
      const kubeconfig = using({ exec }, { plugin: script, calls: '' });
      const run = start(['run', '--kubeconfig', kubeconfig, '--simulated-nodes']);
      await until(() => callsOf(kubeconfig) > 0);
      run.child.kill('SIGTERM');
      expect([(await run.done).exitCode, callsOf(kubeconfig)]).to.deep.equal([143, 1]);
    });

    it('may fail a refresh, and the undo still restores the node', async () => {
      const [before, proxy] = [await cluster.snapshot(), await startProxy(cluster)];
      const kubeconfig = plugin([{ token: 'first' }, null, { token }], { base: proxy });
      proxy.meddle = ({ headers }) => void (headers.authorization = `Bearer ${token}`);
      const run = start(['run', 'finite-toleration', '--kubeconfig', kubeconfig, '--node', 'worker-1']);
      await run.untilEntry('finite-toleration', isTainted);
      proxy.meddle = () => undefined;
      run.child.kill('SIGINT');
      const { exitCode, all } = await run.done.finally(proxy.stop);
      expect(all).not.to.include('UNDO FAILED');
      expect([exitCode, callsOf(kubeconfig), (await cluster.snapshot()).nodes], all).to.deep.equal([
        130,
        3,
        before.nodes,
      ]);
    });
  });

  describe('OIDC', () => {
    // The API server reads the issuer's keys some seconds after it starts.
    before(() => until(() => kubectlGets(using({ token: issuer.idToken(600) }))));

    for (const id of ['basic', 'form'])
      it(`refreshes an expired token, for the client "${id}"`, () =>
        bothGet(true, () => using(issuer.user({ 'client-id': id }))));

    it('is refused with a spent refresh token, and shows no secret', async () => {
      const kubeconfig = using(issuer.user({ 'client-id': 'form', 'refresh-token': 's3cret-spent' }));
      expect(await kubectlGets(kubeconfig)).to.equal(false);
      const { message } = await Api.connect({ kubeconfig }).catch((error) => error);
      expect(message).to.include('invalid_grant').and.include('Log in again').and.not.include('s3cret');
    });

    it('saves the new refresh token, so that kubectl and evictest can take turns', async () => {
      const kubeconfig = using(issuer.user());
      for (const gets of [weGet, kubectlGets, weGet, kubectlGets]) {
        expect(await gets(kubeconfig)).to.equal(true);
        const text = readFileSync(kubeconfig, 'utf8');
        writeFileSync(kubeconfig, text.replace(/eyJ[\w-]+\.[\w-]+\.[\w-]+/, issuer.idToken(-60)));
      }
    });
  });

  describe('a proxy', () => {
    const SERVER = 'api.cluster.invalid:6443';
    // Only the proxy knows this name, so a request succeeds exactly if it goes through the proxy.
    const behindProxy = (fields) =>
      kubeconfigFrom(cluster, (entry) =>
        Object.assign(entry, { server: `https://${SERVER}`, 'tls-server-name': 'kubernetes' }, fields),
      );
    let proxy;
    before(async () => (proxy = await startForwardProxy(port)));

    for (const [variables, used] of [
      ['HTTPS_PROXY=http://PROXY', true],
      ['https_proxy=PROXY', true],
      ['HTTPS_PROXY=http://PROXY https_proxy=http://other.invalid', true],
      ['HTTP_PROXY=http://PROXY', false],
      ['ALL_PROXY=http://PROXY', false],
      ['npm_config_https_proxy=http://PROXY', false],
      ['HTTPS_PROXY=http://PROXY npm_config_no_proxy=*', true],
      ['HTTPS_PROXY=http://PROXY NO_PROXY=*', false],
      ['HTTPS_PROXY=http://PROXY NO_PROXY=other.invalid,CLUSTER.invalid', false],
      ['HTTPS_PROXY=http://PROXY no_proxy=*.cluster.invalid:6443', false],
      ['HTTPS_PROXY=http://PROXY NO_PROXY=cluster.invalid:443,uster.invalid,.api.cluster.invalid', true],
    ]) {
      it(`is ${used ? 'used' : 'not used'} with ${variables}`, () => {
        const pairs = variables.split(' ').map((pair) => pair.replace(/PROXY$/, proxy.address).split('='));
        return withProxyVariables(Object.fromEntries(pairs), () => bothGet(used, behindProxy));
      });
    }

    it('may be SOCKS5, which then looks up the name', async () => {
      const { address, names } = await startSocksProxy(port);
      await bothGet(true, () => behindProxy({ 'proxy-url': `socks5://${address}` }));
      expect(names).to.deep.equal(['api.cluster.invalid', 'api.cluster.invalid']);
    });

    it('in proxy-url comes before the environment, and gets its password', async () => {
      proxy.requests.length = 0;
      await withProxyVariables({ HTTPS_PROXY: 'http://other.invalid', NO_PROXY: '*' }, () =>
        bothGet(true, () => behindProxy({ 'proxy-url': `http://qa:p%40ss@${proxy.address}` })),
      );
      const wanted = [SERVER, `Basic ${btoa('qa:p@ss')}`];
      const seen = proxy.requests.map(({ url, headers }) => [url, headers['proxy-authorization']]);
      expect(seen).to.deep.equal([wanted, wanted]);
    });
  });

  it('trusts an intermediate authority that the kubeconfig names, and no other', async () => {
    const root = await newCertificate('/CN=root');
    const [intermediate, sibling] = await Promise.all(['/CN=one', '/CN=two'].map((name) => newCertificate(name, root)));
    const ca = readFileSync(join(dirname(cluster.kubeconfig), 'apiserver.crt'));
    const front = await portOf(
      createServer(await newCertificate('/CN=front', intermediate), (socket) =>
        splice(socket, connect({ host: '127.0.0.1', port, ca })),
      ),
    );
    const trusting = (authority) => () =>
      kubeconfigFrom(cluster, (entry) =>
        Object.assign(entry, { server: `https://127.0.0.1:${front}`, 'certificate-authority': authority.certFile }),
      );
    await bothGet(true, trusting(intermediate));
    await bothGet(false, trusting(sibling));
  });

  it('refuses a token that ends in a newline, in a plain sentence', async () => {
    const kubeconfig = using({ token: `${token}\n` });
    const { exitCode, all } = await dryRun(kubeconfig);
    expect([await kubectlGets(kubeconfig), exitCode]).to.deep.equal([false, 2]);
    expect(all).to.include('the token holds a line break').and.not.include(token).and.not.include('    at ');
  });

  describe('Retry-After', () => {
    let proxy;
    before(async () => (proxy = await startProxy(cluster)));
    after(() => proxy.stop());
    /** Refuses the first request that matches. Answers with the times of all that do. */
    const refuseOnce = (pattern, seconds) => {
      const times = [];
      proxy.meddle = ({ url }, response) =>
        pattern.test(url) &&
        times.push(performance.now()) === 1 &&
        answer(response.setHeader('retry-after', seconds), 429, 'slow down');
      return times;
    };

    it('is waited out in full', async () => {
      const api = await Api.connect(proxy);
      for (const gets of [() => kubectlGets(proxy.kubeconfig), () => api.get(PATH)]) {
        const times = refuseOnce(/default$/, 2);
        expect(await gets()).to.be.ok;
        expect(times[1] - times[0]).to.be.at.least(2000);
      }
      api.close();
    });

    it('is waited out by a watch too', async () => {
      const [api, stop] = [await Api.connect(proxy), new AbortController()];
      const { resourceVersion } = await api.list('/api/v1/nodes');
      const times = refuseOnce(/watch=true/, 1);
      await new Watch(api, '/api/v1/nodes', resourceVersion, { onResumed: () => stop.abort() }).run(stop.signal);
      api.close();
      expect(times[1] - times[0]).to.be.at.least(1000);
    });

    it('does not hold back the undo after a signal', async () => {
      const api = await Api.connect(proxy);
      const times = refuseOnce(/default$/, 50);
      const reply = api.get(PATH);
      await until(() => times.length > 0);
      api.giveUpIn(8000);
      expect(await reply.finally(() => api.close())).to.include({ kind: 'Namespace' });
    });
  });
});
