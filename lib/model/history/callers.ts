/** Who made a call: a controller that evicts pods, any other part of the controller manager, or a user's operator. */
export type Caller = `${string}-controller` | 'controller-manager' | `operator/${string}`;

/** A pod's life notes this controller's DELETE, as no condition names it before Kubernetes 1.26. */
export const NODE_TAINT_CONTROLLER = 'node-taint-controller' satisfies Caller;

const OPERATOR = 'operator/';

export function idOfOperator(name: string): Caller {
  return `${OPERATOR}${name}`;
}

/** Its name in the settings, if the caller is an operator. */
export function operatorOf(caller: Caller): string | undefined {
  return caller.startsWith(OPERATOR) ? caller.slice(OPERATOR.length) : undefined;
}

export function isEvictingController(caller: Caller): boolean {
  return caller !== 'controller-manager' && !caller.startsWith(OPERATOR);
}
