import { findBinaries } from '#lib/cluster/embedded/binaries/find.js';
import { commandLine } from '#lib/support/command-line.js';
import { join } from 'node:path';
import { folderWith, ROOT } from './cli.js';

/** A folder for --binaries: the real programs, with one of planted-faults.js in the controller manager. */
export async function binariesWithFault(fault, version = '1.34.3') {
  const real = await findBinaries({ version, signal: new AbortController().signal, onProgress() {} });
  const script = (...words) => `#!/bin/sh\nexec ${commandLine(...words)} "$@"\n`;
  return folderWith({
    'kube-apiserver': script(real.apiServer),
    'kube-controller-manager': script(
      process.execPath,
      join(ROOT, 'test/support/faulty-controller.js'),
      fault,
      real.controllerManager,
    ),
  });
}
