import { expect } from 'chai';
import { crowd, ended, failing, lostEviction, passing, Script } from './histories.js';
import { inChromium } from './in-chromium.js';

const MISSED = {
  check: 'evictedAfter',
  passed: false,
  subject: 'pod p1',
  expected: 'evicted 30.00 s after the taint',
  observed: 'evicted at 1.22 s',
  claim: { uid: 'p1', outcome: 'evicted', window: { from: 30_200, to: 32_200 } },
};
const hunted = (number) => ({ id: `hunt-1-${number}`, mode: 'hunt', kubernetes: '1.32.3', provokes: [] });
const HUNT = [passing(hunted(1), 900), lostEviction(hunted(2)), passing(hunted(3), 900)];

describe('finding things in index.html', () => {
  const { publish, open } = inChromium();
  const rowsOf = (page) =>
    page.locator('tbody tr:visible th').evaluateAll((all) => all.map((th) => th.firstChild.data.trim()));
  let url;

  before(async () => {
    const missed = new Script({ id: 'missed' }).node().pod(50, 'p1', 1).taint(200).evict(1220, 'p1');
    const histories = [
      ...Array.from({ length: 30 }, (_, index) => passing({ id: `plain-${index}` })),
      passing({ id: 'plain-0', kubernetes: '1.32.3' }),
      passing({ id: 'agent', title: "a DaemonSet's pod stays" }),
      passing({ id: 'wobbly', title: 'a pod is never lost, and is evicted on time' }),
      lostEviction(),
      missed.add(1230, 'assertion', MISSED).end(1500),
      ...[1, 2].map((repetition) => failing({ id: 'on-kind', cluster: 'kind', repetition })),
      ended('error', 'it threw', { id: 'broken' }),
      ended('skipped', 'no relay', { id: 'left-out' }),
      ended('interrupted', undefined, { id: 'unsure' }),
      crowd(40),
      ...HUNT,
    ];
    const flaky = {
      change: 'flaky',
      id: 'wobbly',
      mode: 'scenario',
      cluster: 'embedded',
      kubernetes: '1.34.3',
      runs: [],
    };
    const compared = ['2027-01-01T00:00:00Z', '2027-01-02T00:00:00Z'];
    ({ url } = await publish(histories, (run) => {
      Object.assign(run, { changes: [flaky], compared });
      run.results.find(({ kubernetes }) => kubernetes === '1.32.3').stalls = 997;
    }));
  });

  it('filters by each count, and by all that is not a plain pass', async () => {
    const page = await open(url);
    for (const [count, rows] of [
      ['1 error', ['broken']],
      ['1 skipped', ['left-out']],
      ['1 inconclusive', ['unsure']],
      ['1 flaky', ['wobbly']],
      ['all but', ['crowd', 'missed', 'on-kind', 'broken', 'unsure', 'hunt', 'lost-eviction', 'wobbly', 'left-out']],
    ]) {
      await page.click(`header button:has-text("${count}")`);
      expect(await rowsOf(page), count).to.have.members(rows);
    }
    await page.click('header [aria-pressed=true]');
    expect(await rowsOf(page)).to.have.length(40);
  });

  it('finds plurals, bug numbers, violations and typed apostrophes, and says when it finds nothing', async () => {
    const page = await open(url);
    for (const [text, row] of [
      ['DaemonSets', 'agent'],
      ['DaemonSet’s', 'agent'],
      ['#107543', 'lost-eviction'],
      ['never evicted', 'lost-eviction'],
      ['hunt-1-2', 'hunt'],
    ]) {
      await page.fill('#filter', text);
      expect(await rowsOf(page), text)
        .to.include(row)
        .and.not.include('plain-1');
    }
    await page.fill('#filter', 'never evicted');
    expect(await rowsOf(page)).to.not.include('wobbly');
    await page.fill('#filter', 'no such thing');
    expect(await page.innerText('#found')).to.include('No scenario matches');
  });

  it('applies the filter that it shows after Back from another page', async () => {
    const page = await open(url);
    await page.fill('#filter', 'agent');
    await page.goto(new URL('results.json', url).href);
    await page.goBack();
    await page.waitForSelector('#found:has-text("1 of 40")');
    expect([await page.inputValue('#filter'), await rowsOf(page)]).to.deep.equal(['agent', ['agent']]);
  });

  it('compares only the same scenarios, on one scale with titled axes, by a link from the top', async () => {
    const page = await open(url);
    await page.click('header a:has-text("deadline to eviction")');
    const first = page.locator('#lag .figures').first();
    const captions = await first.locator('figcaption').allInnerTexts();
    expect(captions.map((text) => text.split(',')[0])).to.deep.equal(
      ['1.32.3', '1.34.3'].map((version) => `embedded ${version} 1 eviction\nmedian 20 ms`),
    );
    expect(await page.locator('#lag h3').allTextContents()).to.include.members([
      'hunt on embedded',
      'crowd on embedded',
    ]);
    expect(new Set(await page.locator('#lag .share-tick').allTextContents()).size).to.equal(3);
    expect(await first.locator('svg').first().locator('.title').count()).to.equal(2);
  });

  it('draws the window that a failed expectation wanted, and no green eviction', async () => {
    const page = await open(url);
    expect(await page.innerText('tr:has(th:has-text("missed")) .causes')).to.include('30.00 s after the taint');
    await page.click('tr:has(th:has-text("missed")) a');
    const chart = page.locator('article:target .timeline');
    const [wrong, expected] = await Promise.all(
      ['.wrong', '.expected'].map((one) => chart.locator(one).first().boundingBox()),
    );
    expect([await chart.locator('.evicted').count(), expected.x - wrong.x > 400]).to.deep.equal([0, true]);
    const [box, key] = [await chart.boundingBox(), await page.locator('article:target .legend').boundingBox()];
    expect(key.y - box.y - box.height).to.be.within(0, 20);
    expect(await page.title()).to.equal('missed on 1.34.3: fail · evictest');
  });

  it('shows the failing verdict on a phone, in place of the versions that did not run', async () => {
    const page = await open(url, { viewport: { width: 390, height: 800 } });
    const row = page.locator('tr:has(th:has-text("on-kind"))');
    const { x, width } = await row.locator('.badge.fail').boundingBox();
    expect([x + width < 390, await page.evaluate(() => document.documentElement.scrollWidth)]).to.deep.equal([
      true,
      390,
    ]);
    expect(await row.innerText()).not.to.include('not run');
  });

  it('labels a red scenario that has no earlier run, and a plot whose runs stalled', async () => {
    const page = await open(url);
    const labelled = await page.locator('tr:has-text("no earlier run") th').allInnerTexts();
    expect(labelled.join()).to.include('on-kind').and.not.include('plain');
    expect(await page.locator('#lag figcaption:has-text("997 stalls") b').allInnerTexts()).to.eql(['embedded 1.32.3']);
  });

  it('opens a timeline on a phone at its violation, with the names of its lanes and a whole tip', async () => {
    const page = await open(url, { viewport: { width: 390, height: 500 } });
    await page.locator('tr:has(th:has-text("lost-eviction")) td a').first().click();
    await page.waitForFunction(() => document.querySelector('article:target svg[style]'));
    const mark = page.locator('article:target .chart .wrong').first();
    for (const one of [mark, page.locator('article:target .chart .name').first()])
      expect((await one.boundingBox()).x).to.be.within(0, 370);
    await mark.evaluate((element) => element.scrollIntoView({ block: 'end' }));
    await mark.focus();
    const { y, height } = await page.locator('#tip').boundingBox();
    expect(y + height).to.be.within(height, 500);
  });

  it('shows the filtered rows when a count is pressed from a result', async () => {
    const page = await open(url, { viewport: { width: 1000, height: 500 } });
    await page.locator('tr:has(th:has-text("plain-9")) td a').first().click();
    await page.click('[data-show="fail"]');
    await page.waitForSelector('#grid', { state: 'visible' });
    expect((await page.locator('tbody tr:visible').first().boundingBox()).y).to.be.above(0);
  });

  it('explains known, keeps the versions in view, and answers a link to a missing result', async () => {
    const page = await open(`${url}#gone/embedded/1.34.3`);
    expect(await page.innerText('#missing:visible')).to.include('no result at #gone/embedded/1.34.3');
    expect(await page.innerText('.meanings')).to.include('is known to have');
    await page.evaluate(() => scrollTo(0, 900));
    expect((await page.locator('thead th').first().boundingBox()).y).to.be.closeTo(0, 1);
  });

  for (const [name, back] of [
    ['Back', (page) => page.goBack()],
    ['All scenarios', (page) => page.click('nav:visible a:has-text("All scenarios")')],
  ])
    it(`returns to the plot that a result was opened from, by ${name}`, async () => {
      const page = await open(url);
      const link = page.locator('#rates a').last();
      await link.scrollIntoViewIfNeeded();
      const { y } = await link.boundingBox();
      await link.click();
      await page.waitForSelector('article:target');
      await back(page);
      await page.waitForSelector('#rates a:focus');
      expect((await link.boundingBox()).y).to.be.closeTo(y, 2);
    });

  it('draws no window for a pod that was deleted before its deadline', async () => {
    const deleted = new Script({ id: 'deleted' }).node().pod(50, 'p1', 3).taint(200).evict(1005, 'p1');
    deleted.add(1000, 'action', { id: 9, verb: 'delete', pod: 'p1', uid: 'p1' }).add(1004, 'ack', { id: 9 });
    const { url } = await publish([deleted.end(6000)]);
    const page = await open(`${url}#deleted/embedded/1.34.3`);
    const count = (name) => page.locator(`article:target .timeline ${name}`).count();
    expect([await count('.window'), await count('.withdrawn')]).to.eql([0, 1]);
  });

  it('counts a history with two causes under each, and says so', async () => {
    const twoCauses = ({ results: [, { violations }] }) => violations.push({ ...violations[0], knownIssue: undefined });
    const page = await open((await publish(HUNT, twoCauses)).url);
    expect(await page.locator('a:text-is("in 1 of 3 histories")').count()).to.equal(2);
    expect(await page.innerText('#findings')).to.include('do not add up: 1 history had several causes');
  });

  it('heads a hunt with its bugs, and links each to its steps, its timeline and its rate', async () => {
    const finding = { cause: 'kubernetes/kubernetes#107543', kubernetes: '1.32.3', steps: 'findings/a.yaml' };
    const hunt = await publish(HUNT, (run) => (run.findings = [{ ...finding, reproduced: { shown: 4, runs: 5 } }]));
    const page = await open(hunt.url);
    expect(await page.innerText('h1')).to.equal('The hunt met 1 known bug in 3 histories');
    expect(await page.innerText('.findings')).to.include('in 4 of 5 runs');
    expect(await page.getAttribute('a:text-is("steps")', 'href')).to.equal('./findings/a.yaml');
    await page.click('a:text-is("in 1 of 3 histories")');
    expect(await page.textContent('figure:target')).to.include('33.3% lost eviction');
    await page.click('a:text-is("timeline")');
    expect(await page.innerText('article:target h2')).to.include('hunt-1-2');
  });
});
