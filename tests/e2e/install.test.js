import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import * as fs from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { test } from 'node:test';
import { BINARY, Browser, browserScript, ROOT } from '../support/browser.js';
import { Cdp } from '../support/cdp.js';
import { connect, pageText } from '../support/client.js';
import { answer } from '../support/dialog.js';
import { emptyHome, run } from '../support/host.js';
import { serve } from '../support/site.js';
import { until } from '../support/wait.js';

const CONFIGS = {
  '.config/Claude/claude_desktop_config.json': '',
  '.cursor/mcp.json': '\ufeff{\r\n  // mine\r\n  "mcpServers": {\r\n    "other": { "command": "x" },\r\n  },\r\n}\r\n',
  '.claude.json': '{"z":1,"mcpServers":{"saw-bridge":{"command":"/old","args":["mcp","--isolated"],"env":{}}}}',
  'dotfiles/vscode.json': '{ "inputs": [] } // linked\n',
  '.codex/config.toml': '# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "x"\n',
};

async function put(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    await fs.mkdir(dirname(join(folder, name)), { recursive: true });
    await fs.writeFile(join(folder, name), content);
  }
}

/** Every path below a folder, with `describe`'s view of each file. */
async function snapshot(folder, describe = async path => [(await fs.lstat(path)).mode, await fs.readFile(path, 'utf8')]) {
  const all = {};
  for (const entry of await fs.readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    all[relative(folder, path)] = entry.isDirectory() ? 'folder' : await describe(path);
  }
  return all;
}

async function setUp(t, files) {
  const { folder, env } = await emptyHome(t);
  await put(folder, files);
  const text = name => fs.readFile(join(folder, name), 'utf8');
  return { folder, text, cli: (...args) => run(BINARY, args, { env }) };
}

