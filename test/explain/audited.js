import { findBinaries } from '#lib/cluster/embedded/binaries/find.js';
import { commandLine } from '#lib/support/command-line.js';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, folderWith } from '../support/cli.js';

/** As on EKS and AKS: the bodies of writes to nodes, pods and Events, and the metadata of all else. It adds the bodies for devices. */
export const POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    {
      level: 'RequestResponse',
      verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'],
      resources: [
        { group: '', resources: ['nodes', 'nodes/*', 'pods', 'pods/*', 'events'] },
        { group: 'resource.k8s.io' },
      ],
    },
    { level: 'Metadata' },
  ],
};

/** Runs the command with audit logging on. `folder` gets its reports in `run`, and one log for each control plane. */
export async function recordAudited(args, version, folder) {
  const real = await findBinaries({ version, signal: new AbortController().signal, onProgress() {} });
  writeFileSync(join(folder, 'policy.json'), JSON.stringify(POLICY));
  const flags = [
    `--audit-policy-file=${folder}/policy.json`,
    '--audit-log-maxsize=2000',
    `--audit-log-path=${folder}/audit-`,
  ];
  const binaries = folderWith({
    'kube-apiserver': `#!/bin/sh\nexec ${commandLine(real.apiServer, ...flags)}$$.log "$@"\n`,
    'kube-controller-manager': `#!/bin/sh\nexec ${commandLine(real.controllerManager)} "$@"\n`,
  });
  const outcome = await evictest([...args, '--binaries', binaries]);
  cpSync(outcome.out, join(folder, 'run'), { recursive: true });
  return outcome;
}
