// An image with a shell, made from this machine's own busybox, so that probes, hooks and Jobs can run on kind with no registry.
import { execa } from 'execa';
import { copyFileSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from '../support/cli.js';

export const SMALL_IMAGE = 'evictest.test/busybox:1';

/** With no command, its container waits, and stops as soon as it is told to. */
const IDLE = ['sh', '-c', 'trap exit TERM; sleep 1d & wait'];

export async function buildSmallImage() {
  const { stdout: busybox, failed } = await execa('sh', ['-c', 'command -v busybox'], { reject: false });
  if (failed) throw new Error("This needs Debian's package busybox-static.");
  const root = folderWith({});
  mkdirSync(join(root, 'bin'));
  copyFileSync(busybox, join(root, 'bin/busybox'));
  for (const name of ['sh', 'sleep', 'true', 'false']) symlinkSync('busybox', join(root, 'bin', name));
  await importImage(SMALL_IMAGE, root, ['ENV PATH=/bin', `CMD ${JSON.stringify(IDLE)}`]);
}

/** Makes an image of a folder. `instructions` are lines of a Dockerfile. */
export async function importImage(image, root, instructions) {
  const settings = instructions.flatMap((line) => ['--change', line]);
  await execa('tar', ['-C', root, '-c', '.'], { buffer: false }).pipe('docker', ['import', ...settings, '-', image]);
}
