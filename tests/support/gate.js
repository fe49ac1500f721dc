// What the tests of the gate share: a page that counts what runs in it, and clients that each have
// their own grants.
import { after, before } from 'node:test';
import { Browser } from './browser.js';
import { answer } from './dialog.js';
import { serve } from './site.js';

export const COUNTER = '<!doctype html><title>Private title</title><script>window.runs = 0</script><h1>Private text</h1>';
export const CODE = 'saw_execute_code_mode';
export const BUMP = { code: '++window.runs' };

/** Starts one browser for a file's tests. `setUp` opens a page of a new origin, with a new client. */
export function gateTests(options = {}) {
  const world = {};
  let clients = 0;
  before(async () => (world.browser = await Browser.start(options)));
  after(() => world.browser.close());

  world.setUp = async (t, { html = COUNTER, routes = {}, args = [], ...siteOptions } = {}) => {
    const { browser } = world;
    const site = await serve({ '/': html, ...routes }, siteOptions);
    const page = await browser.open(site.origin);
    const name = `client-${++clients}`;
    const client = await browser.client(name, args);
    t.after(() => Promise.all([client.close(), page.close().catch(() => {})]));
    /** Makes a call and allows its one question with `choice`. */
    const allowed = async (tool, input, choice) => (await Promise.all([client.ok(tool, input), answer(browser, choice)]))[0];
    return { browser, site, page, name, client, allowed, runs: () => page.eval('window.runs') };
  };
  return world;
}

/** The host's copy of the audit trail. */
export async function trail(browser) {
  const { stdout } = await browser.cli('audit', 'export', ...browser.selector);
  return stdout.split('\n').filter(Boolean).map(line => JSON.parse(line));
}

/** Ends the service worker as Chrome does when it reclaims one. */
export async function killWorker(browser) {
  const { targetId } = (await browser.targets()).find(({ url }) => url.endsWith('/worker.js'));
  await browser.cdp.send('Target.closeTarget', { targetId });
}
