import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { BINARY, Browser } from '../support/browser.js';
import { pageText } from '../support/client.js';
import { run } from '../support/host.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

const PAGE = `<title>Sample</title><script>
  document.modelContext.registerTool({ name: 'measure', description: 'Counts characters.',
    inputSchema: { type: 'object' }, execute: async ({ text }) => String([...text].length) });
</script>`;

let browser, site;
const cli = (args, input) => run(BINARY, [...args, ...browser.selector], { env: { ...browser.env, TMPDIR: browser.folder }, input });
const code = source => cli(['call', 'saw_execute_code_mode', JSON.stringify({ code: source })]);

before(async () => {
  site = await serve({ '/': PAGE });
  browser = await Browser.start({ allow: [site.origin], args: [site.origin] });
});

after(() => browser.close());

test('call prints the text, and its exit code tells a failure', async () => {
  const done = await code('document.title');
  assert.deepEqual([done.code, pageText(done.stdout).includes('Sample')], [0, true]);
  const failed = await cli(['call', '--json', 'saw_execute_code_mode', '-'], '\ufeff{"code": "missing()"}\r\n');
  assert.deepEqual([failed.code, JSON.parse(failed.stdout).isError], [1, true]);
  const bad = await cli(['call', 'tabs', '[1']);
  assert.equal(bad.code, 1);
  assert.match(bad.stderr, /must be one JSON object/);
});

test('a call that is not done exits with 3, and the same command goes on waiting', async () => {
  const slow = JSON.stringify({ code: 'new Promise(resolve => (window.finish = resolve))' });
  assert.equal((await cli(['call', '--pending-after', '0.2', 'saw_execute_code_mode', slow])).code, 3);
  const page = await browser.find(site.origin);
  await page.until(() => (window.finish('late'), true));
  const done = await cli(['call', 'saw_execute_code_mode', slow]);
  assert.deepEqual([done.code, pageText(done.stdout)], [0, '"late"']);
});

test("arguments past Chrome's 1 MiB limit arrive whole", async () => {
  const input = JSON.stringify({ name: 'measure', arguments: { text: '"é'.repeat(400_000) } });
  assert.match((await cli(['call', 'call_tool', '-'], input)).stdout, /800000/);
});

test('an image is saved to a private file', async () => {
  const { stdout } = await cli(['call', 'screenshot', '{"format": "png"}']);
  const [, path] = /^Image saved to (.*)$/m.exec(stdout) ?? assert.fail(stdout);
  assert.equal((await readFile(path)).subarray(1, 4).toString(), 'PNG');
  assert.equal((await stat(path)).mode & 0o777, 0o600);
});

test('tools teaches the schemas, and completions know the commands', async () => {
  assert.match((await cli(['tools'])).stdout, /^saw_execute_code_mode\n .*\n {2}\{.*"code"/m);
  const [only, ...rest] = JSON.parse((await cli(['tools', 'tabs', '--json'])).stdout);
  assert.deepEqual([only.name, only.inputSchema.type, rest], ['tabs', 'object', []]);
  assert.match((await browser.cli('completions', 'bash')).stdout, /--allow-files/);
});

test("an isolated browser is not the user's own", async () => {
  assert.match((await browser.cli('call', 'tabs')).stdout, /No browser is connected/);
  assert.equal((await browser.cli('audit', 'export')).stdout, '');
  assert.equal((await cli(['doctor'])).code, 0);
});

test('audit tail follows, and shows hidden characters', async t => {
  const tail = spawn(BINARY, ['audit', 'tail', '-n', '1', '--follow', ...browser.selector], { env: browser.env });
  t.after(() => tail.kill());
  let seen = '';
  tail.stdout.on('data', data => (seen += data));
  await until(() => seen);
  await cli(['call', 'call_tool', JSON.stringify({ name: 'a\u001b[2J\u202eb' })]);
  await code('1');
  await until(() => /allowed +The command line .* saw_execute_code_mode .* by --allow/.test(seen));
  assert.ok(!seen.includes('\u001b') && !seen.includes('\u202e'));
});

test('after shutdown, the trail is exported and verified from disk', async () => {
  assert.match((await cli(['call', 'tabs', '{"action": "shutdown"}'])).stdout, /has shut down/);
  assert.equal(await until(() => browser.process.exitCode !== null && String(browser.process.exitCode)), '0');
  const lines = (await cli(['audit', 'export'])).stdout.trim().split('\n');
  assert.deepEqual(lines.map(line => JSON.parse(line).seq), lines.map((_, index) => index + 1));
  assert.equal((await cli(['audit', 'tail', '-n', '2', '--json'])).stdout, `${lines.slice(-2).join('\n')}\n`);

  const file = join(browser.profile, 'SawBridgeIsolated/profiles/a/audit/00000001.jsonl');
  assert.equal((await stat(file)).mode & 0o777, 0o600);
  const whole = `${lines.join('\n')}\n`;
  const cases = [
    [whole, 0, /intact/],
    [`${whole}{"version":1,"se`, 0, /intact/],
    [whole.replace('document.title', 'document.links'), 1, /jsonl:\d+: entry \d+ does not match its hash/],
    [`${lines.toSpliced(1, 1).join('\n')}\n`, 1, /jsonl:2: entry 3 does not follow 1/],
    [`${lines.slice(1).join('\n')}\n`, 1, /entry 2 does not follow 0/],
  ];
  for (const [content, exit, message] of cases) {
    await writeFile(file, content);
    const verified = await cli(['audit', 'verify']);
    assert.equal(verified.code, exit, verified.stdout);
    assert.match(verified.stdout, message);
  }
});
