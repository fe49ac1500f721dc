import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, readdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { BINARY, Browser } from '../support/browser.js';
import { expecting, project } from '../support/dev.js';
import { isRunning, run } from '../support/host.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

const PAGE = `<title>Sample</title>
<button onclick="fetch('/clicked'); setTimeout(() => n.textContent++, 200)">Add</button><output id="n">0</output>
<button>Twin</button><button>Twin</button><p>Sum</p><p>Summary of it</p>
<label>Note: <input data-testid='a"b' onkeydown="if (event.key === 'Enter') n.textContent = 'sent'"></label>
<label><input type="checkbox"> Gift</label><select aria-label="Size"><option>S<option value="l">Large</select>
<button disabled onclick="">Off</button><button onclick="n.textContent = prompt()">Ask</button>
<input type="checkbox" id="styled" checked hidden><input type="file" id="f" onchange="n.textContent = files[0].name"><ul><li>One<li>Two<li hidden>Three</ul>
<script>
  const tool = (name, execute) => document.modelContext?.registerTool({
    name, description: name, execute, inputSchema: { type: 'object', properties: { a: { type: 'number', minimum: 1e-7 } } } });
  tool('echo', ({ a }) => ({ list: [a], none: null }));
  tool('throws', () => { throw new Error('No.') });
  tool('leaves', () => new Promise(() => (location.search = 'left')));
  tool('links', () => '/pay?code=SAVE10');
  tool('hangs', () => new Promise(() => {}));
</script>`;
const SERVER = `import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
const [port, data] = process.argv.slice(2);
appendFileSync('../log', 'server ' + process.pid + ' ' + data + '\\n');
createServer((_, response) => response.setHeader('content-type', 'text/html').end('<h1>Up</h1>')).listen(port, '127.0.0.1');`;

const [ADD, N] = [{ action: 'click', target: { role: 'button', name: 'Add' } }, { css: '#n' }];
const HOLDS = expecting(N, 'text', '0');
const contract = (tool, more) => ({ action: 'contract', tool, ...more });
let repo, site, other, browser, client;

const scenario = (steps, more) => ({ version: 1, name: 'sample', url: site.origin, steps, ...more });
const served = more => ({
  version: 1,
  name: 'served',
  setup: 'echo setup > ../log; echo kept > "{data}/state"',
  server: 'node server.mjs {port} {data}',
  reset: "cat '{data}/state' >> ../log",
  cleanup: 'echo cleanup >> ../log',
  steps: [expecting({ role: 'heading' }, 'text', 'Up')],
  ...more,
});
const log = () => readFile(join(repo.folder, 'log'), 'utf8').catch(() => '');

async function assertCleanedUp() {
  const [, pid, data] = /server (\d+) (.*)/.exec(await log());
  assert.match(await log(), /cleanup\n$/);
  assert.ok(!existsSync(data));
  await until(() => !isRunning(pid), 'the server to end');
  assert.deepEqual(await readdir(join(repo.folder, '.saw-bridge/temporary')), []);
}

before(async () => {
  [repo, site, other] = await Promise.all([project(), serve({ '/': PAGE }), serve({ '/': PAGE })]);
  await repo.write('server.mjs', SERVER);
  browser = await Browser.start({ allow: [site.origin] });
  client = await browser.client('coder', ['--dev', '--repo', repo.root]);
});

after(async () => {
  await browser.close();
  await repo.remove();
});