test('install edits every client, changes nothing the second time, and is undone exactly', async t => {
  const { folder, text, cli } = await setUp(t, { ...CONFIGS, '.config/vivaldi/Local State': '{}', '.gemini/other': '' });
  await fs.mkdir(join(folder, '.config/Code/User'), { recursive: true });
  await fs.symlink(join(folder, 'dotfiles/vscode.json'), join(folder, '.config/Code/User/mcp.json'));
  const before = await snapshot(folder);
  const unasked = await cli('install');
  assert.match(unasked.stderr, /Add the server to Codex[^]*Add --yes/);
  assert.match((await cli('install', '--dry-run')).stdout, /Register the host with Vivaldi/);
  assert.match((await cli('install', '--print-config', '--client', 'codex')).stdout, /^\[mcp_servers.saw-bridge\]/);
  assert.deepEqual([unasked.code, await snapshot(folder)], [1, before]);

  assert.equal((await cli('install', '--yes')).code, 0);
  const command = join(folder, '.saw-bridge/bin/saw-bridge');
  assert.deepEqual(JSON.parse(await text('.claude.json')).mcpServers['saw-bridge'], { type: 'stdio', command, args: ['mcp', '--isolated'], env: {} });
  assert.match(await text('.cursor/mcp.json'), /^\ufeff\{\r\n {2}\/\/ mine\r\n[^]*"other"[^]*"saw-bridge"/);
  assert.match(await text('dotfiles/vscode.json'), /"servers"[^]*\/\/ linked/);
  assert.equal((await fs.readdir(join(folder, '.saw-bridge/backups'))).length, 5);
  const doctor = await cli('doctor', '--json');
  const { checks } = JSON.parse(doctor.stdout);
  assert.equal(checks.filter(check => /its server lists/.test(check.detail)).length, 6);
  assert.deepEqual([doctor.code, checks.filter(check => check.state === 'failed').map(check => check.name)], [1, ['Browser']]);

  const times = () => snapshot(folder, async path => (await fs.stat(path)).mtimeMs);
  const installed = await times();
  assert.deepEqual(JSON.parse((await cli('install', '--yes', '--json')).stdout).done, []);
  assert.deepEqual(await times(), installed);
  assert.equal((await cli('uninstall', '--yes')).code, 0);
  assert.deepEqual(await snapshot(folder), before);
});

test('uninstall keeps later edits and saved tools', async t => {
  const { folder, text, cli } = await setUp(t, { '.cursor/mcp.json': '{}', '.saw-bridge/profiles/a/catalog.json': '{}' });
  await cli('install', '--yes');
  await put(folder, { '.cursor/mcp.json': `// later\n${await text('.cursor/mcp.json')}` });
  await cli('uninstall', '--yes');
  assert.match(await text('.cursor/mcp.json'), /^\/\/ later/);
  assert.doesNotMatch(await text('.cursor/mcp.json'), /saw-bridge/);
  assert.equal(await text('.saw-bridge/profiles/a/catalog.json'), '{}');
});

test('a broken config, a confined or old browser and a missing host are named', async t => {
  const files = { '.cursor/mcp.json': '{"a": ', '.codex/config.toml': '', 'snap/chromium/x': '', '.var/app/com.brave.Browser/x': '' };
  const { folder, text, cli } = await setUp(t, { ...files, '.config/google-chrome/Last Version': '120.0.1.2' });
  const { code, stdout } = await cli('install', '--yes');
  assert.equal(code, 1);
  for (const line of [/mcp.json was left alone/, /Chromium as a Snap/, /Brave as a Flatpak/, /Chrome is version 120/]) {
    assert.match(stdout, line);
  }
  assert.equal(await text('.cursor/mcp.json'), '{"a": ');
  assert.match(await text('.codex/config.toml'), /saw-bridge/);
  await fs.rm(join(folder, '.saw-bridge/bin/saw-bridge'));
  assert.match((await cli('doctor')).stdout, /FAIL {2}Codex: cannot start[^]*FAIL {2}Host: .*cannot start.*\n.*saw-bridge install/);
});

/** The dashboard's story, with only what `install` left in the home folder. */
async function mainJob(folder, env) {
  const site = await serve({ '/*': join(ROOT, 'examples/dashboard') });
  const args = [`--user-data-dir=${folder}/profile`, '--headless', '--no-first-run', '--remote-debugging-pipe'];
  args.push('--enable-unsafe-extension-debugging', ...(process.getuid() === 0 ? ['--no-sandbox'] : []));
  const child = spawn(await browserScript(folder), args, { env, stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
  const browser = Object.assign(new Browser(), { cdp: Cdp.overPipe(child.stdio[3], child.stdio[4]) });
  const server = JSON.parse(await fs.readFile(join(folder, '.cursor/mcp.json'))).mcpServers['saw-bridge'];
  // A client may pass on no variable that says where the home is.
  const client = await connect(server.command, server.args, { HOME: join(folder, 'nowhere') });
  try {
    await browser.cdp.send('Extensions.loadUnpacked', { path: join(folder, '.saw-bridge/extension') });
    await (await browser.find('/welcome.html')).close();
    const page = await browser.open(site.origin);
    await until(async () => (await run(server.command, ['doctor'], { env })).code === 0, 'doctor to pass');
    const allowed = async (tool, input) => (await Promise.all([client.ok(tool, input), answer(browser)]))[0];
    assert.equal(pageText(await allowed('saw_execute_code_mode', { code: 'dashboard.filterByScore(7.4)' })), '7');
    const inputSchema = { type: 'object', properties: { threshold: { type: 'number' } } };
    const code = 'dashboard.filterByScore(args.threshold)';
    await allowed('saw_suggest_and_register_tool', { name: 'above', description: 'Filters by score.', inputSchema, code });
    await allowed('call_tool', { name: 'above', arguments: { threshold: 8 } });
    assert.equal(await page.eval(() => document.querySelector('#status').textContent), 'Score above 8: 3 of 12');
  } finally {
    await client.close();
    browser.cdp.send('Browser.close').catch(() => {});
    await once(child, 'exit');
  }
}

const flags = folder => ['--browser-profile', join(folder, 'profile'), '--client', 'cursor', '--yes'];

test('from the release archive, with neither Rust nor Node', async t => {
  const { folder, env } = await emptyHome(t);
  const archive = execFileSync('scripts/package', ['--no-build'], { cwd: ROOT, stdio: 'pipe' }).toString().trim();
  execFileSync('sha256sum', ['--check', `${join(ROOT, archive)}.sha256`], { cwd: join(ROOT, 'dist') });
  execFileSync('tar', ['-xzf', join(ROOT, archive), '-C', folder]);
  const installed = await run(join(folder, 'saw-bridge'), ['install', ...flags(folder)], { env: { HOME: folder, PATH: '' } });
  assert.equal(installed.code, 0, installed.stderr);
  await fs.rm(join(folder, 'saw-bridge'));
  await mainJob(folder, env);
});

test('from a git URL, after which the clone is deleted', async t => {
  const { folder, env } = await emptyHome(t);
  const [origin, clone] = [join(folder, 'origin'), join(folder, 'clone')];
  const git = (cwd, ...args) => execFileSync('git', args, { cwd, stdio: 'pipe' }).toString();
  const listed = git(ROOT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  const files = listed.filter(name => name && existsSync(join(ROOT, name)));
  for (const name of files) await fs.cp(join(ROOT, name), join(origin, name));
  git(origin, 'init');
  git(origin, 'add', '.');
  git(origin, '-c', 'user.name=Sample', '-c', 'user.email=sample@example.test', 'commit', '-m', 'Sample');
  git(folder, 'clone', `file://${origin}`, clone);

  // With this checkout's build folder and file times, cargo compiles at most the host's own crate.
  for (const name of ['target', 'node_modules']) await fs.symlink(join(ROOT, name), join(clone, name));
  await fs.cp(join(ROOT, 'dist/extension'), join(clone, 'dist/extension'), { recursive: true });
  const built = (await fs.readdir(join(ROOT, 'dist/extension'), { recursive: true })).map(name => `dist/extension/${name}`);
  for (const name of [...files, ...built, 'dist/extension']) {
    const { mtime } = await fs.stat(join(ROOT, name));
    await fs.utimes(join(clone, name), mtime, new Date(mtime - 1));
  }
  const quickBuild = await fs.readFile(join(ROOT, 'target/bundle/quick/saw-worker/bundle.js')).catch(() => undefined);
  const mode = quickBuild?.equals(await fs.readFile(join(ROOT, 'dist/extension/worker.js'))) ? ['--quick'] : [];
  const caches = { CARGO_HOME: '.cargo', RUSTUP_HOME: '.rustup', XDG_CACHE_HOME: '.cache' };
  for (const name in caches) caches[name] = process.env[name] ?? join(homedir(), caches[name]);
  const buildEnv = { ...process.env, ...caches, ...env, SAW_BRIDGE_HOME: '' };
  const installed = await run(join(clone, 'scripts/install'), [...mode, ...flags(folder)], { env: buildEnv });
  assert.equal(installed.code, 0, installed.stderr);
  t.diagnostic(`crates compiled: ${installed.stderr.match(/^ +Compiling \S+ v/gm)?.length ?? 0}`);
  await fs.rm(clone, { recursive: true });
  await mainJob(folder, env);
});
