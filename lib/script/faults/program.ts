import type { Controller } from '../../cluster/cluster.js';
import type { RunningOperator } from '../../cluster/operators/running-operator.js';
import { followControllerStart } from '../../cluster/relay/controller-start.js';
import type { Relay } from '../../cluster/relay/relay.js';
import { unlessAborted } from '../../support/clock.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import type { Fault } from './fault.js';

/** What faults are aimed at: the controller manager, or an operator. */
export interface Program {
  relay: Relay;
  operator?: RunningOperator;
  /** Kills it, and resolves when a new one is at work. */
  restart: (fault?: Fault) => Promise<void>;
  /** Ends its watches of a kind, and resolves when it has opened new ones. */
  breakWatch: (kind: string, how: 'cut' | 'expire') => Promise<void>;
}

export function operatorProgram(runtime: ScenarioRuntime, operator: RunningOperator, signal: AbortSignal): Program {
  return {
    relay: operator.relay,
    operator,
    restart: () => unlessAborted(operator.restart(), signal),
    async breakWatch(kind, how) {
      await unlessAborted(operator.breakWatch(kind, how), signal);
      if (operator.hasLostWatch)
        runtime.note(`The operator ${operator.name} did not open its watch on ${kind} again after it was cut.`);
    },
  };
}

/** `untilReady` is for a controller that begins later than the others. */
export function controllerProgram(
  runtime: ScenarioRuntime,
  controller: Controller,
  signal: AbortSignal,
  untilReady?: () => Promise<unknown>,
): Program {
  const { relay, monitorsNodes } = controller;
  return {
    relay,
    async restart(fault) {
      const start = () => runtime.write(() => restartOnce(controller));
      const listedAt = await followControllerStart(relay, start, { monitorsNodes, signal });
      fault?.listed(runtime.recording.timeOf(listedAt));
      if (untilReady) await unlessAborted(untilReady(), signal);
    },
    async breakWatch(kind, how) {
      await relay.watches.changes.until(relay.watches.break(kind, how), signal);
    },
  };
}

const restarts = new WeakMap<Controller, Promise<void>>();

/** The histories of a hunt that ask at the same time share one restart. Otherwise each would start a controller manager. */
function restartOnce(controller: Controller): Promise<void> {
  const restart = restarts.get(controller) ?? controller.restart().finally(() => restarts.delete(controller));
  restarts.set(controller, restart);
  return restart;
}
