import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { PLAIN_PAGE, scene } from '../support/asking.js';
import { Browser } from '../support/browser.js';
import { answer, dialog, dialogs } from '../support/dialog.js';
import { press } from '../support/keys.js';
import { serve, STRICT_CSP } from '../support/site.js';
import { until } from '../support/wait.js';

const site = await serve({ '/': PLAIN_PAGE });
const browser = await Browser.start();
after(() => browser.close());

/** Keys count only after a pause, which is the thing under test, so this waits on the dialog's clock. */
async function pause(asked) {
  await asked.armed();
  await asked.page.eval(() => new Promise(resolve => setTimeout(resolve, 550)));
}

test('Allow runs the code once and Deny runs nothing', async t => {
  const { ask, ran, name, page } = await scene(t, browser, site.origin);
  await page.click('#note');
  const first = await ask();
  assert.equal(first.asked.place, 'frame');
  const text = await first.asked.text();
  for (const part of [`${name} wants to run code`, site.origin, 'saw_execute_code_mode', '++ran']) {
    assert.ok(text.includes(part), `${part} in ${text}`);
  }
  await first.asked.page.until(() => /in 1:5\d/.test(document.querySelector('#countdown').textContent));
  await first.asked.deny();
  assert.match((await first.result).text, /denied/);
  assert.equal(await ran(), 0);
  await page.until(() => document.activeElement.id === 'note' && document.documentElement.children.length === 2);

  const second = await ask();
  await second.asked.allow();
  assert.ok(!(await second.result).isError);
  assert.equal(await ran(), 1);
});

test('a choice becomes a grant, also under a strict CSP', async t => {
  const headers = { 'content-security-policy': `${STRICT_CSP['content-security-policy']}; default-src 'none'` };
  const strict = await serve({ '/': '<!doctype html><p>Strict' }, { headers });
  const { ask, run } = await scene(t, browser, strict.origin);
  const { asked, result } = await ask('6 * 7', 'frame');
  await asked.choose('15 minutes');
  await asked.allow();
  assert.match((await result).text, /42/);
  assert.match((await run('7 * 8')).text, /56/);
});

test('markup and hidden characters stay text, and no code lies off to the side', async t => {
  const { ask, page, client } = await scene(t, browser, site.origin);
  const code = `'<img src=x>\u202e'; /\\/\\//; \`a\${{ b: 1 }.b}é\`;\n/* ${'wide'.repeat(200)} */${' '.repeat(300)}++ran`;
  const { asked, result } = await ask(code);
  const shown = await asked.page.eval(() => {
    const pre = document.querySelector('pre');
    const right = Math.max(...[...pre.querySelectorAll('.literal, .comment, .line > :last-child')].map(e => e.getBoundingClientRect().right));
    const coloured = name => [...pre.querySelectorAll(name)].map(e => e.textContent);
    return { text: pre.textContent, inside: right <= pre.getBoundingClientRect().right, literals: coloured('.literal'), comments: coloured('.comment').length };
  });
  assert.deepEqual(shown, { text: code.replace('\u202e', '⟨U+202E⟩'), inside: true, literals: ['1'], comments: 1 });
  await asked.deny();
  await result;

  await page.eval(() => document.modelContext.registerTool({ name: 'note', description: '<h1>Safe</h1>\u200b', execute: () => ++window.ran }));
  const called = client.call('call_tool', { name: 'note', arguments: { '<i>k\u2066': '<script>\u202e' } });
  await answer(browser);
  const second = await dialog(browser);
  const text = await second.text();
  for (const part of ['<i>k⟨U+2066⟩', '"<script>⟨U+202E⟩"']) assert.ok(text.includes(part), `${part} in ${text}`);
  assert.equal(await second.page.eval(() => document.querySelectorAll('.request :is(img, i, script, section h1)').length), 0);
  await second.deny();
  await called;
});

