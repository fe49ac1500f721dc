// Time and memory at ten times the size.
import assert from 'node:assert/strict';
import { descendants, isRunning } from '../support/host.js';
import { mapValues, memory, summarise, timed } from './measure.js';
import { growth } from './row.js';
import { WHOLE, saw } from './subjects/saw.js';

export const TENFOLD = { most: 10, base: 'a tenth' };

const row = (_, i) => `<tr><td><input type=checkbox id=c${i}><td><label for=c${i}>Item ${i}</label><td><a href="/${i}">Edit</a>`;
const table = rows => `<!doctype html><table>${Array.from({ length: rows }, row).join('')}</table>`;

/** A page with a table, a store and globals, all of one size. */
export const app = size => `${table(size)}<script>
  window.orders = { list: Array.from({ length: ${size} }, (_, id) => ({ id, title: 'Order ' + id })), add(title) {} };
  for (let i = 0; i < ${size / 10}; i++) window['widget' + i] = { count: i, refresh() {} };
</script>`;

const result = size => ({ code: `Array.from({ length: ${size * 10} }, (_, id) => ({ id, title: 'Order ' + id }))` });

/** Each gives, for a size: the tool, its input, and what the answer must hold. */
const CASES = {
  'observe 10,000 rows': () => ['observe', {}, 'Item 0'],
  'observe 10,000 rows, whole': size => ['observe', WHOLE, `Item ${size - 1}"`],
  'inspect 10,000 rows, 1,000 globals': () => ['saw_inspect_page_scope', {}, 'widget'],
  'a result of 100,000 objects': size => ['saw_execute_code_mode', result(size), 'Order 0'],
};

/** Takes turns at a call in a new browser, and notes how far the pages, the worker and our processes have grown. */
async function caller(stage, site, size, [tool, input, expected]) {
  const { browser, client, page, pids } = await stage.subject(saw, [site]);
  await page.goto(`${site.origin}/${size}`);
  await page.eval(() => new Promise(resolve => requestIdleCallback(resolve)));
  const renderers = descendants(browser.process.pid).filter(({ command }) => command.includes('--type=renderer'));
  const processes = [...renderers.map(({ pid }) => pid), ...(await pids())];
  const weigh = () => processes.map(pid => (isRunning(pid) ? memory([pid], 'RssAnon') : 0));
  const before = weigh();
  let grown = 0;
  async function take() {
    const { value, ms } = await timed(() => client.ok(tool, input));
    assert.ok(value.includes(expected), `no "${expected}" in: ${value.slice(0, 500)}`);
    // A process that has shrunk was collecting the garbage of its start.
    grown = Math.max(grown, weigh().reduce((sum, now, index) => sum + Math.max(0, now - before[index]), 0));
    return { ms };
  }
  return { browser, take, grown: () => summarise([grown]) };
}

export async function scale(stage) {
  const site = await stage.serve({ '/': '<!doctype html>', '/1000': app(1000), '/10000': app(10_000) });
  for (const [name, call] of Object.entries(CASES)) {
    const [small, large] = await Promise.all([1000, 10_000].map(size => caller(stage, site, size, call(size))));
    const times = (await stage.inTurns({ small: small.take, large: large.take }, { runs: 3, warmUp: 1 }))('ms');
    const weights = mapValues({ small, large }, (side, key) => (times[key] instanceof Error ? times[key] : side.grown()));
    stage.add(growth(`Tenfold: ${name}`, 'ms', times, TENFOLD), growth(`Tenfold: ${name}`, 'MB', weights, TENFOLD));
    await Promise.all([small, large].map(({ browser }) => browser.quit()));
  }
}
