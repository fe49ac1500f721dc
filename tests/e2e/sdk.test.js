// dist/saw-sdk.js in a browser without the extension, and beside it.
/* global SawSdk */
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtemp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { Browser, NATIVE_WEBMCP, ROOT, browserScript } from '../support/browser.js';
import { pageText } from '../support/client.js';
import * as extension from '../support/dialog.js';
import { press } from '../support/keys.js';
import { answer, armed, callTool, click, inside, textOf } from '../support/sdk.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

const [INSPECT, CODE, REGISTER] = ['saw_inspect_page_scope', 'saw_execute_code_mode', 'saw_suggest_and_register_tool'];
const ALLOW = 'data-inspect=allow data-code=allow data-register=allow data-call=allow';
const STRICT = { 'content-security-policy': "default-src 'self'; img-src data:; report-uri /report" };
const FILTER = {
  name: 'filter_by_score',
  description: 'Shows the products above a score.',
  inputSchema: { type: 'object', properties: { threshold: { type: 'number' } }, required: ['threshold'] },
  code: 'dashboard.filterByScore(args.threshold)',
};

const sdk = await readFile(join(ROOT, 'dist/saw-sdk.js'));
const plain = await Browser.start({ extension: false });
after(() => plain.close());

/** Opens one of the examples, with these attributes on the SDK's tag and `more` after it. */
async function open(t, { example = 'dashboard', rules = '', more = '', browser = plain, ...options } = {}) {
  const folder = join(ROOT, 'examples', example);
  const html = (await readFile(join(folder, 'index.html'), 'utf8')).replace(/<script defer src="saw-sdk.*/, '');
  const index = html.replace('<script', `<script src=saw-sdk.js ${rules}></script>${more}<script`);
  const mcpB = join(ROOT, 'node_modules/@mcp-b');
  const site = await serve({ '/': index, '/saw-sdk.js': sdk, '/*': folder, '/mcp-b/*': mcpB }, options);
  const page = await browser.open(site.origin);
  const logged = [];
  page.on('Log.entryAdded', ({ entry }) => logged.push(entry.text));
  page.on('Runtime.consoleAPICalled', ({ args }) => logged.push(args[0].value));
  page.on('Runtime.exceptionThrown', ({ exceptionDetails }) => logged.push(exceptionDetails.exception.description));
  await Promise.all([page.send('Log.enable'), page.send('Runtime.enable')]);
  t.after(() => (site.close(), page.close()));
  return Object.assign(page, { site, logged });
}

const listed = page => page.eval(async () => Object.fromEntries((await document.modelContext.getTools()).map(t => [t.name, t.description])));
const rows = page => page.eval(() => document.querySelectorAll('tbody tr').length);
const books = page => page.eval(() => [...document.querySelectorAll('li')].map(item => item.textContent));

async function answered(page, name, input, ...how) {
  const [result, shown] = await Promise.all([callTool(page, name, input), answer(page, ...how)]);
  return { result, shown };
}

async function story(page) {
  assert.deepEqual(await page.eval(() => SawSdk.status), { gate: 'sdk' });
  assert.deepEqual(Object.keys(await listed(page)), ['reset_filters', CODE, INSPECT, REGISTER]);
  assert.equal(await page.eval(() => '__sawPage' in window || !!document.querySelector('saw-bridge, iframe')), false);
  assert.match((await answered(page, INSPECT)).result, /^dashboard[^]*\.filterByScore\(threshold\)/m);

  const ran = await answered(page, CODE, { code: 'dashboard.filterByScore(7.4)' });
  assert.match(ran.shown, /A script on http:\/\/localhost:\d+ wants to run code[^]*dashboard\.filterByScore\(7\.4\)/);
  assert.deepEqual([pageText(ran.result), await rows(page)], ['7', 7]);

  await answered(page, REGISTER, FILTER);
  assert.match(await callTool(page, FILTER.name, { threshold: '8' }), /^invalid: [^]*arguments\/threshold: .*type "number"/);
  const called = await answered(page, FILTER.name, { threshold: 8 }, '#allow', 'label:nth-of-type(2)');
  assert.deepEqual([pageText(called.result), await rows(page)], ['3', 3]);
  assert.equal(pageText(await callTool(page, FILTER.name, { threshold: 9 })), '1');
}

test('the story, its audit trail, and revoking its grants', async t => {
  const page = await open(t);
  await story(page);
  await click(page, '#launcher');
  assert.match(await textOf(page, '#trail'), /Done\s+call the tool filter_by_score[^]*Assembled[^]*run code on this page/);

  await page.eval(() => {
    URL.createObjectURL = blob => ((window.saved = blob.text()), 'javascript:');
  });
  await click(page, '#download');
  const lines = (await page.until(() => window.saved)).trim().split('\n');
  assert.ok(lines.length > 10);
  lines.reduce((prev, line) => {
    const entry = JSON.parse(line);
    assert.equal(entry.prev, prev);
    assert.equal(createHash('sha256').update(line.slice(0, line.lastIndexOf(',"hash"'))).digest('hex'), entry.hash);
    return entry.hash;
  }, '');

  await click(page, '#revoke-all');
  await click(page, '#confirm');
  assert.match((await answered(page, FILTER.name, { threshold: 0 }, '#deny')).result, /^refused: The user denied/);
  assert.equal(await rows(page), 1);
  assert.deepEqual(page.logged, []);
});

test('only an armed, trusted Allow runs anything, and text stays text', async t => {
  const page = await open(t);
  const code = 'window.ran = "<img src=x id=injected>\u202e"';
  const result = callTool(page, CODE, { code });
  await armed(page);
  assert.ok((await textOf(page, 'pre')).includes('<img src=x id=injected>⟨U+202E⟩'));
  assert.equal(await inside(page, '#injected', () => true), undefined);
  assert.deepEqual(await page.eval(() => [...document.querySelectorAll('saw-bridge')].map(it => it.shadowRoot)), [null, null]);
  await inside(page, '#allow', button => (button.click(), true));
  // The page's own synthetic events are not the dialog's to stop.
  await page.eval(() => document.querySelector('[data-filter=top]').click());
  assert.equal(await rows(page), 5);
  await press(page, 'Enter');
  assert.match(await result, /^refused: The user denied/);

  // Timed in the page, where a loaded machine can only make it longer.
  await page.eval(() => (window.asked = performance.now()));
  const second = callTool(page, CODE, { code });
  await armed(page);
  assert.ok((await page.eval(() => performance.now() - window.asked)) >= 500);
  await page.eval(() => document.documentElement.lastElementChild.remove());
  assert.match(await second, /^refused: The page removed or hid the dialog/);

  await answered(page, CODE, { code }, '#deny');
  assert.match(await callTool(page, CODE, { code }), /^refused: This caller is paused.*drawer/);
  await page.eval(() => SawSdk.showActivity());
  await click(page, '.paused button');

  await page.eval(async name => {
    const tool = (await document.modelContext.getTools()).find(tool => tool.name === name);
    window.asking = new AbortController();
    document.modelContext.executeTool(tool, { code: 'window.ran = 1' }, { signal: window.asking.signal }).catch(() => {});
  }, CODE);
  await textOf(page, '.card');
  await page.eval(() => window.asking.abort());
  await until(async () => !(await inside(page, '.card', () => true)), 'the cancelled dialog to go');
  assert.equal(await page.eval(() => window.ran), undefined);
});

test('the rules are read once, and a tool is no way round the rule for code', async t => {
  const page = await open(t, { rules: 'data-inspect=allow data-code=never data-register=allow' });
  await page.eval(() => Object.assign(document.querySelector('[data-code]').dataset, { code: 'allow', call: 'allow' }));
  const tools = await listed(page);
  assert.equal(tools[CODE], undefined);
  assert.match(tools[REGISTER], /switched code off/);
  assert.match(page.logged[0], /data-code="never" is taken as "off"/);
  assert.match(await callTool(page, REGISTER, FILTER), /^refused: This site has switched that off/);
  assert.match(await callTool(page, INSPECT, { query: 'score' }), /filterByScore/);

  const asking = await open(t, { rules: 'data-register=allow data-call=allow' });
  assert.match((await answered(asking, REGISTER, FILTER, '#deny')).result, /^refused/);
});

test('bad input, the guard, redaction and Stop', async t => {
  const page = await open(t, { rules: ALLOW });
  const withSchema = inner => ({ ...FILTER, inputSchema: { type: 'object', properties: { a: inner } } });
  for (const [name, input, expected] of [
    [CODE, { cod: '1' }, /^invalid: .*unknown field `cod`/],
    [CODE, { code: 'let let' }, /^invalid: The code has a syntax error/],
    [CODE, { code: 'null.x' }, /^failed: The code threw[^]*TypeError/],
    [CODE, { code: 'document.cookie' }, /^refused: The code reached for cookies/],
    [CODE, { code: '({ password: "sample-secret" })' }, /"password":"••••"/],
    [CODE, { code: '"x".repeat(1e7)' }, /more characters/],
    [CODE, { code: ' '.repeat(2e6) }, /^invalid: The input is over/],
    [REGISTER, withSchema({ pattern: '^a' }), /^invalid: .*"pattern" cannot be checked/],
    [REGISTER, { ...FILTER, name: 'reset_filters' }, /^invalid: The page has a tool of its own/],
    [REGISTER, { ...FILTER, code: 'let let' }, /^invalid: The code has a syntax error/],
  ]) {
    assert.match(await callTool(page, name, input), expected);
  }
  const waiting = callTool(page, CODE, { code: 'new Promise(() => (window.began = true))' });
  await page.until(() => window.began);
  await click(page, '#launcher');
  await click(page, '#stop');
  assert.match(await waiting, /^refused: The user pressed Stop/);
  await click(page, '#resume');

  await callTool(page, REGISTER, { name: 'above', description: 'Filters.', path: 'dashboard.filterByScore(threshold)' });
  assert.equal(pageText(await callTool(page, 'above', { threshold: 8 })), '3');
});

test("under default-src 'self', form and step tools work and nothing is reported", async t => {
  const page = await open(t, { example: 'sdk', rules: 'data-inspect=allow', headers: STRICT });
  const tools = await listed(page);
  assert.match(tools[CODE], /^Unavailable\. This page's CSP forbids eval/);
  assert.match(tools[REGISTER], /forbids eval, so only form and steps work/);
  assert.match(await callTool(page, CODE, { code: '1' }), /^unavailable: /);
  assert.match(await callTool(page, REGISTER, FILTER), /^unavailable: /);
  assert.match(await callTool(page, REGISTER), /"name":"add_a_book"/);

  await page.click('#teach');
  await answer(page);
  assert.match(await answer(page), /call the tool add_book[^]*"A sample book"/);
  await page.until(() => /Ran 4 steps/.test(document.querySelector('#answers').textContent));
  assert.deepEqual(await books(page), ['A sample book (Finished, lent)']);

  const steps = [
    { action: 'type', target: { role: 'textbox', name: 'Title' }, value: '{{title}}' },
    { action: 'press', key: 'Enter' },
    { action: 'assert', target: { css: 'li' }, property: 'count', equals: 2 },
    { action: 'extract', target: { css: '#books' } },
    { action: 'click', target: { role: 'button', name: 'Delete all' } },
  ];
  await answered(page, REGISTER, { name: 'tidy', description: 'Adds one, then deletes all.', steps });
  const result = callTool(page, 'tidy', { title: '<b>Two</b>' });
  await answer(page);
  assert.match(await answer(page, '#deny'), /may send, pay, delete[^]*Step 5\s+click button "Delete all"/);
  assert.match(await result, /^refused: Step 5 \(click\)[^]*<b>Two<\/b> \(To read\)[^]*Ran 4 of 5 steps/);
  assert.equal((await books(page)).length, 2);

  const leaves = [{ action: 'navigate', url: '/other' }];
  assert.match(await callTool(page, REGISTER, { name: 'go', description: 'Leaves.', steps: leaves }), /^unavailable: .*navigate/);
  await click(page, '#launcher');
  await textOf(page, '#trail');
  assert.deepEqual([page.logged, page.site.requests.filter(line => line.includes('/report'))], [[], []]);
});

test('steps reach open shadow roots, and keep a password out of the dialog and the trail', async t => {
  const page = await open(t, { example: 'sdk', rules: 'data-inspect=allow data-register=allow' });
  await page.eval(() => {
    const root = document.body.appendChild(document.createElement('div')).attachShadow({ mode: 'open' });
    root.innerHTML = '<input type=password aria-label=Word>';
    window.field = root.firstChild;
  });
  const tool = value => ({ name: 'unlock', description: 'Unlocks.', steps: [{ action: 'fill', target: { role: 'textbox', name: 'Word' }, value }] });
  assert.match(await callTool(page, REGISTER, tool('sample-secret')), /^refused: Step 1 holds a password/);
  await callTool(page, REGISTER, tool('{{word}}'));
  const result = callTool(page, 'unlock', { word: 'sample-secret' });
  const shown = [await answer(page), await answer(page)];
  assert.match(shown[1], /enters a credential/);
  assert.deepEqual([await result, await page.eval(() => window.field.value)], ['Ran 1 step.', 'sample-secret']);
  assert.doesNotMatch(shown.join(), /sample-secret/);
  await click(page, '#launcher');
  await click(page, '#trail-search');
  await page.send('Input.insertText', { text: 'sample-secret' });
  await until(() => inside(page, 'main', main => main.innerText.includes('Nothing recorded matches')), 'no match');
});

test('a password for a field that only an earlier step brings stays out of the trail', async t => {
  const page = await open(t, { example: 'sdk', rules: 'data-inspect=allow data-register=allow' });
  await page.eval(() => {
    const button = document.body.appendChild(Object.assign(document.createElement('button'), { textContent: 'Unlock' }));
    button.onclick = () => button.insertAdjacentHTML('afterend', '<input type=password aria-label=Word>');
  });
  const steps = [
    { action: 'click', target: { role: 'button', name: 'Unlock' } },
    { action: 'fill', target: { role: 'textbox', name: 'Word' }, value: '{{word}}' },
  ];
  await callTool(page, REGISTER, { name: 'unlock', description: 'Unlocks.', steps });
  const result = callTool(page, 'unlock', { word: 'sample-secret' });
  await answer(page);
  await answer(page);
  assert.equal(await result, 'Ran 2 steps.');
  await click(page, '#launcher');
  await click(page, '#trail-search');
  await page.send('Input.insertText', { text: 'sample-secret' });
  await until(() => inside(page, 'main', main => main.innerText.includes('Nothing recorded matches')), 'no match');
});

for (const declare of ['const', 'var']) {
  test(`a page's own ${declare} called origin changes nothing`, async t => {
    const site = await serve({ '/': `<!doctype html><script defer src=saw-sdk.js></script><script>${declare} origin = [51, 0]</script>`, '/saw-sdk.js': sdk });
    const page = await plain.open(site.origin);
    t.after(() => (site.close(), page.close()));
    assert.deepEqual(await page.eval(async () => [...new Set((await document.modelContext.getTools()).map(tool => tool.origin))]), [site.origin]);
  });
}

test('a form is suggested without its optional file field, and not if it needs a file', async t => {
  const page = await open(t, { example: 'sdk', rules: ALLOW });
  await page.eval(() => {
    const form = (title, more) => `<form aria-label=${title}><input name=note><input type=file name=photo ${more}><button>Go</button></form>`;
    document.body.insertAdjacentHTML('beforeend', form('Report', '') + form('Upload', 'required'));
  });
  const suggested = JSON.parse(pageText(await callTool(page, REGISTER, {})));
  assert.ok(!suggested.some(({ name }) => name === 'upload'));
  assert.match(await callTool(page, REGISTER, suggested.find(({ name }) => name === 'report')), /^Added report/);
});

test('it names the cause where it cannot work', async t => {
  const unkeyed = { host: 'unkeyed.localhost', headers: { 'origin-agent-cluster': '?0' } };
  for (const [options, cause] of [[{ host: 'insecure.test' }, /not a secure context/], [unkeyed, /Origin-Agent-Cluster: \?0/]]) {
    const page = await open(t, options);
    assert.match((await page.eval(() => SawSdk.status)).cause, cause);
    assert.match(page.logged[0], cause);
    assert.equal(await rows(page), 12);
  }
});

test("MCP-B's client lists and calls its tools", async t => {
  const contents = `import { TabClientTransport } from '@mcp-b/transports';
    import { Client } from '@modelcontextprotocol/client';
    window.client = new Client({ name: 'test', version: '1' });
    window.connected = window.client.connect(new TabClientTransport({ targetOrigin: location.origin }))`;
  const { outputFiles } = await build({ stdin: { contents, resolveDir: ROOT }, bundle: true, write: false });
  const page = await open(t, { rules: 'data-call=allow', more: '<script src=/mcp-b/global/dist/index.iife.js></script>' });
  await page.eval(`${outputFiles[0].text}; window.connected`);
  const names = () => page.eval(async () => (await window.client.listTools()).tools.map(tool => tool.name).sort());
  const call = (name, input) => page.eval(async call => (await window.client.callTool(call)).content[0].text, { name, arguments: input });
  assert.deepEqual(await names(), ['reset_filters', CODE, INSPECT, REGISTER]);
  const [added] = await Promise.all([call(REGISTER, FILTER), answer(page)]);
  assert.match(added, /^Added filter_by_score/);
  await until(async () => (await names()).includes(FILTER.name), 'the new tool');
  assert.equal(pageText(await call(FILTER.name, { threshold: 8 })), '3');
});

test("the story on the browser's own WebMCP", async t => {
  const browser = await Browser.start({ extension: false, flags: [NATIVE_WEBMCP] });
  const page = await open(t, { browser });
  t.after(() => browser.close());
  assert.ok(await page.eval(() => /native code/.test(document.modelContext.getTools)));
  await story(page);
});

for (const flags of [[], [NATIVE_WEBMCP]]) {
  test(`with the extension there is one dialog, the extension's${flags.length ? ', on native WebMCP' : ''}`, async t => {
    const browser = await Browser.start({ flags });
    const page = await open(t, { browser, rules: ALLOW });
    t.after(() => browser.close());
    assert.deepEqual(await page.eval(() => SawSdk.status), { gate: 'extension' });
    assert.match(await callTool(page, CODE, { code: '1' }), /^refused: In-page agents are off/);
    const client = await browser.client();
    const [result] = await Promise.all([client.ok(CODE, { code: 'dashboard.filterByScore(8)' }), extension.answer(browser)]);
    assert.equal(pageText(result), '3');
    assert.deepEqual([await page.eval(() => document.querySelectorAll('saw-bridge').length), page.logged], [0, []]);
  });
}

test('the demo', async () => {
  const env = { ...plain.env, SAW_BRIDGE_BROWSER: await browserScript(await mkdtemp(join(plain.folder, 'demo-'))) };
  const { stdout } = await promisify(execFile)('node', ['xtask/demo.js', '--sdk', '--headless'], { cwd: ROOT, env });
  assert.match(stdout, /dashboard\.filterByScore\(7\.4\)[^]*\n +7\n[^]*one call[^]*\n +3\n/);
});
