import type { KubeObject } from '../../input/objects.js';
import { InputError } from '../../support/input-error.js';
import { parseTaint } from '../../model/kubernetes/taint.js';
import type { Values } from '../../settings/options.js';
import type { Question } from './audit.js';
import { readInputs, STDIN } from './from-files.js';
import { Nodes } from './nodes.js';
import { hiddenPodWarnings, passedOver, type PassedOver } from './passed-over.js';
import { readRequired } from './required.js';
import { workloadsOf, type Found, type AuditedWorkload } from './workload.js';

export interface Gathered {
  workloads: AuditedWorkload[];
  question: Question;
  passedOver: PassedOver[];
  warnings: string[];
}

/** Reads what the call names. The cluster gives whatever the call leaves open: the workloads, the taints, or both. */
export async function gather(paths: readonly string[], options: Values<'audit'>): Promise<Gathered> {
  const { kubeconfig, context } = options;
  checkCall(paths, options);
  const taints = options.taints.map(parseTaint);
  const { required, warnings: ofRequired } = readRequired(options.tolerationsFrom);
  const { manifests, warnings: ofFiles } = await readInputs(paths);

  let found: Found[] = manifests;
  let warnings = [...ofRequired, ...ofFiles];
  let nodes: KubeObject[] = manifests.map(({ object }) => object).filter(isNode);
  let runtimeClasses: KubeObject[] = manifests.map(({ object }) => object).filter(isRuntimeClass);
  let namespace = options.namespace ?? 'default';
  let origin = paths.map((path) => (path === '-' ? STDIN : path)).join(', ');

  if (kubeconfig && (paths.length === 0 || taints.length === 0)) {
    const [{ Api }, cluster] = await Promise.all([import('../../kube/client/api.js'), import('./from-cluster.js')]);
    const api = await Api.connect({ kubeconfig, context });
    try {
      namespace = options.namespace ?? api.namespace;
      if (taints.length === 0) nodes = await cluster.listNodes(api);
      runtimeClasses = [...runtimeClasses, ...(await cluster.listRuntimeClasses(api))];
      if (paths.length === 0) {
        const listed = await cluster.listWorkloads(api, options.allNamespaces ? undefined : namespace);
        found = listed.objects.map((object) => ({ object }));
        warnings = [...warnings, ...listed.warnings];
        origin = options.allNamespaces ? api.server : `the namespace ${namespace} at ${api.server}`;
      }
    } finally {
      api.close();
    }
  }

  const workloads = found.flatMap((each) => workloadsOf(each, namespace, runtimeClasses));
  const audited = new Set(workloads.map((workload) => workload.found));
  const others = manifests.filter((manifest) => !audited.has(manifest) && !isNode(manifest.object));
  warnings = [...warnings, ...others.flatMap(hiddenPodWarnings)];
  if (workloads.length === 0) {
    const fix =
      paths.length > 0
        ? 'Give it Pods, or objects with a pod template or a list of tolerations'
        : 'Choose a namespace with -n';
    throw new InputError([`There are no workloads in ${origin}. ${fix}.`, ...warnings.slice(0, 10)].join('\n'));
  }
  const useNodes = taints.length === 0 && (nodes.length > 0 || !!kubeconfig);
  if (taints.length === 0 && required.length === 0 && !useNodes) {
    throw new InputError(
      'There is no taint to audit against. Give --taint key=value:NoExecute, --tolerations-from FILE or --kubeconfig FILE.',
    );
  }
  const question = { taints, required, ...(useNodes && { nodes: new Nodes(nodes) }) };
  return { workloads, question, passedOver: others.map(passedOver), warnings };
}

function isNode({ apiVersion, kind }: KubeObject): boolean {
  return apiVersion === 'v1' && kind === 'Node';
}

function isRuntimeClass({ apiVersion, kind }: KubeObject): boolean {
  return apiVersion.startsWith('node.k8s.io/') && kind === 'RuntimeClass';
}

function checkCall(paths: readonly string[], { kubeconfig, namespace, allNamespaces }: Values<'audit'>): void {
  if (paths.length === 0 && !kubeconfig) {
    throw new InputError(
      'There is nothing to audit. Name files or folders, "-" for standard input, or --kubeconfig FILE.',
    );
  }
  if (allNamespaces && (paths.length > 0 || namespace !== undefined)) {
    throw new InputError('--all-namespaces reads a whole cluster. Leave out -n and the files.');
  }
}
