// A subject is a server under test. Its `start` gives:
//
//   client, page    its MCP client, and its tab as the benchmark checks it
//   connect()       another server, with the default list of tools
//   pids()          its processes
//   open(url), run(code), callTool(name, input), click(ref), fill(ref, text), snapshot()
//   whole()         a snapshot of the whole page, if `snapshot` gives less
//
// Its `ref(text, role, name)` reads a snapshot, and `tasks` holds its scripts for each task.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { NATIVE_WEBMCP } from '../../support/browser.js';
import { connect } from '../../support/client.js';
import { Page } from '../../support/page.js';
import { until } from '../../support/wait.js';

export const peerFile = path => join(process.env.SAW_PEERS, path);

export async function firstTab(browser) {
  const { targetId } = await until(async () => (await browser.targets()).find(({ type }) => type === 'page'), 'a tab');
  return Page.attach(browser.cdp, targetId);
}

/** A browser without the extension, for a peer to attach to. Peers need Chrome's own WebMCP. */
export async function peerBrowser(stage) {
  const browser = await stage.browser({ extension: false, flags: [NATIVE_WEBMCP, '--remote-debugging-port=0'] });
  const page = await firstTab(browser);
  const port = await until(() => readFile(join(browser.profile, 'DevToolsActivePort'), 'utf8').then(parseInt, () => 0), 'a port');
  return { browser, page, port };
}

/** Starts a Node server in the browser's folder, where its files and its banner go. */
export function connectNode(browser, args, env = {}) {
  return connect('sh', ['-c', 'cd && exec "$@" 2>>server.log', 'sh', process.execPath, ...args], { ...browser.env, ...env });
}

/** Makes a `ref` for snapshots with one element a line, whose ref `pattern` captures. Names match by a part. */
export const refsBy = pattern => (text, role, name) => {
  const line = text.split('\n').find(line => line.includes(`${role} "`) && line.includes(name) && pattern.test(line));
  assert.ok(line, `no ${role} "${name}" in:\n${text}`);
  return pattern.exec(line)[1];
};

/** What follows the first mention of `words`. */
export const after = (text, words) => text.slice(text.indexOf(words));

/**
 * Gives `text` if it shows `words`, and otherwise looks `again` until that does. Those looks cost time,
 * but no calls or tokens: a model would have been slow enough to find the page settled.
 */
export async function showing(words, text, again) {
  const deadline = Date.now() + 10_000;
  while (!text.includes(words)) {
    assert.ok(Date.now() < deadline, `no "${words}" in:\n${text}`);
    text = await again();
  }
  return text;
}
