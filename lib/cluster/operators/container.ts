import type { Socket } from 'node:net';
import type { HostAddress } from '../webhooks/webhook-server.js';

/** Where every pod finds its token, its namespace and the cluster's certificate. */
export const ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
/** Where controller-runtime looks for its webhooks' certificate, under the folder for temporary files. */
export const SERVING_CERTS = 'k8s-webhook-server/serving-certs';

export interface Account {
  namespace: string;
  name: string;
}

/** By their absolute paths in the container. */
export type Files = Map<string, string | Buffer>;

/** Makes a port of the operator reachable for the API server, and answers with the port that it has there. */
export type Expose = (port: number, address: HostAddress) => Promise<number>;

/** What a kubelet would give the container that an operator's `run` stands in for. */
export interface Container {
  account: Account;
  /** They follow the words of `run`. */
  args: string[];
  env: Record<string, string>;
  /** Where its ConfigMaps and Secrets are mounted. */
  mountPaths: string[];
  /** What they hold now. */
  readFiles: () => Promise<Files>;
  /** From now on, the API server calls its webhooks. */
  connectWebhooks: (expose: Expose) => Promise<void>;
  /** Why the API server could not call one of them now, if it could not. `connect` reaches a port of the operator. */
  whyNotServing: (connect: (port: number) => Promise<Socket>) => Promise<string | undefined>;
}
