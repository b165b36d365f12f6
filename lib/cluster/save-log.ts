import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { maskedMessage } from '../support/masking.js';

/** With `--v=8`, a program prints the bodies of its requests in these rows. */
const HEX_DUMP = /\b[0-9a-f]{8} {2}[0-9a-f]{2} /;

/** Copies the log of one of Kubernetes' programs into a report, without what it quotes of the user's objects. */
export async function saveLog(source: string, target: string): Promise<void> {
  await mkdir(dirname(target), { recursive: true });
  await pipeline(async function* () {
    for await (const line of createInterface({ input: createReadStream(source), crlfDelay: Infinity }))
      if (!HEX_DUMP.test(line)) yield `${maskedMessage(line)}\n`;
  }, createWriteStream(target));
}
