import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { newCertificate, portOf } from './network.js';

const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

/** An OIDC issuer on loopback. It accepts each refresh token once, and the client `basic` only in a header. */
export async function startIssuer() {
  const tls = await newCertificate('/CN=issuer');
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const unspent = new Set();

  const refreshToken = () => [...unspent.add(randomUUID())].at(-1);
  const idToken = (seconds) => {
    const exp = Math.floor(Date.now() / 1000) + seconds;
    const signed = `${encode({ alg: 'RS256' })}.${encode({ iss: url, aud: 'qa', sub: 'qa', groups: ['system:masters'], exp })}`;
    return `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`;
  };
  const grant = (form, { authorization }) => {
    const known =
      authorization === `Basic ${btoa('basic:s3cret')}` ||
      (form.get('client_id') === 'form' && form.get('client_secret') === 's3cret');
    if (!known) return { error: 'invalid_client' };
    if (!unspent.delete(form.get('refresh_token'))) return { error: 'invalid_grant' };
    return { access_token: 'unused', token_type: 'Bearer', id_token: idToken(600), refresh_token: refreshToken() };
  };
  const server = createServer(tls, async (request, response) => {
    const body =
      request.url === '/token'
        ? grant(new URLSearchParams(await text(request)), request.headers)
        : request.url === '/keys'
          ? { keys: [publicKey.export({ format: 'jwk' })] }
          : { issuer: url, token_endpoint: `${url}/token`, jwks_uri: `${url}/keys` };
    response.writeHead(body.error ? 400 : 200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  const url = `https://127.0.0.1:${await portOf(server)}`;

  return {
    idToken,
    apiServerFlags: [
      `--oidc-issuer-url=${url}`,
      `--oidc-ca-file=${tls.certFile}`,
      '--oidc-client-id=qa',
      '--oidc-groups-claim=groups',
    ],
    /** A kubeconfig user whose id-token has expired. */
    user: (changes) => ({
      'auth-provider': {
        name: 'oidc',
        config: {
          'idp-issuer-url': url,
          'idp-certificate-authority': tls.certFile,
          'client-id': 'basic',
          'client-secret': 's3cret',
          'id-token': idToken(-60),
          'refresh-token': refreshToken(),
          ...changes,
        },
      },
    }),
  };
}
