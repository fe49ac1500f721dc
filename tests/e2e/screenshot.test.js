// Headed, since a headless browser draws its background tabs.
import assert from 'node:assert/strict';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { Browser } from '../support/browser.js';
import { openTab, refOf } from '../support/outline.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

const [RED, GREEN, BLUE, GREY] = ['255,0,0', '0,255,0', '0,0,255', '128,128,128'];
const box = (x, y, size = 100) => `position:absolute;border:0;left:${x}px;top:${y}px;width:${size}px;height:${size}px`;

let browser, client, page, front, site, friend, stranger, folder;

before(async () => {
  folder = await mkdtemp(join(tmpdir(), 'saw-pictures-'));
  stranger = await serve({ '/': '<body bgcolor=red>' }, { host: 'stranger.test' });
  friend = await serve(
    { '/': `<body bgcolor=lime><iframe src="${stranger.origin}" style="${box(100, 100, 50)}"></iframe><button style="${box(10, 10, 40)};background:blue" aria-label=Inner></button>` },
    { host: 'friend.test' },
  );
  site = await serve({
    '/': `<!doctype html><body style="margin:0;height:3000px"><div id=top style="${box(0, 0)};background:lime"></div>
      <div id=low style="${box(200, 2500)};background:blue"></div>
      <div style="${box(400, 0)};overflow:auto"><div id=deep style="margin-top:500px;height:50px;width:50px;background:blue"></div></div>`,
    '/frames': `<!doctype html><body style="height:3000px"><iframe src="${stranger.origin}" style="${box(0, 0)}"></iframe>
      <iframe src="${friend.origin}" style="${box(200, 0, 200)}"></iframe>
      <iframe src="${friend.origin}" style="${box(500, 100, 200)};scale:1.5"></iframe>
      <embed src="${stranger.origin}" style="${box(0, 2000)}">
      <div><template shadowrootmode=closed><iframe src="${stranger.origin}" style="${box(0, 200)}"></iframe></template></div>
      <input aria-label="API key" value=sample style="${box(0, 400)};background:red">`,
    '/panels': `<!doctype html><body style="margin:0;background:lime"><iframe src="${stranger.origin}" style="${box(0, 0, 600)};visibility:hidden"></iframe>
      <div style="${box(0, 0)};overflow:hidden"><div id=aside style="margin-left:900px;width:50px;height:50px;background:blue"></div></div>
      <div style="${box(200, 0)};overflow:hidden"><div id=long style="height:3000px;background:blue"></div></div>`,
    '/tall': '<body style="height:20000px">',
    '/front': '',
  });
  browser = await Browser.start({ allow: [site.origin, friend.origin], args: ['--allow-files', folder], headed: true });
  client = await browser.client();
  page = await openTab(browser, client, `${site.origin}/`);
  front = await browser.open(`${site.origin}/front`);
  await page.until(() => document.hidden);
});

after(() => Promise.all([browser.close(), rm(folder, { recursive: true })]));

/** Takes a screenshot, and gives its size, the colours at `points`, and whether any of it is red. */
async function shoot(input, ...points) {
  const result = await client.call('screenshot', { tab: page.tab, ...input });
  assert.ok(!result.isError, result.text);
  const { data, mimeType } = result.content.find(block => block.type === 'image');
  const seen = await front.eval(async (data, points, red) => {
    const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(data)]));
    const pen = new OffscreenCanvas(image.width, image.height).getContext('2d');
    pen.drawImage(image, 0, 0);
    const [r, g, b] = red.split(',').map(Number);
    return {
      size: [image.width, image.height],
      colours: points.map(([x, y]) => pen.getImageData(x, y, 1, 1).data.slice(0, 3).join()),
      hasRed: new Uint32Array(pen.getImageData(0, 0, image.width, image.height).data.buffer).includes(0xff000000 + (b << 16) + (g << 8) + r),
    };
  }, data, points, RED);
  return { ...seen, mimeType, data, text: result.text };
}

test('pictures a background tab as it is now, and leaves it in the background', async () => {
  const first = await shoot({}, [50, 50]);
  assert.deepEqual([first.size, first.colours], [await page.eval(() => [innerWidth, innerHeight]), [GREEN]]);
  await page.eval(() => (document.querySelector('#top').style.background = 'blue'));
  assert.deepEqual((await shoot({}, [50, 50])).colours, [BLUE]);
  assert.equal(await front.eval(() => document.visibilityState), 'visible');
  await page.until(() => document.hidden);
});

test('pictures a tab that has never been shown', async () => {
  const tab = /tab (\w+)$/.exec(await client.ok('tabs', { action: 'open', url: `${site.origin}/?unseen` }))[1];
  assert.deepEqual((await shoot({ tab }, [50, 50])).colours, [GREEN]);
  assert.equal(await front.eval(() => document.visibilityState), 'visible');
});

test('pictures the whole page, or an element wherever it is', async () => {
  await page.eval(() => scrollTo(0, 300));
  const whole = await shoot({ full_page: true }, [250, 2550]);
  assert.deepEqual([whole.size[1], whole.colours], [3000, [BLUE]]);
  const low = await shoot({ target: { css: '#low' } }, [0, 0], [99, 99]);
  assert.deepEqual([low.size, low.colours], [[100, 100], [BLUE, BLUE]]);
  assert.equal(await page.eval(() => scrollY), 300);
  assert.deepEqual((await shoot({ target: { css: '#deep' } }, [1, 1], [48, 48])).colours, [BLUE, BLUE]);
});