test('only a check that was made passes or fails', async () => {
  const cases = [
    [/^pass/, [ADD, expecting(N, 'text', '1')]],
    [/^fail.*\nStep 2 \(assert\)[^]*<untrusted[^]*"0"/, [HOLDS, expecting(N, 'text', '1', 0)]],
    [/^unknown.*\nStep 1 .* not found/, [expecting({ text: 'Absent' }, 'text', 'x', 0)]],
    [/^unknown.*\nStep 1 .* 2 elements/, [expecting({ text: 'Twin' }, 'text', 'Twin', 0)]],
    [/^unknown.*\nStep 2 /, [HOLDS, expecting({ css: 'li', within: { css: '#absent' } }, 'count', 0, 0)]],
    [/^unknown.*\nStep 1 .* refused/, [{ action: 'navigate', url: other.origin }, HOLDS]],
    [/^pass/, [contract('echo', { input: { a: 2 }, path: '/list/0', equals: 2 }), contract('echo', { path: '/none', equals: null })]],
    [/^fail/, [contract('echo', { path: '/absent', equals: null })]],
    [/^fail.*\n.* now has the hash/, [contract('echo', { hash: '0'.repeat(64) })]],
    [/^pass/, [contract('throws', { error: 'tool' }), contract('echo', { input: { a: 'x' }, error: 'input' })]],
    [/^fail/, [contract('echo', { error: 'tool' })]],
    [/^fail/, [contract('throws', { input: { a: 'x' }, error: 'tool' })]],
    [/^fail/, [contract('throws', { input: {} })]],
    [/^unknown.*\n.* gave no result/, [contract('leaves', { input: {} })]],
    [/^unknown.*\n.* masked/, [contract('links', { equals: '/pay?code=SAVE10' })]],
    [/^unknown.*\n.* A saved tool is named kept/, [{ action: 'presence', tool: 'kept', present: true }]],
    [/^unknown/, [contract('absent', { error: 'tool', timeout: 0 })]],
    [/^fail/, [{ action: 'presence', tool: 'echo', present: false, timeout: 0 }]],
    [/^unknown.*\ntimeout/, [contract('hangs', { error: 'tool' })], { timeout: 700 }],
  ];
  await client.ok('tabs', { action: 'open', url: site.origin });
  await client.ok('saw_suggest_and_register_tool', { name: 'kept', description: 'A sample.', code: '1' });
  for (const [verdict, steps, more] of cases) {
    const file = await repo.write('case.json', scenario(steps, more));
    assert.match(await client.ok('workflow', { action: 'run', file }), verdict, JSON.stringify(steps));
  }
  assert.equal(site.requests.filter(line => line.includes('clicked')).length, 1);
  assert.deepEqual(other.requests, []);
});

test('the tool needs --dev, keeps to the gate, runs no command, and can be resumed', async () => {
  const names = async own => (await own.sdk.listTools()).tools.map(tool => tool.name);
  const plain = await browser.client('plain');
  assert.ok((await names(client)).includes('workflow') && !(await names(plain)).includes('workflow'));
  await plain.fails('workflow', { action: 'inventory' });

  const running = async content => ({ action: 'run', file: await repo.write('case.json', content) });
  assert.match(await client.fails('workflow', await running(served())), /never run over MCP/);
  assert.equal(await log(), '');
  assert.match(await client.ok('workflow', await running(scenario([HOLDS], { url: other.origin }))), /^unknown.*\nrefused/);
  assert.match(await client.fails('workflow', { action: 'export', file: 'case.json', out: 'a.js' }), /unknown field `out`/);

  const hasty = await browser.client('hasty', ['--dev', '--repo', repo.root, '--pending-after', '0.1']);
  let text = await hasty.ok('workflow', await running(scenario([{ action: 'wait', ms: 400 }, HOLDS])));
  assert.match(text, /^pending/);
  while (text.startsWith('pending')) text = await hasty.ok('resume', JSON.parse(/{.*}/.exec(text)[0]));
  assert.match(text, /^pass/);
});

