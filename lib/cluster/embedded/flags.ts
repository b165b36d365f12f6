import { join } from 'node:path';
import { atLeast } from '../../model/kubernetes/version.js';
import type { Wiring } from '../cluster.js';
import { flagsForGates } from '../flags/consequences.js';
import { mergeFlags, usersFlags } from '../flags/merge.js';
import { QUICK_AUTOSCALERS, QUICK_VOLUMES } from '../flags/tuning.js';

export interface Layout {
  version: string;
  /** Absent if etcd does not say. */
  etcdVersion?: string;
  folder: string;
  /** The API server's. */
  port: number;
}

/** The default of 20 evicts under 7 pods a second, which scenarios side by side would queue up behind. */
const UNTHROTTLED = ['--kube-api-qps=5000', '--kube-api-burst=10000'];

export const QUICK_HEARTBEAT_MS = 1000;

/**
 * etcd asks for no credentials, so it listens on sockets in the work folder, which only its owner can enter. The names
 * count from that folder: a socket's path may have only 107 bytes, and etcd 3.4 takes only the form host:port.
 */
export const ETCD_SOCKETS = { client: 'etcd.socket:2379', peer: 'etcd.socket:2380' };

export function etcdFlags({ folder }: Layout): string[] {
  const [client, peer] = [`unix://${ETCD_SOCKETS.client}`, `unix://${ETCD_SOCKETS.peer}`];
  return [
    `--data-dir=${join(folder, 'etcd')}`,
    `--listen-client-urls=${client}`,
    `--advertise-client-urls=${client}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
    '--unsafe-no-fsync',
    '--heartbeat-interval=10',
    '--election-timeout=50',
  ];
}

export function apiServerFlags({ version, etcdVersion, folder, port }: Layout, wiring: Wiring): string[] {
  const ours = [
    `--etcd-servers=unix://${ETCD_SOCKETS.client}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    `--secure-port=${port}`,
    `--cert-dir=${folder}`,
    `--token-auth-file=${join(folder, 'tokens.csv')}`,
    '--authorization-mode=RBAC',
    '--endpoint-reconciler-type=none',
    '--service-cluster-ip-range=10.96.0.0/16',
    '--allow-privileged',
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-account-key-file=${join(folder, 'accounts.pub')}`,
    `--service-account-signing-key-file=${join(folder, 'accounts.key')}`,
    ...(atLeast(version, '1.20.0') ? [] : ['--insecure-port=0']),
    // Its only clients are ours, so there is nobody to be fair to, and the queuing costs every request.
    ...(atLeast(version, '1.18.0') ? ['--enable-priority-and-fairness=false'] : []),
    ...(mustNotStreamLists(version, etcdVersion) ? ['--feature-gates=WatchList=false'] : []),
  ];
  return mergeFlags(ours, flagsForGates(wiring, version), usersFlags(wiring, 'apiServerFlags'));
}

/**
 * Streamed lists need progress notifications, which Kubernetes trusts from etcd 3.4.31 and 3.5.13. Their gate is due
 * to be locked in 1.38, and the API server refuses to start if a locked gate is switched off.
 */
function mustNotStreamLists(version: string, etcdVersion?: string): boolean {
  if (!etcdVersion || !atLeast(version, '1.32.0') || atLeast(version, '1.38.0')) return false;
  return !atLeast(etcdVersion, atLeast(etcdVersion, '3.5.0') ? '3.5.13' : '3.4.31');
}

export function controllerFlags({ version, folder }: Layout, wiring: Wiring, throttled: boolean): string[] {
  const ours = [
    `--kubeconfig=${join(folder, 'controller.kubeconfig')}`,
    '--secure-port=0',
    ...(atLeast(version, '1.24.0') ? [] : ['--port=0']),
    '--leader-elect=false',
    // As kubeadm has it, so that the controllers' real permissions are tested.
    '--use-service-account-credentials',
    `--service-account-private-key-file=${join(folder, 'accounts.key')}`,
    `--root-ca-file=${join(folder, 'apiserver.crt')}`,
    `--flex-volume-plugin-dir=${join(folder, 'volume-plugins')}`,
    QUICK_AUTOSCALERS,
    ...QUICK_VOLUMES,
    ...(wiring.relay ? ['--kube-api-content-type=application/json'] : []),
    ...(throttled ? [] : [...UNTHROTTLED, ...nodeMonitorFlags(wiring)]),
  ];
  return mergeFlags(ours, usersFlags(wiring, 'controllerManagerFlags'));
}

/** Unless nodes are meant to fail, they need no heartbeat, and a stalled harness cannot make them fail. */
function nodeMonitorFlags({ quickNodeFailure }: Wiring): string[] {
  return quickNodeFailure
    ? ['--node-monitor-grace-period=4s', '--node-monitor-period=500ms', '--node-eviction-rate=100']
    : ['--node-monitor-grace-period=720h'];
}

export function schedulerFlags({ version, folder }: Layout, wiring: Wiring): string[] {
  const ours = [
    `--kubeconfig=${join(folder, 'scheduler.kubeconfig')}`,
    '--secure-port=0',
    ...(atLeast(version, '1.23.0') ? [] : ['--port=0']),
    '--leader-elect=false',
    ...UNTHROTTLED,
  ];
  return mergeFlags(ours, usersFlags(wiring, 'schedulerFlags'));
}
