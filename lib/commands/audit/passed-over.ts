import { placeIn } from '../../input/documents.js';
import { listsNamed } from '../../input/json.js';
import type { Manifest } from '../../input/objects.js';
import { otherUseOf } from './custom-resources.js';
import { nameOf } from './workload.js';

/** An object in the files that the audit says nothing about. */
export interface PassedOver {
  kind: string;
  namespace?: string;
  name: string;
  reason: string;
  file: string;
  line: number;
}

/** Kubernetes' own groups have no dot in their names, or end in k8s.io. */
const BUILT_IN_GROUP = /^([^./]+|[^/]+\.k8s\.io)\/|^[^/]+$/;

export function passedOver({ object, file, line }: Manifest): PassedOver {
  const { apiVersion, kind, metadata } = object;
  const reason =
    otherUseOf(object) ??
    (BUILT_IN_GROUP.test(apiVersion)
      ? 'it makes no pods'
      : 'it has no list of tolerations. If its operator makes pods, audit those');
  return {
    kind,
    ...(metadata?.namespace && { namespace: metadata.namespace }),
    name: nameOf(object),
    reason,
    file,
    line,
  };
}

/** Pods in a shape that only their operator knows must not pass in silence. */
export function hiddenPodWarnings({ object, source, path }: Manifest): string[] {
  if (object.kind === 'ControllerRevision' || listsNamed(object, (key) => key === 'containers').length === 0) return [];
  const fix = object.kind === 'Template' ? 'Pipe in the output of "oc process"' : 'Audit the workloads made from it';
  return [`${placeIn(source, path)}: this ${object.kind} has containers, but is not a known kind of workload. ${fix}.`];
}