test('a pixel is a CSS pixel at any zoom', async () => {
  const worker = await browser.worker();
  const zoom = factor => worker.eval(async factor => chrome.tabs.setZoom((await chrome.tabs.query({ url: '*://localhost/' }))[0].id, factor), factor);
  await zoom(2);
  await page.until(() => devicePixelRatio === 2);
  const low = await shoot({ target: { css: '#low' } }, [1, 1], [98, 98]);
  await zoom(1);
  await page.until(() => devicePixelRatio === 1);
  assert.deepEqual([low.size, low.colours], [[100, 100], [BLUE, BLUE]]);
});

test('gives JPEG, and saves to a file', async () => {
  const jpeg = await shoot({ format: 'jpeg' });
  assert.deepEqual([jpeg.mimeType, jpeg.data.slice(0, 4)], ['image/jpeg', '/9j/']);
  const path = join(folder, 'page.png');
  const saved = await client.call('screenshot', { path });
  assert.deepEqual(saved.content.map(block => block.type), ['text']);
  assert.equal((await readFile(path)).toString('latin1', 1, 4), 'PNG');
  assert.match(await client.fails('screenshot', { path, format: 'jpeg' }), /not the one that the path ends in/);
  assert.match(await client.fails('screenshot', { full_page: true, target: { css: 'a' } }), /Leave one out/);
});

test('masks frames without a grant, however they are placed, and credentials in plain view', async () => {
  await page.goto(`${site.origin}/frames`);
  const view = await shoot({}, [50, 50], [280, 80], [325, 125], [50, 250], [50, 450]);
  assert.deepEqual([view.colours, view.hasRed], [[GREY, GREEN, GREY, GREY, GREY], false]);
  assert.match(view.text, /areas masked/);
  const whole = await shoot({ full_page: true }, [50, 2050]);
  assert.deepEqual([whole.colours, whole.hasRed], [[GREY], false]);
  const ref = refOf(await client.ok('observe'), 'button', 'Inner');
  assert.deepEqual((await shoot({ target: { ref } }, [2, 2], [37, 37])).colours, [BLUE, BLUE]);
  await page.until(() => document.getAnimations().length === 0);
});

test('says where a very long page is cut', async () => {
  await page.goto(`${site.origin}/tall`);
  const { size, text } = await shoot({ full_page: true, format: 'jpeg' });
  assert.equal(size[1], 8000);
  assert.match(text, /cut at the limit/);
});

test('with an alert open, each tool answers or names the alert', async () => {
  await page.goto(`${site.origin}/`);
  await page.send('Page.enable');
  await page.send('Page.bringToFront');
  await client.ok('logs');
  const opened = new Promise(resolve => page.on('Page.javascriptDialogOpening', resolve));
  const answered = page.eval(() => (console.log('asking'), alert('Sample')));
  await opened;
  for (const tool of ['screenshot', 'observe']) assert.match(await client.fails(tool), /stopped by its alert/);
  assert.match(await client.ok('logs'), /log asking/);
  assert.match(await client.ok('logs', { kind: 'network' }), /GET \/ 200 page/);
  await page.send('Page.handleJavaScriptDialog', { accept: true });
  await answered;
});

test("where another extension's frame keeps the debugger out, what needs it says so", async () => {
  const other = join(folder, 'extension');
  await mkdir(other);
  const resources = [{ resources: ['menu.html'], matches: ['<all_urls>'] }];
  await writeFile(join(other, 'manifest.json'), JSON.stringify({ manifest_version: 3, name: 'Sample', version: '1', web_accessible_resources: resources }));
  await writeFile(join(other, 'menu.html'), 'Menu');
  const { id } = await browser.cdp.send('Extensions.loadUnpacked', { path: other });
  site.routes['/menu'] = `<h1>Form</h1><iframe src="chrome-extension://${id}/menu.html"></iframe>`;
  const { tab } = await openTab(browser, client, `${site.origin}/menu`);
  await until(async () => (await browser.targets()).some(({ url }) => url.endsWith('menu.html')));
  assert.match(await client.ok('observe', { tab }), /# Form\n<\/untrusted>/);
  assert.match(await client.ok('logs', { tab, kind: 'network' }), /\/menu 200 page/);
  for (const tool of ['screenshot', 'logs']) assert.match(await client.fails(tool, { tab }), /^unavailable: .*other extension/);
});

test('a panel is scrolled to its element, which is cut to it, and a hidden frame hides nothing', async () => {
  const { tab } = await openTab(browser, client, `${site.origin}/panels`);
  assert.deepEqual((await shoot({ tab }, [400, 400])).colours, [GREEN]);
  assert.deepEqual((await shoot({ tab, target: { css: '#aside' } }, [25, 25])).colours, [BLUE]);
  const long = await shoot({ tab, target: { css: '#long' } }, [50, 50]);
  assert.deepEqual([long.size, long.colours], [[100, 100], [BLUE]]);
  assert.match(long.text, /cut/);
});
