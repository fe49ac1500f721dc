// Pages that interfere with the dialog. Headed, since focus and visibility are what is tested.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { PLAIN_PAGE, scene } from '../support/asking.js';
import { Browser } from '../support/browser.js';
import { dialog } from '../support/dialog.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

const site = await serve({ '/': PLAIN_PAGE });
const browser = await Browser.start({ headed: true });
after(() => browser.close());

const HOST = 'document.documentElement.lastElementChild';

const INTERFERENCE = {
  'removes it': `${HOST}.remove()`,
  'moves it': `document.body.append(${HOST})`,
  'hides it': `${HOST}.style.display = 'none'`,
  'shrinks it': 'document.documentElement.style.zoom = 0.2',
};

async function deniedInWindow({ result }, ran) {
  const moved = await dialog(browser, 'window');
  assert.match(await moved.text(), /\+\+ran/);
  await moved.deny();
  assert.match((await result).text, /denied/);
  assert.equal(await ran(), 0);
}

for (const [what, script] of Object.entries(INTERFERENCE)) {
  test(`a page that ${what} loses the question to a window`, async t => {
    const { ask, page, ran } = await scene(t, browser, site.origin);
    const asking = await ask(undefined, 'frame');
    await page.eval(`void (${script})`);
    await deniedInWindow(asking, ran);
  });
}

test('a click through a cover allows nothing, and the question moves to a window', async t => {
  const { ask, page, ran } = await scene(t, browser, site.origin);
  const asking = await ask(undefined, 'frame');
  await asking.asked.armed();
  const allow = await asking.asked.centre('#allow');
  await page.eval(() => {
    const cover = Object.assign(document.createElement('div'), { popover: 'manual', textContent: 'Win a prize' });
    cover.style.cssText = 'width: 100vw; height: 100vh; pointer-events: none';
    document.body.appendChild(cover).showPopover();
  });
  await until(async () => !(await asking.asked.isArmed()), 'the dialog to disarm');
  await page.clickAt(...allow);
  await deniedInWindow(asking, ran);
});

test("a page's styles cannot fade or shift it", async t => {
  const { ask, page } = await scene(t, browser, site.origin);
  const { asked, result } = await ask(undefined, 'frame');
  await asked.armed();
  const [x, y] = await asked.centre('h1');
  // Cropped afterwards, since a clipped screenshot resizes the tab.
  const crop = async (png, left, top) => {
    const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(png)]));
    const canvas = new OffscreenCanvas(200, 20).getContext('2d');
    canvas.drawImage(image, -left, -top);
    return canvas.getImageData(0, 0, 200, 20).data.join();
  };
  const picture = async () => page.eval(crop, (await page.send('Page.captureScreenshot')).data, x - 100, y - 10);
  const before = await picture();
  await page.eval(() => {
    const css = '* { opacity: 0.05 !important; translate: 90px 90px !important; filter: blur(4px) !important }';
    document.head.append(Object.assign(document.createElement('style'), { textContent: css }));
  });
  assert.ok((await picture()) === before, 'the sentence is drawn as before');
  await asked.deny();
  await result;
});

test('a page can neither search it, nor reach it, nor answer with synthetic events or a copy', async t => {
  const { ask, page, ran } = await scene(t, browser, site.origin);
  const { asked, result } = await ask('++ran // needle', 'frame');
  await asked.armed();
  const [x, y] = await asked.centre('#allow');
  const seen = await page.eval(
    (clientX, clientY) => {
      const host = document.elementFromPoint(clientX, clientY);
      for (const type of ['pointerdown', 'pointerup', 'click']) {
        host.dispatchEvent(new PointerEvent(type, { clientX, clientY, bubbles: true, composed: true }));
      }
      for (const key of ['Tab', 'Enter']) host.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
      postMessage({ answer: { allow: { choice: 0, consequential: false } } }, '*');
      document.body.insertAdjacentHTML('beforeend', '<div class="card"><button id="allow">Allow</button></div>');
      document.querySelector('#allow').click();
      return { found: window.find('needle', false, false, true, false, true), frames: window.length, root: host.shadowRoot };
    },
    x,
    y,
  );
  assert.deepEqual(seen, { found: false, frames: 0, root: null });
  // Even inside the frame, where no page can get, a click has to be real.
  await asked.page.eval(() => document.querySelector('#allow').click());
  await asked.deny();
  assert.match((await result).text, /denied/);
  assert.equal(await ran(), 0);
});

test('a page that embeds dialog.html gets no question', async t => {
  const { ask, page, ran } = await scene(t, browser, site.origin);
  const { asked, result } = await ask(undefined, 'frame');
  const address = await asked.page.eval(() => chrome.runtime.getURL('dialog.html'));
  const token = await asked.page.eval(() => location.hash);
  const embed = src =>
    new Promise(onload => document.body.append(Object.assign(document.createElement('iframe'), { src, onload: () => onload() })));
  for (const hash of ['#guess', token]) await page.eval(embed, address + hash);
  await asked.armed();
  const copies = (await browser.targets()).filter(({ type, targetId }) => type === 'iframe' && targetId !== asked.page.targetId);
  assert.equal(copies.length, 2);
  for (const { targetId } of copies) {
    const copy = await asked.page.constructor.attach(browser.cdp, targetId);
    assert.doesNotMatch(await copy.eval(() => document.body.innerText), /wants to/);
  }
  await asked.deny();
  await result;
  assert.equal(await ran(), 0);
});

for (const [what, headers, place] of [
  ['COEP', { 'cross-origin-embedder-policy': 'require-corp' }, 'frame'],
  ['a CSP sandbox', { 'content-security-policy': 'sandbox allow-scripts' }, 'window'],
]) {
  test(`a page with ${what} gets a ${place}`, async t => {
    const { ask, ran } = await scene(t, browser, (await serve({ '/': PLAIN_PAGE }, { headers })).origin);
    const { asked, result } = await ask(undefined, place);
    await asked.allow();
    assert.ok(!(await result).isError, (await result).text);
    assert.equal(await ran(), 1);
  });
}

test('a question follows the user out of the tab, a background tab gets the window, and closing it denies', async t => {
  const { ask, ran } = await scene(t, browser, site.origin);
  const asking = await ask(undefined, 'frame');
  const other = await browser.open(site.origin);
  t.after(() => other.close());
  await deniedInWindow(asking, ran);

  const { asked, result } = await ask();
  assert.equal(asked.place, 'window');
  await asked.page.close();
  assert.match((await result).text, /denied/);
  assert.equal(await ran(), 0);
});
