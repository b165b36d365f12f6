import { config } from 'chai';
import { stopSharedControlPlane } from './shared-control-plane.js';

// chai cuts a value at 40 characters, and a failure that came only once in CI must show its cause.
config.truncateThreshold = 2000;

export const mochaHooks = { afterAll: stopSharedControlPlane };
