// The demo: an ordinary MCP client, on stdio, with no model. It acts only on what results show.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, extname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { SDK, openWithSdk, sdkTag } from './demo-sdk.js';

const BINARY = 'dist/saw-bridge';
/** @type {Record<string, string>} */
const TYPES = { '.html': 'text/html; charset=utf-8', '.js': 'text/javascript', '.css': 'text/css' };

const { values: flags } = parseArgs({
  options: { headless: { type: 'boolean' }, 'strict-csp': { type: 'boolean' }, sdk: { type: 'boolean' } },
});
const hasDisplay = process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
const headless = flags.headless || !hasDisplay;

async function serveDashboard() {
  const server = createServer(async (request, response) => {
    const file = basename(request.url ?? '') || 'index.html';
    let body = await readFile(join(file === SDK ? 'dist' : 'examples/dashboard', file), 'utf8').catch(() => undefined);
    if (flags.sdk && file === 'index.html') body = body?.replace('<script', `${sdkTag(headless)}<script`);
    if (flags['strict-csp']) response.setHeader('content-security-policy', "script-src 'self'");
    response.writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(file)] ?? 'text/plain' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://localhost:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}`;
}

/** @param {{callTool(call: {name: string, arguments: Record<string, unknown>}): Promise<any>}} client */
async function tellStory(client) {
  /** @type {(name: string, input: Record<string, unknown>) => Promise<string>} */
  const call = async (name, input) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    const [{ text }] = /** @type {{text: string}[]} */ (content);
    const pending = /^pending:.*"call":"(\w+)"/.exec(text);
    if (pending) return call('resume', { call: pending[1] });
    if (isError) throw new Error(text);
    return text;
  };
  /** @type {(title: string, name: string, input: Record<string, unknown>) => Promise<string>} */
  const step = async (title, name, input) => {
    console.log(`\n${title}\n  > ${name} ${JSON.stringify(input)}`);
    const text = await call(name, input);
    console.log(text.replace(/^/gm, '    '));
    return text;
  };

  if (headless && !flags.sdk) await step('0. Open the dashboard.', 'tabs', { action: 'open', url: origin });
  await step('1. The page has no tool that filters by score.', 'discover_tools', {});
  const scope = await step('2. Look for a function of its own that does.', 'saw_inspect_page_scope', {});
  const found = /^(\w+).*(?:\n {2}.*)*?\n {2}(\.\w*score\w*)\(\w+\)/im.exec(scope);
  if (!found) throw new Error('The inspection showed no function with "score" in its name.');
  const filter = found[1] + found[2];

  await step('3. Run it once, for 7.4.', 'saw_execute_code_mode', { code: `${filter}(7.4)` });
  await step('4. Save it as a tool.', 'saw_suggest_and_register_tool', {
    name: 'filter_by_score',
    description: 'Shows the products that score above a threshold, and returns how many there are.',
    inputSchema: { type: 'object', properties: { threshold: { type: 'number' } }, required: ['threshold'] },
    code: `${filter}(args.threshold)`,
  });
  await step('5. From now on it is one call.', 'call_tool', { name: 'filter_by_score', arguments: { threshold: 8 } });
}

async function withExtension() {
  const profile = await mkdtemp(join(tmpdir(), 'saw-demo-'));
  const mode = headless ? ['--headless', '--allow', origin] : [origin];
  const browser = spawn(BINARY, ['browser', '--profile', profile, ...mode], { stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(browser, 'exit');
  const client = new Client({ name: 'demo', version: '1' });
  // Ctrl-C closes the browser, which ends the story and so tidies up.
  process.on('SIGINT', () => browser.kill());
  try {
    await Promise.race([once(browser.stdout, 'data'), closed]);
    if (browser.exitCode !== null) throw new Error('The browser did not start.');
    const args = ['mcp', '--client', 'demo', '--profile', profile];
    await client.connect(new StdioClientTransport({ command: BINARY, args, env: /** @type {{}} */ (process.env) }));
    console.log(headless ? `Running without a window, under --allow ${origin}.` : 'Answer each dialog in the browser.');
    await tellStory(client);
    console.log('\nThe audit trail:');
    execFileSync(BINARY, ['audit', 'tail', '--profile', profile], { stdio: 'inherit' });
    if (!headless) {
      console.log("\nThe SAW Bridge popup shows the same in its drawer. Close the browser, or press Ctrl-C, to end.");
      await closed;
    }
  } finally {
    await client.close();
    browser.kill();
    await closed;
    await rm(profile, { recursive: true, force: true, maxRetries: 10 });
  }
}

async function withSdk() {
  if (flags['strict-csp']) throw new Error("The story runs code, which the SDK cannot under script-src 'self'.");
  const page = await openWithSdk(origin, headless);
  try {
    console.log(headless ? 'Running without a window; the script tag allows each call.' : 'Answer each dialog in the page.');
    await tellStory(page);
    if (!headless) {
      console.log('\nThe drawer shows the audit trail. Close the tab, or press Ctrl-C, to end.');
      await page.showActivityUntilClosed();
    }
  } finally {
    await page.close();
  }
}

const origin = await serveDashboard();
await (flags.sdk ? withSdk() : withExtension()).catch(error => {
  console.error(`\nThe demo stopped. ${error.message}`);
  process.exitCode = 1;
});
