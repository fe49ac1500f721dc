// In a headed browser like the user's own: the questions that input raises, and the conditions under
// which it has to go on working.
import assert from 'node:assert/strict';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { Browser } from '../support/browser.js';
import { answer, dialog } from '../support/dialog.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

const PASSWORD = 'sample-hunter-two';
const PAGE = `<!doctype html><script>seen = []</script><form method=post action=/in><input id=u aria-label=User>
  <input id=p type=password aria-label=Password><button>Enter</button></form><a href=/?popup target=_blank>Pop</a>
  <button id=b onclick="seen.push(event.isTrusted)">Count</button><button id=d onclick="seen.push('deleted')">Delete</button>`;
let browser, client, site, worker;

before(async () => {
  site = await serve({ '/': PAGE, '/in': `<p>Welcome, your word is ${PASSWORD}`, '/next': '<input id=later type=password>' });
  browser = await Browser.start({ headed: true });
  client = await browser.client();
  worker = await browser.worker();
});
after(() => browser.close());

const act = (...steps) => client.ok('act', { steps });
const on = (action, css, more) => ({ action, target: { css }, ...more });
const signIn = [on('fill', '#u', { value: 'sample' }), on('fill', '#p', { value: PASSWORD }), { action: 'press', key: 'Enter' }];
const chromeTab = async part => (await worker.eval(() => chrome.tabs.query({}))).find(({ url }) => url.includes(part));
/** A call that raises exactly one question: a second would leave it unanswered. */
const asked = (call, choice) => Promise.all([call, answer(browser, choice)]);
async function open(name) {
  await client.ok('tabs', { action: 'open', url: `${site.origin}/?${name}` });
  return browser.find(`?${name}`);
}

test('with leave to read, a batch is one question, consequential or not', async () => {
  const other = await browser.client('cursor');
  await asked(other.ok('tabs', { action: 'open', url: `${site.origin}/?read` }));
  await other.ok('act', { steps: [{ action: 'scroll', y: 1 }, { action: 'extract' }] });
  const [, plain] = await asked(other.ok('act', { steps: [on('fill', '#u', { value: 'shown' }), on('click', '#b')] }));
  assert.match(plain, /fill textbox "User" ← "shown"[^]*click button "Count"/);
  const [, grave] = await asked(other.ok('act', { steps: signIn }));
  assert.match(grave, /"sample"[^]*"Password" ← ••••[^]*sends a form/);
});

test('with "Work on this site", signing in takes two questions, and the password appears nowhere', async () => {
  await asked(client.ok('tabs', { action: 'open', url: `${site.origin}/?work` }), 'Work on this site for an hour');
  const [result, question] = await asked(act(...signIn));
  assert.match(result, /Welcome, your word is ••••/);
  const later = 'sample-later-secret';
  await asked(act(on('click', 'p'), { action: 'navigate', url: '/next' }, on('fill', '#later', { value: later })));
  const trail = await until(async () => {
    const { stdout } = await browser.cli('audit', 'export');
    return stdout.includes('#later ← ••••') && stdout;
  });
  for (const secret of [PASSWORD, later]) assert.ok(!(result + question + trail).includes(secret));
});

test('an approval is for the element that was shown', async () => {
  const page = await open('swap');
  const tab = /^tab (\w+)$/m.exec(await client.ok('observe'))[1];
  // The second client has only leave to read, so an ordinary click asks too.
  for (const [asker, id] of [[client, 'd'], [await browser.client('cursor'), 'b']]) {
    const result = asker.fails('act', { tab, steps: [on('click', `#${id}`)] });
    const question = await dialog(browser);
    await page.eval(`${id}.replaceWith(${id}.cloneNode(true))`);
    await question.allow();
    assert.match(await result, /changed after it was approved/);
  }
  const denied = client.fails('act', { steps: [on('click', '#d')] });
  await (await dialog(browser)).deny();
  assert.match(await denied, /^refused/);
  assert.deepEqual(await page.eval('seen'), []);
});

