// Real Chromium with the built extension and the real host, in a home folder of its own.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Cdp } from './cdp.js';
import { connect } from './client.js';
import { Page } from './page.js';
import { until } from './wait.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BINARY = join(ROOT, 'dist/saw-bridge');
export const NATIVE_WEBMCP = '--enable-features=WebMCP';
export const CHROMIUM =
  process.env.SAW_BRIDGE_BROWSER ??
  execFileSync('sh', ['-c', 'command -v chromium || command -v chromium-browser || command -v google-chrome'])
    .toString()
    .trim();

/** Keeps a browser on loopback. Names under `.test` and `.localhost` reach this machine. */
const OFFLINE = [
  '--host-resolver-rules=MAP *.test 127.0.0.1, MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--disable-gpu',
];

/** Writes a stand-in for the browser's executable that stays on loopback and adds `flags`. */
export async function browserScript(folder, flags = [], launcher = []) {
  const path = join(folder, 'browser.sh');
  const words = [...launcher, CHROMIUM, ...OFFLINE, ...flags].map(word => `'${word}'`);
  await writeFile(path, `#!/bin/sh\nexec ${words.join(' ')} "$@"\n`, { mode: 0o755 });
  return path;
}

export async function startDisplay() {
  const args = ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1440x1000x24'];
  const xvfb = spawn('Xvfb', args, { stdio: ['ignore', 'pipe', 'ignore'] });
  const [number] = await once(xvfb.stdout, 'data');
  return { xvfb, name: `:${String(number).trim()}` };
}

export class Browser {
  #clients = [];
  #options;
  #display;

  /**
   * With `allow`, an isolated browser from `saw-bridge browser`. Without, a browser like the
   * user's own: nothing is granted, and every question needs a click.
   *
   * Options: `allow` (origins), `args` (for `saw-bridge browser`), `flags` (for Chromium),
   * `headed` (under Xvfb), `extension` and `host` (false leaves it out), `welcome` (keeps the
   * first-run page open), `banner` (keeps the debugger's in a browser without `allow`), `launcher`
   * (a command that starts the isolated browser).
   */
  static async start(options = {}) {
    const browser = new Browser();
    browser.#options = { flags: [], args: [], extension: true, host: true, ...options };
    browser.folder = await mkdtemp(join(tmpdir(), 'saw-'));
    browser.profile = join(browser.folder, 'profile');
    await mkdir(browser.profile);
    browser.env = { PATH: process.env.PATH, HOME: browser.folder, SAW_BRIDGE_HOME: join(browser.folder, 'home') };
    if (options.headed) {
      browser.#display = await startDisplay();
      browser.env.DISPLAY = browser.#display.name;
    }
    await browser.launch();
    return browser;
  }

  /** Starts the browser, also again after `quit`. */
  async launch() {
    this.process = await (this.#options.allow ? this.#launchIsolated() : this.#launchOwn());
  }

  async #launchOwn() {
    const { flags, headed, extension, host, banner } = this.#options;
    if (extension && host) {
      const installed = await this.cli('install', '--browser-profile', this.profile, '--yes');
      if (installed.code) throw new Error(installed.stderr);
    }
    const args = [`--user-data-dir=${this.profile}`, '--no-first-run', '--window-size=1280,900'];
    args.push('--remote-debugging-pipe', '--enable-unsafe-extension-debugging', 'about:blank');
    if (!headed) args.push('--headless');
    // The banner slides away five seconds after its last tab has closed. That moves whatever dialog
    // a later test is answering, which then disarms.
    if (!banner) args.push('--silent-debugger-extension-api');
    if (process.getuid() === 0) args.push('--no-sandbox');
    const stdio = ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'];
    const child = spawn(await browserScript(this.folder, flags), args, { env: this.env, stdio });
    this.cdp = Cdp.overPipe(child.stdio[3], child.stdio[4]);
    if (extension) await this.cdp.send('Extensions.loadUnpacked', { path: join(ROOT, 'dist/extension') });
    // It would come to the front in the middle of a test.
    if (extension && !this.#options.welcome) await (await this.find('/welcome.html')).close();
    return child;
  }

  async #launchIsolated() {
    const { allow, flags, headed } = this.#options;
    const args = ['browser', '--profile', this.profile, ...this.#options.args];
    args.push(...allow.flatMap(origin => ['--allow', origin]), ...(headed ? [] : ['--headless']));
    const script = await browserScript(this.folder, [...flags, '--remote-debugging-port=0'], this.#options.launcher);
    const env = { ...this.env, SAW_BRIDGE_BROWSER: script };
    const child = spawn(BINARY, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
    // It prints its first line when calls can be made.
    const [ready] = await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
    if (!Buffer.isBuffer(ready)) throw new Error('saw-bridge browser did not start');
    const [port, path] = (await readFile(join(this.profile, 'DevToolsActivePort'), 'utf8')).split('\n');
    this.debugPort = Number(port);
    this.cdp = await Cdp.overSocket(`ws://127.0.0.1:${port}${path}`);
    return child;
  }

  /** What points `mcp`, `call`, `audit` and `library` at this browser. */
  get selector() {
    return this.#options.allow ? ['--profile', this.profile] : [];
  }

  /** An MCP client, installed as `name`. */
  async client(name = 'claude-desktop', args = []) {
    const client = await connect(BINARY, ['mcp', '--client', name, ...this.selector, ...args], this.env);
    this.#clients.push(client);
    return client;
  }

  cli(...args) {
    return new Promise(resolve => {
      execFile(BINARY, args, { env: this.env, maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  }

  /** Opens a tab as the user would, in front. */
  async open(url) {
    const { targetId } = await this.cdp.send('Target.createTarget', { url: 'about:blank' });
    const page = await Page.attach(this.cdp, targetId);
    await page.goto(url);
    return page;
  }

  async targets() {
    return (await this.cdp.send('Target.getTargets')).targetInfos;
  }

  /** Waits for a target whose URL contains `text`, such as a tab that the agent opened. */
  async find(text) {
    const target = await until(async () => (await this.targets()).find(({ url }) => url.includes(text)), text);
    return Page.attach(this.cdp, target.targetId);
  }

  worker() {
    return this.find('/worker.js');
  }

  /** The address of one of the extension's own files. */
  async extensionUrl(path) {
    const worker = await until(async () => (await this.targets()).find(({ url }) => url.endsWith('/worker.js')));
    return worker.url.replace('worker.js', path);
  }

  /** Closes the browser and keeps its profile. */
  async quit() {
    if (this.process.exitCode !== null || this.process.signalCode !== null) return;
    const ended = once(this.process, 'exit');
    if (this.#options.allow) this.process.kill();
    else this.cdp.send('Browser.close').catch(() => {});
    await ended;
  }

  async close() {
    await Promise.all(this.#clients.map(client => client.close()));
    await this.quit();
    this.#display?.xvfb.kill();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 10 });
  }
}
