import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { Browser } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { openTab } from '../support/outline.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

let browser, client, site, stranger;

before(async () => {
  // The same site on another port shares the page's process, and so its debugger.
  stranger = await serve({ '/': '<script>console.error("private"); fetch("/private")</script>', '/private': '' });
  site = await serve({
    '/': `<script>console.log('%c%s items', 'color:red', 3, { user: 'sample', password: 'first-secret' }, [1, 2]);
      console.debug('detail'); console.warn('careful'); fetch('/early');
      setTimeout(function later() { throw new TypeError('broken'); })</script>
      <script src=/app.js></script><img src=/missing.png><iframe src="${stranger.origin}/"></iframe><link rel=icon href="data:,">`,
    '/app.js': '',
    '/early': '',
    '/api': (_, response) => response.writeHead(201, { 'x-sample': 'header-secret' }).end('body-secret'),
    '/away': (_, response) => response.writeHead(302, { location: `${stranger.origin}/private` }).end(),
    '/reset': request => request.socket.destroy(),
    '/slow': () => {},
  });
  browser = await Browser.start({ allow: [site.origin] });
  client = await browser.client();
});

after(() => browser.close());

/** Waits for a result that matches, since events reach the worker in their own time. */
const logs = (input, pattern) => until(async () => (text => pattern.test(text) && text)(await client.ok('logs', input)), String(pattern));

test('gives the console from before the first call, filtered, and of granted origins only', async () => {
  const page = await openTab(browser, client, `${site.origin}/`);
  const text = await logs({ tab: page.tab }, /broken/);
  assert.deepEqual(pageText(text).split('\n').map(line => line.replace(/:\d+:\d+/, '')), [
    'log 3 items {user: "sample", password: "••••"} [1, 2]',
    'warning careful (/:2)',
    'error Uncaught TypeError: broken',
    '  at later (/)',
  ]);
  assert.match(text, /1 more line at lower levels/);
  assert.match(await client.ok('logs', { level: 'debug' }), /debug detail/);
  assert.doesNotMatch(await client.ok('logs', { level: 'error' }), /careful/);
  assert.match(pageText(await client.ok('logs', { query: 'CARE' })), /^warning careful[^\n]*$/);
  assert.match(await client.ok('logs', { query: 'first-sec' }), /No entries/);

  await page.eval(() => [1, 2, 3].forEach(() => console.log({ token: 'second-secret', n: 1 })));
  await logs({}, /log \{token: "••••", n: 1\} \(×3\)/);
  await page.goto(`${stranger.origin}/`);
  assert.match(await client.fails('logs'), /^refused/);
  await page.goto(`${site.origin}/early`);
  assert.doesNotMatch(await logs({}, /broken/), /private/);
});

test('the lines of a page that has been left say so', async () => {
  site.routes['/twice'] = '<script>console.log("loaded", location.search)</script>';
  const page = await openTab(browser, client, `${site.origin}/twice?first`);
  await logs({ tab: page.tab }, /first/);
  // A line from just before a navigation counts as the new page's.
  await page.until(() => performance.now() > performance.getEntriesByType('navigation')[0].loadEventEnd + 200);
  await client.ok('navigate', { url: `${site.origin}/twice?second` });
  assert.equal(pageText(await logs({}, /second/)), '(earlier page) log loaded ?first\nlog loaded ?second');
});

test('a request that failed before the first look is an error, and one that a service worker answered is shown', async () => {
  const script = "onactivate = () => clients.claim(); onfetch = event => event.request.url.endsWith('/mock') && event.respondWith(new Response('', { status: 503 }))";
  site.routes['/app/worker.js'] = (_, response) => response.writeHead(200, { 'content-type': 'text/javascript' }).end(script);
  site.routes['/app/'] = "<script>fetch('/reset').catch(() => (window.failed = true)); navigator.serviceWorker.register('worker.js')</script>";
  const page = await openTab(browser, client, `${site.origin}/app/`);
  await page.until(() => window.failed && Boolean(navigator.serviceWorker.controller));
  const network = { tab: page.tab, kind: 'network', level: 'error' };
  await logs(network, /\/reset (failed|net::)/);
  await page.eval(async () => (await fetch('/app/mock')).text());
  assert.equal((await logs(network, /\/app\/mock 503/)).match(/mock/g).length, 1);
});

test('keeps the newest messages within the bound', async () => {
  const page = await openTab(browser, client, `${site.origin}/early`);
  await page.eval(() => Array.from({ length: 300 }, (_, i) => console.log(`line ${i}`, '語'.repeat(5000))));
  const text = await logs({ tab: page.tab, limit: 1000 }, /line 299/);
  assert.ok(countTokens(text) <= 4000);
  assert.match(text, /Left out: \d+ earlier lines/);
  assert.equal(pageText(await client.ok('logs', { limit: 2 })).split('\n').length, 2);
});

test('gives requests without bodies, headers or secrets', async () => {
  const page = await openTab(browser, client, `${site.origin}/`);
  const network = { tab: page.tab, kind: 'network' };
  const early = await logs(network, /\/early 200 fetch/);
  assert.match(early, /\n\/ 200 page \d+ ms\n[^]*\/missing\.png 404 img/);
  assert.doesNotMatch(early, /app\.js/);
  assert.match(await client.ok('logs', { ...network, level: 'debug' }), /\/app\.js 200 script/);

  await page.eval(async () => {
    const options = { method: 'POST', headers: { authorization: 'header-secret' }, body: 'body-secret' };
    await fetch('/api?q=tea&token=url-secret&s=0a1b2c3d4e5f6a7b8c9d-secret#hash-secret', options);
    await fetch('/away', { mode: 'no-cors' });
    await fetch('/reset').catch(() => {});
    await new Promise(resolve => Object.assign(document.querySelector('iframe'), { onload: resolve }).src += '?again');
    fetch('/slow');
  });
  const text = await logs(network, /GET \/slow pending fetch/);
  assert.match(text, /POST \/api\?q=tea&token=••••&s=•••• 201 fetch \d+ ms\nGET \/away 200 fetch.*\nGET \/reset net::ERR_/);
  assert.doesNotMatch(text, /secret|private|again/);
  assert.doesNotMatch(await client.ok('logs', { ...network, level: 'error' }), /\/api/);
});
