import { whyNoRules } from '../../../cluster/devices/gates.js';
import { InputError } from '../../../support/input-error.js';
import { CONTROLLER } from '../controller/target.js';
import { stepSource } from '../generate.js';
import type { HuntTarget } from '../target.js';
import { deviceMoves } from './moves.js';

/** Kubernetes' device taint controller. */
export const DEVICES: HuntTarget = {
  ...CONTROLLER,
  name: 'the device taint controller',
  clusterNeeds: CONTROLLER.clusterNeeds.map((needs) => ({ ...needs, devices: true })),
  on({ cluster: { api, controller, devices, whyNoDevices } }) {
    if (!devices) throw new InputError(`--devices needs device taints, which ${whyNoDevices ?? ''}.`);
    if (!devices.rules) throw new InputError(`--devices needs DeviceTaintRules, which ${whyNoRules(api.version)}.`);
    const offer = { nodes: 1, faults: controller !== undefined };
    return stepSource(offer, (random) => deviceMoves(random, offer));
  },
};
