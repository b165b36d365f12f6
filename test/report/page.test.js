import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { workloadHistory } from '../support/workload-history.js';
import { failing, lostEviction, passing, retaint, Script, sweep } from './histories.js';
import { inChromium } from './in-chromium.js';

const MARKUP = `</script></pre>]]><i id="stray" title='"'>&amp;\u0000\ud800`;
const LOST = '#lost-eviction/embedded/1.32.3';

describe('index.html in Chromium', () => {
  const { publish, open } = inChromium();
  let url;

  before(async () => {
    const early = new Script({ id: 'too-soon' }).node().pod(50, 'p1', 4).taint(200).evict(1200, 'p1').end(1300);
    const repeats = [1, 2, 3].map((repetition) => (repetition === 2 ? failing : passing)({ id: 'wobbly', repetition }));
    ({ url } = await publish(
      [retaint(), lostEviction(), passing({ id: 'lost-eviction' }), sweep(), early, ...repeats],
      (run) => {
        run.results[1].controllerLog = ['taint_eviction.go:111] "Deleting pod" pod="test/web-0"'];
      },
    ));
  });

  it('opens on the grid, failures on top, with verdicts in words', async () => {
    const page = await open(url);
    expect(await page.innerText('h1')).to.equal('2 of 5 scenarios need attention');
    expect(await page.locator('td a').allInnerTexts()).to.deep.equal([
      '✗ fail',
      '✗ fail 1/3',
      '▲ known',
      '✓ pass',
      '✓ pass',
      '✓ pass',
    ]);
    expect(await page.locator('article:visible').count()).to.equal(0);
  });

  it('plots rates, lag and the sweep', async () => {
    const page = await open(url);
    const [pass, fail] = await Promise.all(
      ['pass', 'fail'].map((name) => page.locator(`#rates .${name}`).boundingBox()),
    );
    expect(pass.width / fail.width).to.be.closeTo(2, 0.05);
    const counts = await page.locator('#lag figure').last().locator('.count').allTextContents();
    expect(counts, 'one early, three at 20 to 50 ms, six at 50 to 100 ms').to.deep.equal(['1', '3', '6']);
    const zero = (await page.locator('#sweep .zero').boundingBox()).x;
    const saved = await page
      .locator('#sweep .saved')
      .evaluateAll((dots) => dots.map((dot) => dot.getBoundingClientRect().x));
    expect(saved).to.have.length(6);
    expect(Math.max(...saved)).to.be.below(zero);
  });

  it('tells the lost eviction by a link, with scripts off too', async () => {
    const page = await open(url + LOST, { javaScriptEnabled: false });
    const text = await page.innerText('article:visible');
    for (const part of [
      'still running at 10.70 s',
      'fixed in 1.33.0',
      'Deleting pod',
      'held for 400 ms',
      'Cancelling deletion',
    ]) {
      expect(text).to.include(part);
    }
    expect(await page.isVisible('table')).to.equal(false);
  });

  it('draws each mark at its time', async () => {
    const page = await open(url + LOST);
    const box = (selector) => page.locator(`article:target .timeline ${selector}`).last().boundingBox();
    const middle = async (selector) => box(selector).then(({ x, width }) => x + width / 2);
    const [one, nine] = [await middle('text:text-is("1 s")'), await middle('text:text-is("9 s")')];
    const secondsAt = async (selector) => 1 + (8 * ((await middle(selector)) - one)) / (nine - one);
    expect(await secondsAt('.evicted')).to.be.closeTo(1.12, 0.05);
    expect(await secondsAt('.fault')).to.be.closeTo(1.31, 0.05);
    expect(await secondsAt('.window')).to.be.closeTo(5.61, 0.05);
    expect(await secondsAt('.wrong')).to.be.closeTo(10.7, 0.05);
  });

  it('shows the window that an early eviction missed, though the history ends before it', async () => {
    const page = await open(`${url}#too-soon/embedded/1.34.3`);
    const [wrong, window] = await Promise.all(
      ['.wrong', '.window'].map((name) => page.locator(`article:target .timeline ${name}`).boundingBox()),
    );
    expect(window.x - wrong.x).to.be.above(200);
    expect(window.width).to.be.above(100);
  });

  it('draws the ready pods of a workload, its time below its budget, and why a pod is Pending', async () => {
    const script = workloadHistory({ id: 'shop' }).deployment(0, 'web', 3).budget(50, 'web', { minAvailable: 2 });
    script.evict(1000, 'web-0', { seenMs: 1000 }).taint(4000, 'pool=gone:NoExecute').thrownOff(4030, 'web-1');
    script.podOf(4040, 'Deployment/web', 'next', { node: null }).thrownOff(5000, 'web-2');
    const page = await open((await publish([script.end(8000)])).url);
    await page.click('td a');
    const box = (selector) => page.locator(`article:target .timeline ${selector}`).last().boundingBox();
    const middle = ({ x, width }) => x + width / 2;
    const [two, four] = [middle(await box('text:text-is("2 s")')), middle(await box('text:text-is("4 s")'))];
    expect(middle(await box('.api-evicted'))).to.be.closeTo(two, 2);
    expect((await box('.below-budget')).x).to.be.closeTo(four, 6);
    expect(await page.locator('article:target .timeline .label').allTextContents()).to.include.members([
      '3',
      '2',
      '1',
      '0 ready',
      'Pending, as it does not tolerate pool=gone:NoExecute',
    ]);
    expect(await page.innerText('article:target .workloads')).to.match(
      /^web: down for .* at the end; 1 Pending.*still below/,
    );
  });

  it('gives details on hover', async () => {
    const page = await open(url + LOST);
    await page.hover('article:target .evicted');
    expect(await page.innerText('#tip:visible')).to.include('19 ms after its deadline');
  });

  it('works by keyboard alone', async () => {
    const page = await open(url);
    const focused = (selector) => page.evaluate((one) => document.activeElement.matches(one), selector);
    const stopsBeforeFilter = await page.locator('header :is(a, button):visible').count();
    for (let presses = 0; presses <= stopsBeforeFilter; presses++) await page.keyboard.press('Tab');
    expect(await focused('#filter')).to.equal(true);
    await page.keyboard.type('lost known');
    expect(await page.locator('tbody tr:visible').count()).to.equal(1);
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.waitForSelector('article:target');
    for (let presses = 0; presses < 20 && !(await focused('.taint')); presses++) await page.keyboard.press('Tab');
    expect(await page.innerText('#tip:visible')).to.include('key1=value1:NoExecute on worker-1');
    await page.keyboard.press('Escape');
    await page.keyboard.press('Escape');
    await page.waitForSelector(`td a[href="${LOST}"]:focus`);
  });

  it('opens the failed repeat first, and leads to the others and to other versions', async () => {
    const page = await open(url);
    await page.click('td a:has-text("fail 1/3")');
    expect(await page.innerText('article:visible'))
      .to.include('never evicted')
      .and.include('wobbly #2');
    await page.click('.repeats:visible a >> nth=2');
    expect(await page.innerText('article:visible'))
      .to.include('✓ pass')
      .and.include('wobbly #3');
    await page.goto(url + LOST);
    await page.click('nav:visible a:has-text("1.34.3")');
    expect(await page.innerText('article:visible h2')).to.match(/✓ pass\s+lost-eviction/);
  });

  it('copies the replay command', async () => {
    const page = await open(url + LOST, { permissions: ['clipboard-read', 'clipboard-write'] });
    await page.click('article:target button');
    await page.waitForSelector('button:text-is("Copied")');
    await page.waitForSelector('article:target button:text-is("Copy")');
    expect(await page.evaluate(() => navigator.clipboard.readText())).to.equal(
      'evictest run lost-eviction --kubernetes 1.32.3',
    );
  });

  for (const colorScheme of ['light', 'dark']) {
    it(`is legible in ${colorScheme}, and fits a phone`, async () => {
      const page = await open(url + LOST, { colorScheme, viewport: { width: 390, height: 800 } });
      const { paper, inks, width } = await page.evaluate(() => ({
        paper: getComputedStyle(document.body).backgroundColor,
        inks: [...new Set([...document.querySelectorAll('main *')].map((one) => getComputedStyle(one).color))],
        width: document.documentElement.scrollWidth,
      }));
      // Relative luminance and contrast, as WCAG defines them.
      const linear = (value) => (value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4);
      const light = (colour) =>
        colour
          .match(/\d+/g)
          .reduce((sum, value, index) => sum + linear(+value) * [0.2126, 0.7152, 0.0722][index], 0.05);
      expect(light(paper) > 0.5).to.equal(colorScheme === 'light');
      for (const ink of inks)
        expect(Math.max(light(ink) / light(paper), light(paper) / light(ink)), ink).to.be.above(4.5);
      expect(width).to.equal(390);
    });
  }

  it('keeps markup as text, in the page and in JUnit', async () => {
    const start = { id: MARKUP, title: MARKUP, cluster: MARKUP, kubernetes: MARKUP, replay: MARKUP };
    const event = { type: 'event', at: 60, object: 'Pod/x', reason: 'x', message: MARKUP };
    const published = await publish([failing(start, MARKUP).toSpliced(3, 0, event)], (run) => {
      run.errors.push(MARKUP);
      Object.assign(run.results[0], {
        remarks: [{ text: MARKUP }],
        controllerLog: [MARKUP],
        steps: 'javascript:void(0)',
      });
    });
    const page = await open(published.url);
    await page.click('td a');
    expect(await page.locator('#stray').count()).to.equal(0);
    expect(await page.innerText('article:visible h2')).to.include(MARKUP.slice(0, -2));
    expect(await page.locator('aside a').evaluateAll((links) => links.map((link) => link.protocol))).to.deep.equal([
      'file:',
      'file:',
    ]);

    for (const name of ['junit_core.xml', 'junit_harness.xml']) {
      const xml = readFileSync(join(published.folder, name), 'utf8');
      const [tag, text] = await page.evaluate((source) => {
        const parsed = new DOMParser().parseFromString(source, 'text/xml');
        const { tagName, textContent } = parsed.querySelector('parsererror, failure, error');
        return [tagName, textContent];
      }, xml);
      expect(tag).to.be.oneOf(['failure', 'error']);
      expect(text).to.include(MARKUP.slice(0, -2));
    }
  });
});