test('commands run in order, with values as text, and the verdicts reach CI', async () => {
  const awkward = join(repo.folder, `a b'$c`);
  await mkdir(awkward);
  const text = `\ufeff${JSON.stringify(served({ name: 'a <b> & "c" \u0001' }), null, 2).replaceAll('\n', '\r\n')}`;
  const broken = served({ setup: 'echo Broken; exit 4', cleanup: 'true' });
  const files = [await repo.write('served.json', text), await repo.write('broken.json', broken)];
  // Chromium has no use for such a temporary folder.
  const executable = join(repo.folder, 'plain.sh');
  await writeFile(executable, `#!/bin/sh\nunset TMPDIR\nexec '${repo.env.SAW_BRIDGE_BROWSER}' "$@"\n`, { mode: 0o755 });
  const args = ['test', ...files, '--repeat', '2', '--junit', 'out/junit.xml', '--executable', executable];
  const { code, stdout } = await run(BINARY, args, { cwd: repo.root, env: { ...repo.env, TMPDIR: awkward } });
  assert.match(stdout, /^pass: .*\npass: .*\nunknown: served.*\n.*`setup` ended with exit status: 4.*\nBroken/);
  assert.equal(code, 3);
  assert.match(await log(), /^setup\nserver \d+ .*a b'\$c.*\nkept\nkept\ncleanup\n$/);
  await assertCleanedUp();

  const page = await browser.open(site.origin);
  const xml = JSON.stringify(await readFile(join(repo.root, 'out/junit.xml'), 'utf8'));
  const cases = await page.eval(`[...new DOMParser().parseFromString(${xml}, 'text/xml').querySelectorAll('testcase, parsererror')]
    .map(it => [it.getAttribute('name'), it.firstElementChild?.localName ?? 'pass'])`);
  const passed = ['a <b> & "c" ⟨U+0001⟩', 'pass'];
  assert.deepEqual(cases, [passed, passed, ['served', 'error']]);
});

test('an interrupted run is unknown, and cleans up', async () => {
  const steps = [{ action: 'navigate', url: site.origin }, HOLDS];
  const foreign = await repo.cli(await repo.write('foreign.json', served({ steps })));
  assert.match(foreign.stdout, /^unknown.*\nStep 1 .* refused/);

  const file = await repo.write('slow.json', served({ reset: 'echo waiting >> ../log; sleep 100' }));
  const child = spawn(BINARY, ['test', file], { cwd: repo.root, env: repo.env, stdio: 'ignore' });
  await until(async () => (await log()).includes('waiting'));
  child.kill('SIGHUP');
  assert.deepEqual(await once(child, 'exit'), [3, null]);
  await assertCleanedUp();
});

test('a bad file is refused before anything runs, and nothing outside is read', async () => {
  await writeFile(join(repo.folder, 'outside.json'), JSON.stringify(scenario([HOLDS])));
  await symlink(join(repo.folder, 'outside.json'), join(repo.root, 'link.json'));
  const upload = { action: 'upload', target: { css: '#f' }, path: 'link.json' };
  for (const [content, message] of [
    [JSON.stringify(scenario([HOLDS]), null, 2).replace('"property"', '"proprety"'), /line 11: .*`proprety`/],
    [scenario([expecting({ role: 'alret' }, 'count', 0)]), /line \d+: .*"alret" is not a role/],
    [scenario(Array(501).fill(HOLDS)), /500 steps/],
    [' '.repeat(2 ** 20 + 1), /1024 KiB/],
    [scenario([upload, HOLDS]), /outside the repository/],
  ]) {
    const { code, stdout, stderr } = await repo.cli('served.json', await repo.write('bad.json', content));
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, message);
  }
  assert.match((await repo.cli('link.json')).stderr, /outside the repository/);
  for (const file of ['link.json', '../outside.json', 'absent/../../outside.json', join(repo.folder, 'outside.json')]) {
    for (const request of [{ action: 'run', file }, { action: 'generate', file }, { action: 'inventory', sources: [file] }]) {
      assert.match(await client.fails('workflow', request), /outside the repository/);
    }
  }
  await client.ok('tabs', { action: 'open', url: site.origin });
  await client.ok('workflow', { action: 'baseline', assertions: [HOLDS] });
  for (const [file, message] of [['../new.json', /outside/], ['.vscode/tasks.json', /hidden/], ['case.json', /new name/]]) {
    assert.match(await client.fails('workflow', { action: 'recipe', file }), message);
  }
});

