// An operator that behaves as in a pod: it takes no kubeconfig, leads by a Lease, and makes its own certificate.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:https';
import { networkInterfaces } from 'node:os';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';

const CERTS = '/apiserver.local.config/certificates/apiserver';
const read = (path) => readFileSync(path, 'utf8');
const [token, ca, namespace] = ['token', 'ca.crt', 'namespace'].map((name) =>
  read(`/var/run/secrets/kubernetes.io/serviceaccount/${name}`),
);
const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD, LEVEL } = process.env;

function send(method, path, body) {
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const headers = { authorization: `Bearer ${token}`, 'content-type': type };
  return new Promise((resolve) =>
    request({ host, port, ca, method, path, headers }, resolve).end(JSON.stringify(body)),
  );
}
const call = async (...args) => json(await send(...args));

const pod = await call('GET', `/api/v1/namespaces/${namespace}/pods/${POD}`);
const seen = { args: process.argv.slice(2), namespace, owner: pod.metadata.ownerReferences[0].kind, LEVEL };
console.log(
  `seen ${JSON.stringify({ ...seen, rule: read('/rules/main.txt'), networks: Object.keys(networkInterfaces()) })}`,
);

const secret = await call('GET', `/api/v1/namespaces/${namespace}/secrets/gauge-service-cert`);
if (secret.code === 404) {
  const name = `subjectAltName=DNS:gauge-service.${namespace}.svc`;
  const flags = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=gauge -keyout /tmp/gauge.key';
  const cert = execFileSync('openssl', [...flags.split(' '), '-addext', name], { stdio: 'pipe' }).toString();
  const stringData = { 'tls.crt': cert, 'tls.key': read('/tmp/gauge.key') };
  await call('POST', `/api/v1/namespaces/${namespace}/secrets`, {
    metadata: { name: 'gauge-service-cert' },
    stringData,
  });
  const spec = { conversion: { webhook: { clientConfig: { caBundle: btoa(cert) } } } };
  await call('PATCH', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gauges.example.com', { spec });
  await call('GET', '/api/v1/nodes');
  await call('GET', '/api/v1/nodes');
  while (read(`${CERTS}.crt`) !== cert || read(`${CERTS}.key`) !== stringData['tls.key']) await setTimeout(20);
}

createServer({ cert: read(`${CERTS}.crt`), key: read(`${CERTS}.key`) }, async (message, reply) => {
  const {
    apiVersion,
    kind,
    request: { uid, objects, desiredAPIVersion },
  } = await json(message);
  const convertedObjects = objects.map((one) => ({ ...one, apiVersion: desiredAPIVersion, spec: { converted: true } }));
  reply.setHeader('content-type', 'application/json');
  reply.end(JSON.stringify({ apiVersion, kind, response: { uid, convertedObjects, result: { status: 'Success' } } }));
}).listen(9443);

const leases = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
const [lease, spec] = [await call('GET', `${leases}/leader`), { holderIdentity: `${process.pid}` }];
if (lease.spec?.holderIdentity) throw new Error('The Lease is still held.');
await (lease.code === 404
  ? call('POST', leases, { metadata: { name: 'leader' }, spec })
  : call('PATCH', `${leases}/leader`, { spec }));

const { items } = await call('GET', '/apis/example.com/v1/gauges');
console.log(`gauges ${JSON.stringify(items.map(({ spec, status }) => ({ ...spec, ...status })))}`);
(await send('GET', '/api/v1/nodes?watch=true')).on('data', (event) => {
  if (event.includes('storage/failed')) console.log('E0101 10:00:00.0 "Observed a panic" panic="no disk"');
});
