import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { WorkFolder } from '../work-folder.js';

const USERS = {
  admin: 'evictest,evictest,system:masters',
  controller: 'system:kube-controller-manager,controller',
  scheduler: 'system:kube-scheduler,scheduler',
};
export type User = keyof typeof USERS;

/** Makes the keys and tokens of a new control plane. What it returns writes one user's kubeconfig. */
export async function createIdentities(folder: WorkFolder): Promise<(user: User, server: string) => Promise<string>> {
  const { privateKey, publicKey } = generateKeyPairSync('ec', {
    namedCurve: 'P-256',
    privateKeyEncoding: { type: 'sec1', format: 'pem' },
    publicKeyEncoding: { type: 'spki', format: 'pem' },
  });
  const tokens = new Map(Object.keys(USERS).map((user) => [user, randomBytes(24).toString('hex')]));
  await folder.write('accounts.key', privateKey);
  await folder.write('accounts.pub', publicKey);
  await folder.write(
    'tokens.csv',
    Object.entries(USERS)
      .map(([user, row]) => `${tokens.get(user) ?? ''},${row}\n`)
      .join(''),
  );

  return (user, server) =>
    folder.write(
      `${user}.kubeconfig`,
      JSON.stringify({
        apiVersion: 'v1',
        kind: 'Config',
        clusters: [
          { name: 'embedded', cluster: { server, 'certificate-authority': join(folder.path, 'apiserver.crt') } },
        ],
        users: [{ name: user, user: { token: tokens.get(user) } }],
        contexts: [{ name: 'embedded', context: { cluster: 'embedded', user } }],
        'current-context': 'embedded',
      }),
    );
}
