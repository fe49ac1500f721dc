// The main job: a client makes a page do what it had no tool for, and the user clicks each dialog.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { Browser, NATIVE_WEBMCP, ROOT, browserScript, startDisplay } from '../support/browser.js';
import { Cdp } from '../support/cdp.js';
import { pageText } from '../support/client.js';
import { answer, dialog } from '../support/dialog.js';
import { openPopup } from '../support/popup.js';
import { STRICT_CSP, serve } from '../support/site.js';
import { until } from '../support/wait.js';

const dashboard = headers => serve({ '/*': join(ROOT, 'examples/dashboard') }, { headers });
const drawn = page => page.eval(() => ['tbody tr', '#chart .bar'].map(css => document.querySelectorAll(css).length));
const TOOL = {
  name: 'filter_by_score',
  description: 'Shows the products above a score.',
  inputSchema: { type: 'object', properties: { threshold: { type: 'number' } }, required: ['threshold'] },
};

for (const native of [false, true]) {
  describe(native ? 'on native WebMCP' : 'on the polyfill', () => {
    let browser;
    before(async () => (browser = await Browser.start({ banner: true, flags: native ? [NATIVE_WEBMCP] : [] })));
    after(() => browser.close());

    for (const strict of [false, true]) {
      test(`the story${strict ? ", under script-src 'self'" : ''}`, async () => {
        const site = await dashboard(strict ? STRICT_CSP : {});
        const page = await browser.open(site.origin);
        const client = await browser.client(strict ? 'cursor' : 'claude-desktop');
        const approved = async (name, input) => {
          const [result, shown] = await Promise.all([client.ok(name, input), answer(browser)]);
          assert.ok(shown.includes(site.origin) && shown.includes(strict ? 'Cursor' : 'Claude Desktop'), shown);
          return { result, shown };
        };
        const listed = () => page.eval(async () => (await document.modelContext.getTools()).map(t => [t.name, t.annotations]));
        assert.equal(await page.eval(() => /native code/.test(document.modelContext.getTools)), native);
        assert.deepEqual(
          (await listed()).map(([name]) => name),
          ['reset_filters', 'saw_execute_code_mode', 'saw_inspect_page_scope', 'saw_suggest_and_register_tool'],
        );

        const { result: scope } = await approved('saw_inspect_page_scope');
        const filter = /^(\w+)(?:\n {2}.*)*?\n {2}(\.\w+)\(threshold\)/m.exec(pageText(scope)).slice(1).join('');

        const code = `${filter}(7.4)`;
        const denied = client.fails('saw_execute_code_mode', { code });
        await (await dialog(browser)).deny();
        assert.match(await denied, /^refused: The user denied/);
        assert.deepEqual(await drawn(page), [12, 12]);

        const once = await approved('saw_execute_code_mode', { code });
        assert.ok(once.shown.includes(code));
        assert.equal(pageText(once.result), '7');
        assert.deepEqual(await drawn(page), [7, 7]);

        await approved('saw_suggest_and_register_tool', { ...TOOL, code: `${filter}(args.threshold)` });
        assert.equal(new Map(await listed()).get(TOOL.name).untrustedContentHint, true);
        const { tools } = JSON.parse(pageText(await client.ok('discover_tools')));
        assert.deepEqual(
          tools.map(tool => [tool.name, tool.source]),
          [[TOOL.name, 'saw-assembled'], ['reset_filters', 'webmcp-imperative']],
        );

        assert.match(await client.fails('call_tool', { name: TOOL.name, arguments: { threshold: 'high' } }), /^invalid/);
        const called = await approved('call_tool', { name: TOOL.name, arguments: { threshold: 8.5 } });
        assert.match(called.shown, /threshold\s+8\.5/);
        assert.deepEqual(await drawn(page), [2, 2]);

        await approved('call_tool', { name: 'reset_filters' });
        assert.deepEqual(await drawn(page), [12, 12]);

        const popup = await openPopup(browser, page);
        const rows = (await popup.rows()).filter(row => row.includes(new URL(site.origin).host)).join('\n');
        for (const wish of [/inspect/i, /refused.*run code|run code.*refused/i, /save a tool/i, /call the tool filter_by_score/i, /call the tool reset_filters/]) {
          assert.match(rows, wish);
        }
        await popup.close();
      });
    }
  });
}

test('the same from a shell, and the demo', async t => {
  const site = await dashboard(STRICT_CSP);
  const browser = await Browser.start({ allow: [site.origin] });
  t.after(() => browser.close());
  const call = async (name, input) => {
    const { code, stdout, stderr } = await browser.cli('call', ...browser.selector, name, JSON.stringify(input));
    assert.equal(code, 0, stdout + stderr);
  };
  await call('tabs', { action: 'open', url: site.origin });
  await call('saw_suggest_and_register_tool', { ...TOOL, code: 'dashboard.filterByScore(args.threshold)' });
  await call('call_tool', { name: TOOL.name, arguments: { threshold: 7.4 } });
  assert.deepEqual(await drawn(await browser.find(site.origin)), [7, 7]);
  await browser.quit();

  const env = { ...browser.env, SAW_BRIDGE_BROWSER: await browserScript(browser.folder) };
  const { stdout } = await promisify(execFile)('node', ['xtask/demo.js'], { cwd: ROOT, env });
  assert.match(stdout, /filterByScore\(7\.4\)"}\n.*untrusted.*\n +7\n[^]*"threshold":8}}\n.*untrusted.*\n +3\n[^]*The audit trail:[^]*filter_by_score/);
});

test('the demo with a window waits for a person at each dialog', async t => {
  const folder = await mkdtemp(join(tmpdir(), 'saw-'));
  const { xvfb, name } = await startDisplay();
  const executable = await browserScript(folder, ['--remote-debugging-port=0']);
  const env = { PATH: process.env.PATH, HOME: folder, TMPDIR: folder, DISPLAY: name, SAW_BRIDGE_BROWSER: executable };
  const demo = spawn('node', ['xtask/demo.js'], { cwd: ROOT, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(demo, 'exit');
  t.after(async () => {
    demo.kill('SIGINT');
    await ended;
    xvfb.kill();
    await rm(folder, { recursive: true, force: true, maxRetries: 10 });
  });
  let printed = '';
  demo.stdout.on('data', text => (printed += text));
  await until(() => printed.includes('Answer each dialog'), 'the demo to start', 60_000);

  const profile = (await readdir(folder)).find(entry => entry.startsWith('saw-demo-'));
  const [port, path] = (await readFile(join(folder, profile, 'DevToolsActivePort'), 'utf8')).split('\n');
  const browser = Object.assign(new Browser(), { cdp: await Cdp.overSocket(`ws://127.0.0.1:${port}${path}`) });
  for (const wish of [/list this page's tools/, /run code/, /save a tool/, /call the tool filter_by_score/]) {
    assert.match(await answer(browser), wish);
  }
  await until(() => printed.includes('Close the browser'), 'the story to end');
  assert.deepEqual(await drawn(await browser.find('//localhost:')), [3, 3]);
});
