import type { Api } from '../kube/client/api.js';
import type { DeviceApi } from '../kube/device-api.js';
import type { NodeHealth } from '../model/history/entry.js';
import type { ClusterOptions } from './flags/options.js';
import type { NodeSize } from '../model/kubernetes/resources.js';
import type { Relay, RelaySettings } from './relay/relay.js';
import type { HostAddress, WebhookServer } from './webhooks/webhook-server.js';
import type { WorkFolder } from './work-folder.js';

export const CLUSTER_KINDS = ['embedded', 'kind', 'existing'] as const;
export type ClusterKind = (typeof CLUSTER_KINDS)[number];

/** What the scenarios that will run on a cluster need it to be started with. */
export interface Wiring extends Omit<ClusterOptions, 'setup'> {
  relay: boolean;
  /** A silent node is noticed in seconds, not in most of a minute. */
  quickNodeFailure: boolean;
  /** The feature gates and the APIs of device taints are on. */
  devices?: boolean;
}

export interface Startup {
  run: string;
  wiring: Wiring;
  signal: AbortSignal;
  say: (message: string) => void;
}

/** The controller manager, where it is ours to disturb. */
export interface Controller {
  relay: Relay;
  /** Kills it, and resolves when a new one is on its way. */
  restart: () => Promise<void>;
  /** Whether it runs the node lifecycle controller. */
  monitorsNodes: boolean;
}

/** What it takes to run an operator on this machine, behind a relay of its own. */
export interface OperatorHost {
  folder: WorkFolder;
  /** For a relay on loopback. */
  relaySettings: () => Promise<RelaySettings>;
  /** Where the API server can call its webhooks. */
  findAddress: () => Promise<HostAddress>;
  /** Only where containers run, and can reach this machine. */
  pods?: PodHost;
}

/** What it takes to put an operator that runs in a pod behind a relay of its own. */
export interface PodHost {
  /** For a relay that the nodes can reach. */
  relaySettings: () => Promise<RelaySettings>;
  sendSignal: (node: string, containerId: string, name: 'SIGSTOP' | 'SIGKILL') => Promise<void>;
  /** From where the API server is. */
  canConnect: (address: string, port: number) => Promise<boolean>;
}

export interface Sizing {
  /** What each worker has free for a scenario's pods. */
  largest: NodeSize;
  /** Resolves once the node offers a scenario's pods exactly this. With no size, it gets its own back. */
  set: (node: string, size?: NodeSize) => Promise<void>;
}

/** A running cluster, whoever started it. */
export interface Cluster {
  kind: ClusterKind;
  api: Api;
  kubeconfig: string;
  /** The real nodes that scenarios may use. Without them, nodes are simulated. */
  workers?: string[];
  /** Those of them that the user had cordoned. They stay so, and our pods tolerate it. */
  cordoned?: string[];
  /** The permissions that a drain needs and that this user does not have. */
  lacksForDrains?: string[];
  /** It goes away with the run, and what the run leaves on it does not matter. */
  disposable: boolean;
  /** Whether NoExecute taints may evict pods that are not ours. */
  evictBystanders: boolean;
  /** Whether its controller has the default client rate limit, so that evictions must be paced. */
  throttled: boolean;
  /** How often a simulated node must renew its lease, if at all. */
  heartbeatMs?: number;
  controller?: Controller;
  /** Why a cluster that was asked for a relay has none. It continues the words "the fault relay". */
  whyNoRelay?: string;
  /** Only if it was asked for simulated devices, and can have them. */
  devices?: DeviceApi;
  /** Why it cannot. It continues the words "device taints, which". */
  whyNoDevices?: string;
  /** Only a cluster that is the run's own has one. */
  operatorHost?: OperatorHost;
  /** The same. */
  webhookServer?: WebhookServer;
  /** Makes one of its real nodes fail or recover. */
  setHealth?: (node: string, health: NodeHealth) => Promise<void>;
  /** Where its real nodes can be made smaller. */
  sizing?: Sizing;
  /** Fires, with an error that says why, if a part of it dies. */
  failed: AbortSignal;
  /** The end of the controller manager's log, where it can be had. */
  controllerLog?: () => Promise<string>;
  saveLogs?: (folder: string) => Promise<void>;
  stop: () => Promise<void>;
}
