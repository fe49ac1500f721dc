// How soon the dialog, the popup and the audit drawer are painted: node tests/bench/screens.js
import { createHash } from 'node:crypto';
import { Browser } from '../support/browser.js';
import { dialog } from '../support/dialog.js';
import { openPopup } from '../support/popup.js';
import { serve } from '../support/site.js';

const ENTRIES = 100_000;

const median = values => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

/** When the page first drew content, on the clock of `Date.now()`. Its HTML alone draws none. */
const firstPaint = page =>
  page.until(() => performance.timeOrigin + performance.getEntriesByName('first-contentful-paint')[0].startTime);

/** A sound chain of entries, written straight to storage, since as many calls would take minutes. */
async function fillTrail(browser, origin) {
  const worker = await browser.worker();
  const store = (lines, first) =>
    new Promise(resolve => {
      indexedDB.open('saw-bridge').onsuccess = ({ target }) => {
        const transaction = target.result.transaction('audit', 'readwrite');
        lines.forEach((line, index) => transaction.objectStore('audit').put(line, first + index));
        transaction.oncomplete = () => resolve(target.result.close());
      };
    });
  let prev = '';
  const line = seq => {
    const event = seq % 2 ? { event: 'allowed', by: 'grant 1' } : { event: 'finished', outcome: 'ok', ms: 2 };
    const call = { caller: { client: 'cli' }, origin, call: `a${(seq + 1) >> 1}`, summary: 'run code', detail: `${seq} + 1` };
    const text = JSON.stringify({ version: 1, seq, time: Date.now(), ...event, ...call, prev }).slice(0, -1);
    prev = createHash('sha256').update(text).digest('hex');
    return `${text},"hash":"${prev}"}`;
  };
  for (let first = 1; first <= ENTRIES; first += 10_000) {
    await worker.eval(store, Array.from({ length: 10_000 }, (_, index) => line(first + index)), first);
  }
}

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

/** Medians in milliseconds. The first dialog of a page also pays for injecting the content script. */
export async function measureScreens(rounds = 7) {
  const site = await serve({ '/': '<!doctype html><p>Bench' });
  const times = { firstDialog: [], laterDialog: [], popup: [], drawer: [] };
  const browser = await Browser.start();
  const long = await Browser.start({ host: false });
  try {
    const client = await browser.client();
    const page = await browser.open(site.origin);
    for (let round = 0; round < rounds; round++) {
      await page.goto(`${site.origin}/?${round}`);
      for (const kind of ['firstDialog', 'laterDialog']) {
        const began = Date.now();
        const result = client.ok('saw_execute_code_mode', { code: '1 + 1' });
        const asked = await dialog(browser, 'frame');
        times[kind].push((await firstPaint(asked.page)) - began);
        await asked.allow();
        await result;
      }
    }
    await fillTrail(long, site.origin);
    await long.quit();
    await long.launch();
    for (let round = 0; round < rounds; round++) {
      const popup = await openPopup(long);
      times.popup.push((await firstPaint(popup.page)) - (await popup.page.eval('performance.timeOrigin')));
      times.drawer.push(await timeDrawer(popup));
      await popup.page.click('.entry summary');
      await popup.shows(`${ENTRIES} + 1`);
      await popup.close();
    }
  } finally {
    await Promise.all([browser.close(), long.close()]);
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

if (process.argv[1] === import.meta.filename) console.table(await measureScreens());
