// The real host and server, with a scripted worker in place of the browser.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { createConnection } from 'node:net';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { BINARY } from '../support/browser.js';
import { connect } from '../support/client.js';
import { emptyHome, Framed, run, ScriptedWorker } from '../support/host.js';
import { until } from '../support/wait.js';

async function setUp(t, home = '.saw-bridge') {
  const parts = [];
  t.after(() => Promise.all(parts.map(part => part.close())));
  const { folder, env } = await emptyHome(t);
  env.SAW_BRIDGE_HOME = join(folder, home);
  const keep = part => parts[parts.push(part) - 1];
  const socket = join(env.SAW_BRIDGE_HOME, 'profiles/a/socket');
  return {
    env,
    keep,
    socket,
    worker: async (...args) => keep(await ScriptedWorker.start(env, ...args)),
    client: async (...args) => keep(await connect(BINARY, ['mcp', ...args], env)),
    raw(protocol = 1) {
      const stream = createConnection(socket);
      keep({ close: () => stream.destroy() });
      const framed = new Framed(stream, stream);
      framed.send({ hello: { protocol, version: '0.0.1', client: 'raw' } });
      return framed;
    },
  };
}

const names = async sdk => (await sdk.listTools()).tools.map(tool => tool.name);
const rawCall = id => ({ call: { id, call: { client: 'raw', tool: 'x', arguments: {}, patience: 1, folder: null } } });

test('a server that starts first lists tools, says what to do, and hears of a browser', async t => {
  const rig = await setUp(t);
  const client = await rig.client();
  let notices = 0;
  client.sdk.setNotificationHandler(ToolListChangedNotificationSchema, () => notices++);
  assert.ok((await names(client.sdk)).includes('saw_execute_code_mode'));
  assert.match(await client.fails('tabs'), /^unavailable: No browser is connected.*doctor/);

  const worker = await rig.worker();
  assert.deepEqual(await worker.next('clients'), ['saw-tests']);
  worker.offer(Array.from({ length: 60 }, (_, n) => `saved_${n}`), ['tabs', 'live']);
  await until(() => notices);
  const listed = await names(client.sdk);
  assert.equal(new Set(listed).size, 40);
  assert.ok(listed.includes('live'));

  await worker.close();
  const offline = await names((await rig.client()).sdk);
  assert.ok(offline.includes('saved_0') && !offline.includes('live'));
});

test('a client of the 2026-07-28 protocol calls, and listens for changes', async t => {
  const rig = await setUp(t);
  const worker = await rig.worker();
  const sdk = rig.keep(new Client({ name: 'New <b>Client', version: '1' }, { versionNegotiation: { mode: { pin: '2026-07-28' } } }));
  let notices = 0;
  sdk.setNotificationHandler('notifications/tools/list_changed', () => notices++);
  await sdk.connect(new StdioClientTransport({ command: BINARY, args: ['mcp'], env: rig.env }));
  await sdk.listen({ toolsListChanged: true });
  const [result, call] = await Promise.all([sdk.callTool({ name: 'x', arguments: {} }), worker.answer('done')]);
  assert.deepEqual([result.content[0].text, call.client], ['done', 'new-b-client']);
  worker.offer(['fresh']);
  await until(() => notices);
  assert.ok((await names(sdk)).includes('fresh'));
});

test('calls go by handle, by catalog, then to the profile last used or focused', async t => {
  const rig = await setUp(t);
  const [a, b] = [await rig.worker('one'), await rig.worker('two')];
  assert.deepEqual([a.welcome.profile, b.welcome.profile], ['a', 'b']);
  b.send('focused');
  b.offer(['only_b']);
  const client = await rig.client();
  await until(async () => (await names(client.sdk)).includes('only_b'));
  const reaches = (worker, tool, input) => Promise.all([client.ok(tool, input), worker.answer('')]);
  await reaches(b, 'discover_tools');
  await reaches(a, 'discover_tools', { tab: 'a7' });
  b.send('focused');
  await reaches(a, 'discover_tools');
  await reaches(b, 'only_b', { tab: 'a7' });
  await reaches(a, 'resume', { call: 'a1' });
  const [joined] = await Promise.all([client.ok('tabs'), a.answer('first'), b.answer('second')]);
  assert.equal(joined, 'Profile a:\nfirst\nProfile b:\nsecond');
  assert.match(await client.fails('discover_tools', { tab: 'z1' }), /profile z is not running/);
  assert.match(await client.fails('tabs', { action: 'shutdown' }), /^refused/);

  // The command line's choice lasts from one process to the next.
  for (const input of ['{"tab": "b1"}', '{}']) {
    a.send('focused');
    await Promise.all([run(BINARY, ['call', 'discover_tools', input], rig), b.answer('')]);
  }
  await a.close();
  await b.close();
  assert.equal((await rig.worker('two')).welcome.profile, 'b');
});

