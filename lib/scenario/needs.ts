/** What a scenario asks of its cluster. It is skipped on one that cannot give it. */
export interface Needs {
  /** How many nodes, all reserved at once. One unless said. */
  nodes?: number;
  /** Use more, up to this many, where the cluster has them. */
  maxNodes?: number;
  minVersion?: string;
  /** It uses `t.faults`. */
  faults?: boolean;
  /** No other scenario may share the controller: it restarts it, cuts its watches or floods it. */
  alone?: boolean;
  /** It makes a node fail. */
  nodeFailure?: boolean;
  /** It creates Deployments, DaemonSets and the like, which takes more permissions. */
  workloads?: boolean;
  /** Further flags for the API server. Only the embedded cluster can give them. */
  apiServerFlags?: string[];
  /** Every NoExecute taint that it applies. Without this list, a node must be safe under any taint. */
  taints?: string[];
}
