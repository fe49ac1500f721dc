import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { test } from 'node:test';
import { BINARY, browserScript } from '../support/browser.js';
import { connect, pageText } from '../support/client.js';
import { descendants, emptyHome, isRunning, run } from '../support/host.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

async function setUp(t) {
  const clients = [];
  t.after(() => Promise.all(clients.map(client => client.close())));
  const { folder, env } = await emptyHome(t);
  env.SAW_BRIDGE_BROWSER = await browserScript(folder);
  const server = async (args, more) => {
    clients.push(await connect(BINARY, ['mcp', '--isolated', '--headless', ...args], { ...env, ...more }));
    return clients.at(-1);
  };
  return { folder, env, server };
}

async function selfSignedSite(t) {
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout -';
  const pem = execFileSync('openssl', args.split(' '), { stdio: 'pipe' });
  const server = createServer({ key: pem, cert: pem }, (_, response) => response.end('<title>Secure</title>'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `https://localhost:${server.address().port}`;
}

const allEnded = processes => until(() => !processes.some(({ pid }) => isRunning(pid)), 'every process to end');

test('it starts on first need, comes back after a kill, and dies with its server', async t => {
  const { folder, server } = await setUp(t);
  const secure = await selfSignedSite(t);
  const profiles = () => readdir(join(folder, '.saw-bridge/temporary'));
  const client = await server(['--allow', secure]);
  const { pid } = client.sdk.transport;
  await client.sdk.listTools();
  assert.deepEqual(descendants(pid), []);
  await Promise.all([client.ok('tabs'), client.ok('tabs')]);
  assert.doesNotMatch((await client.call('tabs', { action: 'open', url: secure })).text, /Secure/);

  const first = descendants(pid);
  process.kill(first[0].pid, 'SIGKILL');
  await allEnded(first);
  await client.ok('tabs');
  const second = descendants(pid);
  process.kill(pid, 'SIGKILL');
  await allEnded(second);

  const [abandoned] = await profiles();
  const next = await server(['--allow', secure]);
  await next.ok('tabs');
  assert.ok(abandoned && !(await profiles()).includes(abandoned));
  const third = descendants(next.sdk.transport.pid);
  assert.match(await next.ok('tabs', { action: 'shutdown' }), /has shut down/);
  await allEnded(third);
  await next.close();
  assert.deepEqual(await profiles(), []);
});

test('flags outrank the environment, which outranks the config file', async t => {
  const { folder, server } = await setUp(t);
  const secure = await selfSignedSite(t);
  const page = `<button data-qa="go">Sample button</button><script>
    navigator.permissions.query({ name: 'geolocation' }).then(({ state }) => (window.seen = [
      navigator.userAgent, navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone,
      (1.5).toLocaleString(), innerWidth, innerHeight, state, document.cookie, localStorage.note].join('|')));
  </script>`;
  const [site, proxy] = [await serve({ '/': page }), await serve({ '/': '<title>Proxied</title>' })];
  const state = {
    cookies: [{ name: 'a', value: 'b', domain: 'localhost', path: '/', expires: -1, sameSite: 'Lax' }],
    origins: [{ origin: site.origin, localStorage: [{ name: 'note', value: '"); é' }] }],
  };
  await mkdir(join(folder, 'conf'));
  await writeFile(join(folder, 'conf/state.json'), JSON.stringify(state));
  const config = {
    allow: [site.origin, secure, 'http://far.test'],
    'user-agent': 'file',
    locale: 'fr-FR',
    'time-zone': 'Asia/Tokyo',
    viewport: '900x500',
    'test-id-attribute': 'data-qa',
    proxy: proxy.origin,
    permissions: ['geolocation'],
    'storage-state': 'state.json',
    'ignore-certificate-errors': true,
  };
  await writeFile(join(folder, 'conf/saw.json'), `\ufeff// Sample\r\n${JSON.stringify(config)}`);
  const env = { SAW_BRIDGE_USER_AGENT: 'environment', SAW_BRIDGE_LOCALE: 'de-DE' };
  const client = await server(['--config', join(folder, 'conf/saw.json'), '--user-agent', 'flag'], env);

  await client.ok('tabs');
  assert.deepEqual(site.requests, []);
  const read = async (url, code) => {
    await client.ok('tabs', { action: 'open', url });
    return until(async () => /.*\w\|.*|.*Secure.*|.*Proxied.*/.exec(pageText(await client.ok('saw_execute_code_mode', { code })))?.[0]);
  };
  assert.match(await read(site.origin, 'window.seen'), /flag\|de-DE\|Asia\/Tokyo\|1,5\|900\|500\|granted\|a=b\|\\?"\); é/);
  assert.match(await client.ok('observe', { target: { testid: 'go' } }), /Sample button/);
  assert.match(await read(secure, 'document.title'), /Secure/);
  assert.match(await read('http://far.test', 'document.title'), /Proxied/);
});

test('wrong settings are refused, with their cause', async t => {
  const { folder, env } = await setUp(t);
  await mkdir(join(folder, 'mine/Default'), { recursive: true });
  await writeFile(join(folder, 'unknown.json'), '{"headles": true}');
  await writeFile(join(folder, 'wild.json'), '{"allow": ["https://*.sample.test"]}');
  const elsewhere = '#!/bin/bash\nexec ./browser.sh "${@/--user-data-dir=*/--user-data-dir=$HOME/other}"\n';
  await writeFile(join(folder, 'elsewhere.sh'), elsewhere, { mode: 0o755 });
  const cases = [
    ['mcp --allow http://localhost', /never apply to your own.*--isolated/],
    ['mcp --isolated --config unknown.json', /unknown.json.*unknown field `headles`/],
    ['browser --config wild.json', /wildcard/],
    ['browser --viewport wide', /such as 1280x720/],
    ['browser --allow-files missing', /missing is not a folder/],
    ['browser --profile mine', /is not empty, and saw-bridge did not make it/],
    ['call --profile mine tabs', /is not an isolated browser's profile/],
    ['browser --executable ./missing', /cannot start \.\/missing/],
    ['browser --executable false', /ended as it started/],
    ['browser --headless --time-zone Mars/Base', /time-zone is wrong.*Mars/],
    ['browser --headless --allow http://localhost --executable ./elsewhere.sh', /gets no grants/],
  ];
  for (const [line, cause] of cases) {
    const { code, stderr } = await run(BINARY, line.split(' '), { env, cwd: folder, timeout: 60_000 });
    assert.notEqual(code, 0, line);
    assert.match(stderr, cause);
  }
  assert.deepEqual(await readdir(join(folder, 'mine')), ['Default']);
});