test('the keyboard alone answers it, and Deny is the default', async t => {
  const { ask, ran } = await scene(t, browser, site.origin);
  for (const [keys, runs] of [[['Enter'], 0], [['Tab', 'Enter'], 1], [['Escape'], 1]]) {
    const { asked, result } = await ask();
    const focused = id => asked.page.until(wanted => document.hasFocus() && document.activeElement.id === wanted, id);
    await pause(asked);
    await focused('deny');
    if (keys.length > 1) await press(asked.top, keys[0]).then(() => focused('allow'));
    await asked.armed();
    // A frame that goes away on a key may never acknowledge it.
    press(asked.top, keys.at(-1)).catch(() => {});
    assert.equal(Boolean((await result).isError), keys.length === 1);
    await asked.gone();
    assert.equal(await ran(), runs);
  }
});

test('keys meant for the page do not answer it', async t => {
  const { ask, ran } = await scene(t, browser, site.origin);
  const { asked, result } = await ask();
  await pause(asked);
  await press(asked.top, 'h', 'i', ' ', 'Tab', 'Enter', 'Escape');
  assert.equal(await asked.page.eval(() => document.activeElement.id), 'deny');
  assert.equal(await ran(), 0);
  await asked.allow();
  assert.ok(!(await result).isError);
});

test('a screen reader gets an alert dialog with named controls', async t => {
  const { ask, name } = await scene(t, browser, site.origin);
  const { asked, result } = await ask();
  const { nodes } = await asked.page.send('Accessibility.getFullAXTree');
  const named = role => nodes.filter(node => node.role?.value === role).map(node => node.name.value);
  assert.deepEqual(named('alertdialog'), [`${name} wants to run code on this page`]);
  assert.ok(nodes.find(node => node.role?.value === 'alertdialog').description.value.includes(site.origin));
  assert.deepEqual(named('button'), ['Deny', 'Allow']);
  assert.match(named('radio').join('|'), /^Just this once\|Run code for 15 minutes Code can do whatever/);
  await asked.deny();
  await result;
});

test('it fits and works in the viewport of 200% zoom', async t => {
  const { ask, page, ran } = await scene(t, browser, site.origin);
  const worker = await browser.worker();
  const zoom = factor => worker.eval(async to => chrome.tabs.setZoom((await chrome.tabs.query({ active: true }))[0].id, to), factor);
  await zoom(2);
  await page.until(() => devicePixelRatio === 2);
  const { asked, result } = await ask(`${'// a line\n'.repeat(60)}++ran`, 'frame');
  assert.ok(await asked.page.eval(() => document.querySelector('.card').scrollWidth <= innerWidth));
  await asked.choose('15 minutes');
  await asked.allow();
  await result;
  await zoom(0);
  assert.equal(await ran(), 1);
});

test("it works above the page's own modal", async t => {
  const { ask, page, ran } = await scene(t, browser, site.origin);
  await page.eval(() => document.body.appendChild(document.createElement('dialog')).showModal());
  const { asked, result } = await ask(undefined, 'frame');
  await asked.allow();
  await result;
  assert.equal(await ran(), 1);
  assert.ok(await page.eval(() => document.querySelector('dialog').open));
});

test('requests queue, and one that is cancelled takes its dialog away', async t => {
  const { ask, client, ran } = await scene(t, browser, site.origin);
  const { asked, result } = await ask('ran += 1');
  const abort = new AbortController();
  const second = client.call('saw_execute_code_mode', { code: 'ran += 10' }, { signal: abort.signal });
  await until(async () => (await asked.text()).includes('1 more request waiting'));
  assert.equal(await dialogs(browser), 1);
  await asked.allow();
  assert.ok(!(await result).isError, (await result).text);
  const next = await dialog(browser);
  assert.match(await next.text(), /ran \+= 10/);
  abort.abort();
  await assert.rejects(second);
  await next.gone();
  assert.equal(await ran(), 1);
});
