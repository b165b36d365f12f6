import { isA } from './kinds.js';
import type { KubeObject } from './objects.js';

/** What a HorizontalPodAutoscaler asks for when it has no metrics. */
export interface Scaling {
  reference: { apiVersion: string; kind: string; name: string };
  least: number;
  most: number;
}

interface AutoscalerSpec {
  scaleTargetRef?: Partial<Scaling['reference']> | null;
  minReplicas?: number | null;
  maxReplicas?: number | null;
}

/** Nothing, for any other object. */
export function scalingOf(object: KubeObject): Scaling | undefined {
  if (!isA(object, 'HorizontalPodAutoscaler')) return undefined;
  const { scaleTargetRef, minReplicas, maxReplicas } = (object.spec ?? {}) as AutoscalerSpec;
  const { apiVersion = '', kind = '', name = '' } = scaleTargetRef ?? {};
  return { reference: { apiVersion, kind, name }, least: minReplicas ?? 1, most: maxReplicas ?? Infinity };
}

/** An autoscaler leaves a workload alone that was scaled to zero. */
export function scaled(replicas: number, { least, most }: Pick<Scaling, 'least' | 'most'>): number {
  return replicas === 0 ? 0 : Math.min(most, Math.max(least, replicas));
}
