// The same calls in an empty browser and in one with many tabs, saved tools and audit entries.
import { createHash } from 'node:crypto';
import { page } from '../fixtures/relay/pages.js';
import { REGISTER, seedTools } from '../support/library.js';
import { until } from '../support/wait.js';
import { CALLS, CONTROLS, openControls } from './calls.js';
import { endWorker, fromShell } from './first.js';
import { looking } from './observe.js';
import { growth } from './row.js';
import { popupRows } from './screens.js';
import { saw } from './subjects/saw.js';

const [TABS, TOOLS, ENTRIES] = [100, 1000, 100_000];
const ENTRIES_AT_ONCE = 10_000;
/** A process for each tab would measure the machine's memory. */
const FLAGS = ['--renderer-process-limit=4'];

/** In the worker: stores `lines` from number `first` on, and gives the newest entry. */
function store(lines, first) {
  return new Promise(resolve => {
    indexedDB.open('saw-bridge').onsuccess = ({ target }) => {
      const transaction = target.result.transaction('audit', 'readwrite');
      const audit = transaction.objectStore('audit');
      lines.forEach((line, index) => audit.put(line, first + index));
      const newest = audit.openCursor(null, 'prev');
      transaction.oncomplete = () => resolve((target.result.close(), JSON.parse(newest.result.value)));
    };
  });
}

/** Lengthens the trail's chain straight in storage, since as many calls would take minutes. */
async function fillTrail(browser, origin) {
  const worker = await browser.worker();
  let { seq, hash } = await worker.eval(store, []);
  const line = () => {
    const event = ++seq % 2 ? { event: 'allowed', by: 'grant 1' } : { event: 'finished', outcome: 'ok', ms: 2 };
    const call = { caller: { client: 'cli' }, origin, call: `a${(seq + 1) >> 1}`, summary: 'run code', detail: `${seq} + 1` };
    const text = JSON.stringify({ version: 1, seq, time: Date.now(), ...event, ...call, prev: hash }).slice(0, -1);
    hash = createHash('sha256').update(text).digest('hex');
    return `${text},"hash":"${hash}"}`;
  };
  while (seq < ENTRIES) {
    const first = seq + 1;
    await worker.eval(store, Array.from({ length: ENTRIES_AT_ONCE }, line), first);
  }
  await browser.cdp.send('Target.detachFromTarget', { sessionId: worker.sessionId });
  return seq;
}

async function copied(browser, seq) {
  const newest = async () => JSON.parse((await browser.cli('audit', 'tail', '-n', '1', '--json', ...browser.selector)).stdout).seq;
  await until(async () => (await newest()) >= seq, "the host's copy of the trail", 60_000);
}

async function crowdIn({ browser }, site, library) {
  await seedTools(browser, [library.origin], TOOLS);
  for (let index = 0; index < TABS; index++) {
    await browser.cdp.send('Target.createTarget', { url: `${site.origin}/other`, background: true });
  }
  await until(async () => (await browser.targets()).filter(({ title }) => title === 'Tools').length >= TABS, 'the tabs', 60_000);
  return fillTrail(browser, site.origin);
}

export async function crowd(stage) {
  const site = await stage.serve({ '/': CONTROLS, '/other': page("for (let i = 0; i < 10; i++) tool('other' + i)") });
  const library = await stage.serve({ '/': '<!doctype html><h1>Library</h1>' });
  const [small, large] = await Promise.all([1, 2].map(() => stage.subject(saw, [site, library], { flags: FLAGS })));
  const newest = await crowdIn(large, site, library);
  // A new worker copies the longer trail to the host. Both get one, so that neither has warmer code.
  await Promise.all([small, large].map(({ browser }) => endWorker(browser)));
  await copied(large.browser, newest);

  async function calls(subject) {
    const refs = await openControls(subject, site.origin);
    const inputSchema = { type: 'object', properties: { n: { type: 'number' } } };
    await subject.client.ok(REGISTER, { name: 'kept', description: 'Notes n.', inputSchema, code: "'noted ' + (window.noted = args.n)" });
    return {
      'run code': CALLS.code(subject),
      'a WebMCP tool': CALLS.webmcp(subject),
      'a saved tool': CALLS.webmcp(subject, { tool: 'kept' }),
      click: CALLS.click(subject, refs),
      observe: looking(subject.page, subject.snapshot, 'Count'),
      'saw-bridge call': fromShell(subject.browser, 'saw_execute_code_mode', { code: '6 * 7' }, '42'),
    };
  }
  const [few, many] = [await calls(small), await calls(large)];
  for (const name of Object.keys(few)) {
    const figures = await stage.inTurns({ small: few[name], large: many[name] }, { runs: 150, warmUp: 10 });
    stage.add(growth(`Crowded: ${name}`, 'ms', figures('ms'), { most: 1.2, base: 'empty' }));
  }
  await popupRows(stage, large.browser, ', crowded');
}