test('a recipe keeps to its route, and a promoted scenario finds its files', async () => {
  await client.ok('tabs', { action: 'open', url: `${site.origin}/#/cart` });
  await client.ok('workflow', { action: 'baseline', assertions: [expecting(N, 'text', 'server.mjs', 0)] });
  await client.ok('workflow', { action: 'compare', steps: [{ action: 'upload', target: { css: '#f' }, path: 'server.mjs' }] });
  await client.ok('workflow', { action: 'promote', file: 'cases/upload.json' });
  assert.equal(JSON.parse(await readFile(join(repo.root, 'cases/upload.json'))).steps[0].path, '../server.mjs');
  const file = await repo.write('recipe.json', scenario([HOLDS], { url: `${site.origin}/#/checkout` }));
  assert.match(await client.ok('workflow', { action: 'recheck', file }), /^unknown\n.*not on the recipe's page/);
});

test('an export means what its scenario means', async () => {
  await client.ok('tabs', { action: 'open', url: site.origin });
  const [, hash] = /echo (\w{64})/.exec(await client.ok('workflow', { action: 'inventory' }));
  const [note, text] = [{ role: 'textbox', name: 'note' }, `'"\`\${x}\\ </script> é`];
  const name = `all ${text}`;
  const steps = [
    { action: 'fill', target: note, value: text },
    { action: 'type', target: note, value: '!' },
    expecting({ testid: 'a"b' }, 'value', `${text}!`),
    { action: 'press', key: 'enter' },
    { action: 'wait', text: 'sent' },
    { action: 'check', target: { role: 'checkbox', name: 'Gift' } },
    expecting({ role: 'checkbox' }, 'checked', true),
    { action: 'select', target: { role: 'combobox' }, value: 'Large' },
    expecting({ role: 'combobox' }, 'value', 'Large'),
    expecting({ css: '#styled' }, 'checked', true),
    { action: 'click', target: { text: 'Ask' } },
    { action: 'dialog', accept: true, value: 'told' },
    expecting(N, 'text', 'told'),
    { action: 'upload', target: { css: '#f' }, path: 'server.mjs' },
    { action: 'assert', target: N, property: 'text', contains: 'server' },
    expecting({ text: 'Sum' }, 'count', 1),
    expecting({ text: 'summary' }, 'count', 1),
    expecting({ css: 'li', within: { role: 'list' } }, 'count', 2),
    expecting({ role: 'listitem', nth: -1 }, 'text', 'Two'),
    expecting({ role: 'button', name: 'Off' }, 'disabled', true),
    { action: 'navigate', url: '?once+again' },
    { action: 'wait', url: 'once again' },
    contract('echo', { hash, input: { a: 2 }, path: '/list', equals: [2] }),
    contract('throws', { error: 'tool' }),
  ];
  const all = {
    [name]: steps,
    text: [expecting(N, 'text', '1', 100)],
    hash: [contract('echo', { hash: '0'.repeat(64) })],
    result: [contract('echo', { input: { a: 2 }, path: '/list/0', equals: 3 })],
  };
  for (const [index, [name, steps]] of Object.entries(all).entries()) {
    const file = await repo.write(`${index}.json`, scenario(steps, { name }));
    assert.equal((await repo.cli('export', file, '--out', `e2e/${index}.spec.js`)).stderr, '');
  }
  assert.match((await repo.cli('0.json')).stdout, /^pass/);
  const { statuses, said } = await repo.playwright('e2e');
  assert.deepEqual(statuses, { [name]: 'passed', text: 'failed', hash: 'failed', result: 'failed' }, said);
  assert.match((await repo.cli('export', '0.json', '--out', 'server.mjs')).stderr, /did not write it/);
});
