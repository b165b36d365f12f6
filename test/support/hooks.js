import { stopSharedControlPlane } from './shared-control-plane.js';

export const mochaHooks = { afterAll: stopSharedControlPlane };
