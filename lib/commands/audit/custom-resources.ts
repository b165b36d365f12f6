import { isObject, listsNamed, type Path, valueAt } from '../../input/json.js';
import type { KubeObject } from '../../input/objects.js';
import { isBuiltInWorkload, type PodSpec } from '../../input/pod-spec.js';

/** The API groups whose lists of tolerations do not place the pods of that object on nodes. */
const OTHER_USES: [group: RegExp, reason: string][] = [
  [/^(apps|apiextensions\.k8s\.io)$/, 'it makes no pods'],
  [/^node\.k8s\.io$/, 'its tolerations are added to the pods of its class'],
  [/^resource\.k8s\.io$/, 'its tolerations are for the taints of devices'],
  [/\.(open-cluster-management|karmada)\.io$/, 'its tolerations are for the taints of whole clusters'],
  [/(^|\.)(kyverno\.io|gatekeeper\.sh)$/, 'it is a policy about other objects'],
];

/** Why the lists in this object are not judged, if it is of such a kind. */
export function otherUseOf({ apiVersion, kind }: KubeObject): string | undefined {
  if (kind === 'Template') return 'it is a template that has not been processed';
  const [group = ''] = apiVersion.split('/');
  return OTHER_USES.find(([pattern]) => pattern.test(group))?.[1];
}

/** Every list of tolerations in a custom resource, and where one belongs in each pod template that has none. */
export function tolerationListsOf(object: KubeObject): Path[] {
  if (isBuiltInWorkload(object) || otherUseOf(object)) return [];
  const paths = listsNamed(object, (key) => key === 'containers' || /tolerations$/i.test(key)).flatMap((path) => {
    if (path[0] === 'status') return [];
    if (path.at(-1) !== 'containers') return [path];
    const isPodTemplate = path.at(-2) === 'spec' && /template$/i.test(String(path.at(-3)));
    return isPodTemplate ? [[...path.slice(0, -1), 'tolerations']] : [];
  });
  return [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
}

/** What stands beside a list and chooses nodes. Each operator has its own shapes, so any other is left out. */
export function placementBeside(object: KubeObject, list: Path): PodSpec {
  const beside = (...path: Path) => valueAt(object, [...list.slice(0, -1), ...path]);
  if (list.at(-1) !== 'tolerations') return {};
  const selector = beside('nodeSelector', 'matchLabels') ?? beside('nodeSelector');
  const isPlain = isObject(selector) && Object.values(selector).every((value) => typeof value === 'string');
  return {
    ...(isPlain && { nodeSelector: selector as Record<string, string> }),
    affinity: beside('affinity') ?? { nodeAffinity: beside('nodeAffinity') },
  };
}