test('a call is cancelled when its client cancels or goes, and never sent twice', async t => {
  const rig = await setUp(t);
  const worker = await rig.worker();
  const [client, leaver] = [await rig.client(), await rig.client('--pending-after', '2')];
  const abort = new AbortController();
  const cancelled = assert.rejects(client.call('x', {}, { signal: abort.signal }));
  const { id } = await worker.next('call');
  abort.abort();
  assert.deepEqual(await worker.next('cancel'), { id });
  await cancelled;

  leaver.call('x').catch(() => {});
  const second = await worker.next('call');
  assert.equal(second.call.patience, 2000);
  await leaver.close();
  assert.deepEqual(await worker.next('cancel'), { id: second.id });

  const lost = client.fails('lost');
  await worker.next('call');
  worker.child.kill('SIGKILL');
  assert.match(await lost, /^outcome unknown/);
  const next = await rig.worker();
  const [, call] = await Promise.all([client.ok('next'), next.answer('')]);
  assert.equal(call.tool, 'next');
});

test('mismatched releases say which side to update', async t => {
  const rig = await setUp(t);
  for (const [protocol, older] of [[0, /extension \(0.0.0\) is older/], [9, /host \(.*\) is older than the extension/]]) {
    const worker = await rig.worker('one', protocol);
    assert.match(worker.rejected, older);
    assert.match(await (await rig.client()).fails('tabs'), older);
    await worker.close();
  }
  await rig.worker();
  assert.match(await rig.raw(0).next('rejected'), /MCP server \(0.0.1\) is older/);
});

test('malformed input gets an error, and a client that does not read holds up no other', async t => {
  const rig = await setUp(t);
  const worker = await rig.worker();
  worker.sendText('{"reply": ');
  const raw = rig.raw();
  raw.sendText('nonsense');
  assert.match(await raw.next('malformed'), /expected/);
  raw.output.pause();
  for (let id = 0; id < 4; id++) {
    raw.send(rawCall(id));
    await worker.answer('x'.repeat(1 << 20));
  }
  const client = await rig.client();
  assert.equal((await Promise.all([client.ok('x'), worker.answer('prompt')]))[0], 'prompt');

  const greedy = rig.raw();
  for (let id = 0; id <= 256; id++) greedy.send(rawCall(id));
  assert.match((await greedy.next('reply')).reply.content[0].text, /256 calls open/);
  greedy.output.write(Buffer.from([255, 255, 255, 255]));
  assert.match(await greedy.next('malformed'), /too big/);
  const deep = JSON.parse(`${'{"a":'.repeat(70)}1${'}'.repeat(70)}`);
  assert.match(await client.fails('x', deep), /nested more than 64/);

  const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'x', version: '1' } };
  const request = (id, method, params) => JSON.stringify({ jsonrpc: '2.0', id, method, params });
  const input = [request(1, 'initialize', hello), '{broken', '[]', request(2, 'tools/list'), ''].join('\n');
  const { code, stdout } = await run(BINARY, ['mcp'], { env: rig.env, input });
  const answers = stdout.trim().split('\n').map(line => JSON.parse(line));
  assert.equal(code, 0);
  assert.ok(answers.find(answer => answer.id === 2).result.tools.length);
  assert.ok(answers.some(answer => answer.error), stdout);
});

test('large messages are chunked both ways', async t => {
  const rig = await setUp(t);
  const [worker, client] = [await rig.worker(), await rig.client()];
  const text = '"\\é😀'.repeat(300_000);
  const result = client.ok('x', { text });
  const { id, call } = await worker.next('call');
  assert.ok(call.arguments.text === text && worker.largest <= 1 << 20);
  const reply = JSON.stringify({ reply: { id, reply: { content: [{ text }], is_error: false } } });
  worker.send({ chunk: { text: reply.slice(0, 9), last: false } });
  worker.send({ chunk: { text: reply.slice(9), last: true } });
  assert.ok((await result) === text);
});

test('the socket is private and is cleared away, however long its path', async t => {
  for (const home of ['short', 'long'.repeat(40)]) {
    const rig = await setUp(t, home);
    const worker = await rig.worker();
    const real = realpathSync(rig.socket);
    assert.deepEqual([real, dirname(real)].map(path => statSync(path).mode & 0o777), [0o600, 0o700]);
    await Promise.all([(await rig.client()).ok('x'), worker.answer('')]);
    worker.child.kill();
    await once(worker.child, 'close');
    assert.deepEqual([existsSync(real), existsSync(dirname(real))], [false, home === 'short']);
  }
});
