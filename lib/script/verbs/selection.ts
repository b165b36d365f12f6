import type { PodLife } from '../../model/history/lives.js';
import type { PodSelection } from '../../model/history/pod-selection.js';
import { withoutCompleted } from '../../model/workloads/completed.js';
import { selectedPods } from '../../model/workloads/selection.js';
import { PodGroup } from './pod-group.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';

/** The scenario's pods that have a label or a name, now or later. */
export class Selection extends PodGroup {
  /** @internal */
  constructor(
    runtime: ScenarioRuntime,
    title: string,
    /** @internal */ readonly selection: PodSelection,
  ) {
    super(runtime, title);
  }

  /** @internal */
  get lives(): PodLife[] {
    return withoutCompleted(selectedPods(this.selection, this.runtime.timeline));
  }
}
