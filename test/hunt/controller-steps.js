import { CONTROLLER } from '#lib/commands/hunt/controller/target.js';

/** The steps of a hunt in the taint controller, on simulated nodes unless their number is given. */
export function controllerSteps(seed, number, { nodes, faults = true } = {}) {
  const cluster = { workers: nodes && Array(nodes), controller: faults ? {} : undefined };
  return CONTROLLER.on({ cluster }).generate(seed, number);
}
