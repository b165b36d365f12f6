import type { PodLife } from '../../model/history/lives.js';
import type { RecordedOperator } from '../../model/history/operators.js';
import type { Span } from '../../model/history/span.js';
import type { Timeline } from '../../model/history/timeline.js';
import type { Deadline } from '../../model/rules/deadlines/deadlines.js';
import type { Evictor } from '../../model/rules/deadlines/evictor.js';
import type { PodOutcome } from '../../model/rules/deadlines/pod-outcome.js';
import { violationOf } from '../../model/rules/deadlines/violations.js';
import type { Draft } from './history/draft.js';
import type { NodeFacts } from './history/nodes.js';
import type { PodFacts } from './history/pods.js';
import type { Gap } from './servers.js';

/** What the rules of proof go by. */
export interface Case {
  draft: Draft;
  timeline: Timeline;
  /** The time that the audit logs of all servers cover. */
  log?: Span;
  gaps: Gap[];
  /** When each taint controller made each of its requests, if the logs have the controller manager at all. */
  controllerCalls?: ReadonlyMap<Evictor, number[]>;
  /** The UIDs of the pods whose violation a known bug explains. */
  explained: ReadonlySet<string | undefined>;
  operators: readonly RecordedOperator[];
  /** The logs show that devices were tainted. */
  hasDeviceTaints: boolean;
  /** The most by which another server's clock may differ from the first one's. */
  clocksApartMs: number;
  /** The steps stood in for bodies that the log does not have. */
  isGivenSteps: boolean;
  /** The steps hold up the controller in a way that no log shows. */
  hasFaults: boolean;
}

export interface PodCase extends Omit<Case, 'controllerCalls'> {
  /** Those of the outcome's evictor. */
  controllerCalls?: number[];
  outcome: PodOutcome;
  pod: PodLife;
  /** `pod namespace/name (uid)` */
  name: string;
  facts: PodFacts;
  node?: NodeFacts;
  /** Its deadlines, without the taints that it tolerates for ever. */
  deadlines: Deadline[];
}

/** What the controller would have done wrong. */
export function accusation({ outcome, timeline }: PodCase): string {
  return violationOf(outcome, timeline).message;
}
