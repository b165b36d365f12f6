import { generateKeyPairSync, randomBytes, sign, X509Certificate } from 'node:crypto';

const DAY_MS = 86_400_000;
const TAG = { boolean: 1, integer: 2, bits: 3, bytes: 4, id: 6, text: 12, time: 23, sequence: 0x30, set: 0x31 };
/** Object identifiers, already encoded. */
const ID = {
  ecdsaWithSha256: '2a8648ce3d040302',
  commonName: '550403',
  basicConstraints: '551d13',
  alternativeNames: '551d11',
};

/** In PEM. The certificate is its own authority, so it is also the `caBundle`. */
export interface ServingCertificate {
  cert: string;
  key: string;
}

/** One value in DER, of up to 65,535 bytes. */
function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const { length: size } = body;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const sequence = (...parts: Buffer[]) => der(TAG.sequence, ...parts);
const id = (hex: string) => der(TAG.id, Buffer.from(hex, 'hex'));
const time = (ms: number) =>
  der(TAG.time, Buffer.from(`${new Date(ms).toISOString().replace(/\D/g, '').slice(2, 14)}Z`));

/** For a server at this IPv4 address, and with these DNS names. Node can read and sign a certificate, but has no call that writes one. */
export function selfSignedFor(address: string, hosts: readonly string[] = []): ServingCertificate {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const algorithm = sequence(id(ID.ecdsaWithSha256));
  const name = sequence(der(TAG.set, sequence(id(ID.commonName), der(TAG.text, Buffer.from('evictest')))));
  const yes = der(TAG.boolean, Buffer.from([0xff]));
  const ipAddress = der(0x87, Buffer.from(address.split('.').map(Number)));
  const extensions = sequence(
    sequence(id(ID.basicConstraints), yes, der(TAG.bytes, sequence(yes))),
    sequence(
      id(ID.alternativeNames),
      der(TAG.bytes, sequence(ipAddress, ...hosts.map((host) => der(0x82, Buffer.from(host))))),
    ),
  );
  const content = sequence(
    // Version 3.
    der(0xa0, der(TAG.integer, Buffer.from([2]))),
    // The first byte keeps the serial number positive.
    der(TAG.integer, Buffer.from([1]), randomBytes(15)),
    algorithm,
    name,
    sequence(time(Date.now() - DAY_MS), time(Date.now() + 365 * DAY_MS)),
    name,
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, extensions),
  );
  const signature = der(TAG.bits, Buffer.from([0]), sign('sha256', content, privateKey));
  return {
    cert: new X509Certificate(sequence(content, algorithm, signature)).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