test('input works in the background while the user switches tabs, and takes no focus', async () => {
  const page = await open('back');
  const batch = act(on('click', '#b'), { action: 'wait', text: 'Go on' }, on('click', '#b'), on('type', '#u', { value: 'abc' }));
  await page.until('seen.length');
  const users = await browser.open(`${site.origin}/?user`);
  await page.eval('document.body.append("Go on")');
  await batch;
  await act(on('click', 'a'), ...['F5', 'Control+r', 'Alt+ArrowLeft', 'F12'].map(key => ({ action: 'press', key })));
  assert.deepEqual(await page.eval('[seen, u.value]'), [[true, true], 'abc']);
  assert.deepEqual(await users.eval('[seen, u.value]'), [[], '']);
  assert.ok((await chromeTab('?user')).active);
});

/** A tab that is not woken draws once a second, and would not get this far in time. */
async function draws(page) {
  await page.eval('{ const next = left => left ? requestAnimationFrame(() => next(left - 1)) : document.body.append("Drawn"); next(30) }');
  await act({ action: 'wait', text: 'Drawn', timeout: 20_000 });
}

test('a background tab goes on drawing, also after a screenshot', async () => {
  const page = await open('drawing');
  await act(on('hover', '#b'));
  await client.ok('screenshot');
  await draws(page);
});

test('a tab goes on drawing after the user has turned to another', async () => {
  const page = await open('watched');
  await client.ok('tabs', { action: 'focus' });
  await act(on('hover', '#b'));
  const other = await browser.open(`${site.origin}/?elsewhere`);
  await draws(page);
  await other.close();
});

test("closing the user's tab asks, and closing the agent's does not", async () => {
  await open('own');
  await client.ok('tabs', { action: 'close' });
  const [list] = await asked(client.ok('tabs', { action: 'list' }));
  const tab = /(\w+) \S+\?user/.exec(list)[1];
  assert.match((await asked(client.ok('tabs', { action: 'close', tab })))[1], /close a tab that it did not open/);
  assert.deepEqual([await chromeTab('?own'), await chromeTab('?user')], [undefined, undefined]);
});

test('an open alert hangs nothing', async () => {
  const page = await open('alert');
  await page.eval('b.onclick = () => alert("Sample notice")');
  assert.match(await act(on('click', '#b')), /alert is open[^]*Sample notice/);
  assert.match(await client.fails('observe'), /alert dialog/);
  await act({ action: 'dialog', accept: true }, on('click', '#b'));
  assert.match(await client.ok('navigate', { url: 'reload' }), /Count/);
});

test('a frozen tab is woken, and a discarded one is brought back by a reload', async () => {
  const page = await open('frozen');
  await page.send('Page.setWebLifecycleState', { state: 'frozen' });
  await act(on('click', '#b'));
  assert.deepEqual(await page.eval('seen'), [true]);
  await browser.cdp.send('Target.detachFromTarget', { sessionId: page.sessionId });
  await worker.eval(id => chrome.tabs.discard(id), (await chromeTab('?frozen')).id);
  assert.match(await client.fails('act', { steps: [on('click', '#b')] }), /discarded/);
  assert.match(await client.ok('navigate', { url: 'reload' }), /Count/);
});

test("where another extension's frame keeps the debugger out, input is DOM events", async () => {
  const path = join(browser.folder, 'other-extension');
  await mkdir(path);
  const resources = [{ resources: ['menu.html'], matches: ['<all_urls>'] }];
  await writeFile(join(path, 'manifest.json'), JSON.stringify({ manifest_version: 3, name: 'Menu', version: '1', web_accessible_resources: resources }));
  await writeFile(join(path, 'menu.html'), 'Menu');
  const { id } = await browser.cdp.send('Extensions.loadUnpacked', { path });
  const page = await open('menu');
  await page.eval(src => new Promise(onload => document.body.append(Object.assign(document.createElement('iframe'), { src, onload }))), `chrome-extension://${id}/menu.html`);
  assert.match(await act(on('fill', '#u', { value: 'ab' }), { action: 'type', value: 'c' }, on('click', '#b')), /DOM events/);
  assert.deepEqual(await page.eval('[seen, u.value]'), [[false], 'abc']);
});
