import { CONTROLLER } from '#lib/commands/hunt/controller/target.js';
import { shapeOf } from '#lib/steps/shape.js';
import { scenarioOf } from '#lib/steps/to-scenario.js';
import { expect } from 'chai';
import { createHash } from 'node:crypto';
import { TIMING } from '../steps/load.js';
import { controllerSteps } from './controller-steps.js';

const EVERYTHING = { faults: true };
const many = (seed, offer, count = 400) => Array.from({ length: count }, (_, n) => controllerSteps(seed, n + 1, offer));
const scenarioFrom = (steps) => scenarioOf('generated', shapeOf({ steps }), TIMING);

describe('the generator', () => {
  const lists = many(1, EVERYTHING);

  it('gives the same steps for a seed, in any order of asking, and others for the next seed', () => {
    expect(controllerSteps(1, 77, EVERYTHING)).to.eql(lists[76]);
    const theirs = new Set(many(2, EVERYTHING, 100).map((steps) => JSON.stringify(steps)));
    expect(lists.filter((steps) => theirs.has(JSON.stringify(steps)))).to.have.length.below(3);
  });

  it('gives the steps that stored replay commands stand for', () => {
    const digest = createHash('sha256').update(JSON.stringify(lists)).digest('hex');
    expect(digest).to.equal('63d8ed74124a043614fcab230a23c765e5f2bf415de4362d4df6823d4e80efed');
  });

  it('writes only what a step file may say, and nothing long', () => {
    for (const steps of lists) expect(scenarioFrom(steps).seconds * 1000).to.be.below(CONTROLLER.longestMs);
  });

  it('uses every kind of step, toleration and moment', () => {
    const text = JSON.stringify(lists);
    const verbs = 'run taint untaint recreate delete tolerate holdReply holdRequest failRequest holdWatch'.split(' ');
    const values = ['"node":3', '"p3"', 'deadline-20ms', '"gracePeriodSeconds":0', '*:NoExecute', 'for -1s', '=v2'];
    for (const part of [...verbs.map((verb) => `{"${verb}":`), ...values]) expect(text).to.include(part);
  });

  it('swaps the taint under a pod that is being evicted, and then gives its name to a pod that must stay', () => {
    const swap =
      /{"taint":"z=v1:NoExecute"[^}]*},{"untaint":"z:NoExecute"[^}]*},{"taint":[^}]*},{"wait":"500ms"},{"recreate"/;
    expect(lists.filter((steps) => swap.test(JSON.stringify(steps)))).to.have.length.above(4);
  });

  it('keeps to what the cluster offers', () => {
    const needs = many(1, { nodes: 2, faults: false }).map((steps) => scenarioFrom(steps).needs);
    expect(needs.filter(({ faults }) => faults)).to.eql([]);
    expect(Math.max(...needs.map(({ nodes }) => nodes))).to.equal(2);
  });
});
