// How soon the dialog, the popup and the audit drawer are painted.
import assert from 'node:assert/strict';
import { pageText } from '../support/client.js';
import { dialog } from '../support/dialog.js';
import { openPopup } from '../support/popup.js';
import { alone } from './row.js';

const PROMPTLY = { most: 100 };

/** When the page first drew content, on the clock of `Date.now()`. Its HTML alone draws none. */
const firstPaint = page =>
  page.until(() => performance.timeOrigin + performance.getEntriesByName('first-contentful-paint')[0].startTime);

/** Milliseconds from the click on Activity to the frame after its rows appear. */
async function timeDrawer(popup) {
  await popup.page.eval(() => {
    let clicked;
    addEventListener('click', event => (clicked = event.timeStamp));
    const look = () =>
      document.querySelector('.entry') ? setTimeout(() => (window.took = performance.now() - clicked)) : requestAnimationFrame(look);
    look();
  });
  await popup.page.click('#tab-activity');
  return popup.page.until('window.took');
}

/** Adds the rows of the popup and its drawer, in a browser that has made a call. */
export async function popupRows(stage, browser, suffix = '') {
  const us = async () => {
    const popup = await openPopup(browser);
    const opened = (await firstPaint(popup.page)) - (await popup.page.eval('performance.timeOrigin'));
    const drawer = await timeDrawer(popup);
    await popup.close();
    return { opened, drawer };
  };
  const figures = await stage.inTurns({ us }, { runs: 5 });
  stage.add(
    alone(`Open the popup${suffix}`, 'ms', figures('opened').us, PROMPTLY),
    alone(`Open its audit drawer${suffix}`, 'ms', figures('drawer').us, PROMPTLY),
  );
}

export async function screens(stage) {
  const site = await stage.serve({ '/': '<!doctype html><p>Sample' });
  const browser = await stage.browser();
  const client = await browser.client();
  const page = await browser.open(site.origin);
  async function ask() {
    const began = Date.now();
    const result = client.call('saw_execute_code_mode', { code: '1 + 1' });
    const asked = await dialog(browser, 'frame');
    const painted = await firstPaint(asked.page);
    await asked.allow();
    assert.equal(pageText((await result).text), '2');
    return painted - began;
  }
  // A page's first dialog also pays for injecting the content script.
  const us = async n => {
    await page.goto(`${site.origin}/?${n}`);
    return { first: await ask(), later: await ask() };
  };
  const figures = await stage.inTurns({ us }, { runs: 5 });
  stage.add(
    alone("Request to painted dialog, a page's first", 'ms', figures('first').us, PROMPTLY),
    alone('Request to painted dialog, later', 'ms', figures('later').us, PROMPTLY),
  );
  await popupRows(stage, browser);
}
