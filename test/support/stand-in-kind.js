import { readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { folderWith } from './cli.js';

/**
 * A PATH with nothing but shell scripts in place of kind and a container engine. "Creating" a cluster hands over the
 * kubeconfig of `cluster`, a real control plane. `logs` are the files of its export.
 * `calls()` gives each call, with the engine that kind was told to use.
 */
export function standInKind({
  cluster,
  engine = 'docker',
  version = '0.33.0',
  gateway = '',
  onDelete = ':',
  logs = {},
} = {}) {
  const pki = dirname(cluster?.kubeconfig ?? '.');
  const container = [{ NetworkSettings: { Networks: { kind: { Gateway: gateway, IPAddress: '127.0.0.1' } } } }];
  const pem = (name) => cluster && readFileSync(join(pki, name), 'base64');
  const user = { 'client-certificate-data': pem('apiserver.crt'), 'client-key-data': pem('apiserver.key') };
  const controllerKubeconfig = { clusters: [], users: [{ user }] };
  const script = (cases) => `#!/bin/sh
    echo "\${0##*/} $1 $KIND_EXPERIMENTAL_PROVIDER" >>"\${0%/*}/calls"
    for last; do :; done
    case "$*" in ${cases} esac`;
  const folder = folderWith({
    calls: '',
    kind: script(`
      version) echo kind v${version} ;;
      create*) cat '${cluster?.kubeconfig}' >"$last"; cat "\${last%/*}/kind.json" >"\${0%/*}/config" ;;
      export*) /bin/cp -R '${folderWith(logs)}/.' "$last" ;;
      delete*) ${onDelete} ;;`),
    [engine]: script(`
      -v) echo ${engine.replace('docker', 'Docker')} version 1 ;;
      inspect*) echo '${JSON.stringify(container)}' ;;
      *.crt) cat '${pki}/apiserver.crt' ;;
      *.key) cat '${pki}/apiserver.key' ;;
      *.conf) echo '${JSON.stringify(controllerKubeconfig)}' ;;`),
  });
  symlinkSync('/bin/cat', join(folder, 'cat'));
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  return {
    folder,
    env: { PATH: folder, KIND_EXPERIMENTAL_PROVIDER: '', EVICTEST_NODE_IMAGE: '' },
    calls: () =>
      read('calls')
        .split('\n')
        .map((line) => line.trim()),
    config: () => JSON.parse(read('config')),
  };
}
