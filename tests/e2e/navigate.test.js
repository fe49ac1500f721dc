// `navigate` and `tabs`.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { Browser } from '../support/browser.js';
import { trail } from '../support/gate.js';
import { openTab } from '../support/outline.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

let browser, client, site, stranger, dead, worker;

before(async () => {
  const redirect = to => (request, response) => response.writeHead(302, { location: to() }).end();
  stranger = await serve({ '/private-path': '<title>Private title</title>Private words' }, { host: 'stranger.test' });
  site = await serve({
    '/one': `<h1>One</h1><a href=/two target=_blank>Near</a><a href="${stranger.origin}/private-path" target=_blank>Far</a>`,
    '/two': '<h1>Two</h1>',
    '/away': redirect(() => `${stranger.origin}/private-path`),
    '/sign-in': redirect(() => `${stranger.origin}/bounce`),
    '/endless': '<h1>Partly there</h1><img src=/never>',
    '/never': () => {},
    '/empty': (request, response) => response.writeHead(204).end(),
  });
  stranger.routes['/bounce'] = `<script>location.replace('${site.origin}/two')</script>`;
  dead = await serve({ '/': request => request.socket.destroy() });
  browser = await Browser.start({ allow: [site.origin, dead.origin] });
  client = await browser.client();
  worker = await browser.worker();
});
after(() => browser.close());

const go = (url, wait) => client.ok('navigate', { url: url.startsWith('/') ? site.origin + url : url, wait });
const tabOf = text => /^tab (\w+)$/m.exec(text)[1];
const chromeTabs = () => worker.eval(() => chrome.tabs.query({}));

test('navigate gives the outline, and moves through the history', async () => {
  assert.match(await go('/one'), /One/);
  assert.match(await go('/two'), /Two/);
  assert.match(await go('back'), /One/);
  assert.match(await go('forward'), /Two/);
  assert.match(await client.fails('navigate', { url: 'forward' }), /no page to go forward/);
  site.routes['/two'] = '<h1>Two again</h1>';
  assert.match(await go('reload'), /Two again/);
  assert.match(await go('/two#part'), /Two again/);
  assert.match(await go('/empty'), /No page came[^]*Two again/);
  assert.match(await go('/endless', 'domcontentloaded'), /Partly there/);
  assert.match(await go('/one', 'idle'), /One/);
});

test('failures come by category, and the tab can go on', async () => {
  assert.match(await client.fails('navigate', { url: dead.origin }), /^network.*ERR_/);
  assert.match(await client.fails('navigate', { url: 'chrome://settings' }), /^invalid/);
  assert.match(await client.fails('navigate', { url: stranger.origin }), /^refused/);
  assert.deepEqual(stranger.requests, []);
  assert.match(await go('/one'), /One/);
});

test('nothing of a site without a grant comes back, and a sign-in passes through', async () => {
  const results = [await go('/away'), await client.fails('act', { steps: [{ action: 'extract' }] })];
  results.push(await client.fails('act', { steps: [{ action: 'wait', url: 'private', timeout: 50 }] }).then(text => text.replace('"private"', '')));
  assert.match(results[0], /went on to http:\/\/stranger\.test:\d+, which you may not read/);
  assert.match(await go('/sign-in'), /Two/);
  await go('/one');
  results.push(await client.ok('act', { steps: ['Near', 'Far'].map(text => ({ action: 'click', target: { text } })) }));
  assert.match(results.at(-1), /opened tab \w+\.\n.*\n.*\/two[^]*opened tab \w+\. It is from http:\/\/stranger/);
  assert.doesNotMatch(results.join(), /private/i);
});

test('new tabs join one group and take no focus; they can be resized, focused and closed', async () => {
  const users = await openTab(browser, client, `${site.origin}/two?user`);
  const tab = tabOf(await client.ok('tabs', { action: 'open', url: `${site.origin}/one?own` }));
  const find = async part => (await chromeTabs()).find(({ url }) => url.includes(part));
  const { groupId } = await until(async () => (await find('?own')).groupId >= 0 && find('?own'));
  assert.equal(await worker.eval(id => chrome.tabGroups.get(id).then(group => group.title), groupId), 'Claude Desktop');
  assert.deepEqual([(await find('?user')).active, (await find('?user')).groupId], [true, -1]);

  const page = await browser.find('?own');
  await client.ok('tabs', { action: 'resize', width: 390, height: 700 });
  await page.until(() => innerWidth === 390 && innerHeight === 700);
  await client.ok('tabs', { action: 'resize' });
  await page.until(() => innerWidth > 390);
  assert.match(await client.fails('tabs', { action: 'resize', width: 5 }), /^invalid/);

  await client.ok('tabs', { action: 'focus', tab });
  assert.ok((await find('?own')).active);
  await client.ok('tabs', { action: 'close' });
  assert.equal(await find('?own'), undefined);
  assert.match(await client.fails('act', { steps: [{ action: 'extract' }] }), /^gone/);
  assert.match(await client.ok('navigate', { tab: users.tab, url: '/one' }), /One/);
});

test('two servers of one client each keep their own tab, and navigate replaces one that has closed', async () => {
  const [first, second] = [await browser.client('editor'), await browser.client('editor')];
  await first.ok('tabs', { action: 'open', url: `${site.origin}/one` });
  await second.ok('tabs', { action: 'open', url: `${site.origin}/two` });
  assert.match(await first.ok('observe'), /# One/);
  await first.ok('tabs', { action: 'close' });
  assert.match(await first.ok('navigate', { url: `${site.origin}/one` }), /# One/);
  assert.match(await second.ok('observe'), /# Two/);
});

test("closing an agent's tab is recorded, also on a site without a grant", async () => {
  await client.ok('tabs', { action: 'open', url: `${site.origin}/away` });
  await client.ok('tabs', { action: 'close' });
  const { event, origin } = (await trail(browser)).findLast(({ summary }) => summary === 'close a tab that an agent opened');
  assert.deepEqual([event, origin], ['allowed', stranger.origin]);
});

test('an isolated browser takes a limit for navigations', async t => {
  const hasty = await Browser.start({ allow: [site.origin], args: ['--navigation-timeout', '250'] });
  t.after(() => hasty.close());
  const failure = await (await hasty.client()).fails('tabs', { action: 'open', url: `${site.origin}/never` });
  assert.match(failure, /^timeout.*did not load in 0\.25 s/);
});
