import { valueAt } from './json.js';
import { isA } from './kinds.js';
import type { KubeObject } from './objects.js';

/** Before or after the chart's other objects are created. */
export type HookPhase = 'pre' | 'post';

export interface Hook {
  /** Empty if an install does not run it: it is a test, or is for an upgrade, a rollback or an uninstall. */
  phases: HookPhase[];
  /** The lowest comes first. */
  weight: number;
  /** It is deleted when its phase has succeeded. */
  isRemoved: boolean;
}

interface Tool {
  /** The keys of its annotations. */
  keys: { hook: string; weight: string; policy: string };
  phases: Record<HookPhase, string[]>;
  removingPolicy: string;
}

/** Argo CD ignores Helm's annotations where it finds its own. */
const TOOLS: Tool[] = [
  {
    keys: {
      hook: 'argocd.argoproj.io/hook',
      weight: 'argocd.argoproj.io/sync-wave',
      policy: 'argocd.argoproj.io/hook-delete-policy',
    },
    phases: { pre: ['PreSync'], post: ['Sync', 'PostSync'] },
    removingPolicy: 'HookSucceeded',
  },
  {
    keys: { hook: 'helm.sh/hook', weight: 'helm.sh/hook-weight', policy: 'helm.sh/hook-delete-policy' },
    phases: { pre: ['pre-install', 'crd-install'], post: ['post-install'] },
    removingPolicy: 'hook-succeeded',
  },
];

/** Nothing, if it is an ordinary object. */
export function hookOf(object: KubeObject): Hook | undefined {
  const wordsAt = (key: string) => {
    const text = valueAt(object, ['metadata', 'annotations', key]);
    return typeof text === 'string' ? text.split(',').map((word) => word.trim()) : [];
  };
  const tool = TOOLS.find(({ keys }) => wordsAt(keys.hook).length > 0);
  if (!tool) return undefined;
  const { keys, phases, removingPolicy } = tool;
  const events = wordsAt(keys.hook);
  // Argo CD applies a Sync hook with the other objects, which may need it.
  if (events.includes('Sync') && !isA(object, 'Job', 'Pod')) return undefined;
  return {
    phases: (['pre', 'post'] as const).filter((phase) => phases[phase].some((event) => events.includes(event))),
    weight: Number(wordsAt(keys.weight)[0]) || 0,
    isRemoved: wordsAt(keys.policy).includes(removingPolicy) && !isA(object, 'CustomResourceDefinition'),
  };
}

/** Whether its pods have done their work by the end of an install: it is a CronJob, or a hook that is a Job or a Pod. */
export function finishesAtInstall(object: KubeObject): boolean {
  return isA(object, 'CronJob') || (isA(object, 'Job', 'Pod') && hookOf(object) !== undefined);
}
