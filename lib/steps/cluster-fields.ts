import { z } from 'zod';
import { text } from './fields.js';

const FLAG = 'a flag, such as --name=value';
const flagsFor = (program: string) =>
  z
    .array(text(FLAG).startsWith('--', { error: FLAG }), { error: 'a list of flags' })
    .optional()
    .describe(`Flags for ${program}. Only the settings file and scripts can have one that names a path or an address.`);

/** What a step file's needs and the settings file can both ask of a cluster. */
export const CLUSTER_FIELDS = {
  featureGates: z
    .record(z.string(), z.boolean({ error: 'true or false for each gate' }), {
      error: 'a mapping, such as { DRADeviceTaints: true }',
    })
    .optional()
    .describe('Feature gates for every program of the cluster.'),
  apiServerFlags: flagsFor('kube-apiserver'),
  controllerManagerFlags: flagsFor('kube-controller-manager'),
  schedulerFlags: flagsFor('kube-scheduler'),
  setup: z
    .array(text('a file or a folder of manifests'), { error: 'a list of files or folders, such as [config/crd]' })
    .optional()
    .describe('Manifests that are applied once, before any scenario starts. A path counts from this file.'),
};
