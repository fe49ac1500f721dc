// Starting a server, and one small call of each kind.
import assert from 'node:assert/strict';
import { page } from '../fixtures/relay/pages.js';
import { floor, recital, withFloor } from './floors.js';
import { mapValues, timed, tokens, within } from './measure.js';
import { US, versus } from './row.js';

const TWICE = { times: 2 };

export const CONTROLS = page(
  `tool('note', ({ n }) => 'noted ' + (window.noted = n), { inputSchema: { type: 'object', properties: { n: { type: 'number' } } } });
   window.clicks = 0;`,
  '<button onclick="clicks += event.isTrusted">Count</button><input aria-label="Note">',
);

/** Makes a call, checks in the page and in the answer that it worked, and gives its time. */
async function checked(page, call, { read, expected, answer = '' }) {
  const { value, ms } = await timed(call);
  assert.ok(value.includes(answer), value);
  assert.equal(await page.eval(read), expected);
  return { ms };
}

/** Each takes a subject that shows `CONTROLS`, and gives what takes its turns. */
export const CALLS = {
  code: subject => n =>
    checked(subject.page, () => subject.run(`'ran ' + (window.ran = ${n})`), { read: 'ran', expected: n, answer: `ran ${n}` }),
  webmcp: (subject, { tool = 'note' } = {}) => n =>
    checked(subject.page, () => subject.callTool(tool, { n }), { read: 'noted', expected: n, answer: `noted ${n}` }),
  click: (subject, { button }) => async () =>
    checked(subject.page, () => subject.click(button), { read: 'clicks', expected: (await subject.page.eval('clicks')) + 1 }),
  fill: (subject, { field }) => n =>
    checked(subject.page, () => subject.fill(field, `Note ${n}`), { read: 'document.querySelector("input").value', expected: `Note ${n}` }),
};

/** Shows `CONTROLS`, which is at `url`, and gives the subject's refs for it. */
export async function openControls(subject, url) {
  await subject.open(url);
  const text = await subject.snapshot();
  return { button: subject.kind.ref(text, 'button', 'Count'), field: subject.kind.ref(text, 'textbox', 'Note') };
}

/** Takers from `prepare`, which has finished for every subject before the first turn. */
export async function takers(subjects, prepare) {
  const prepared = mapValues(subjects, subject => within(30, subject.then(prepare)));
  await Promise.allSettled(Object.values(prepared));
  return mapValues(prepared, taker => async n => (await taker)(n));
}

const smallCall = (kind, name) => async stage => {
  const site = await stage.serve({ '/': CONTROLS });
  const subjects = await stage.subjects([site], { webmcp: kind === 'webmcp' });
  const all = await takers(subjects, async subject => CALLS[kind](subject, await openControls(subject, site.origin)));
  all.floor = await floor(stage, site, bare => CALLS[kind](bare, {}));
  const figures = await stage.inTurns(all, { runs: 40, warmUp: 5 });
  stage.add(...withFloor(name, figures('ms'), results => versus(name, 'ms', results, TWICE)));
};

export const code = smallCall('code', 'Run code');
export const webmcp = smallCall('webmcp', 'Call a WebMCP tool');
export const click = smallCall('click', 'Click');
export const fill = smallCall('fill', 'Fill');

async function listTools({ sdk }, cursor) {
  const { tools, nextCursor } = await sdk.listTools({ cursor });
  return nextCursor ? [...tools, ...(await listTools({ sdk }, nextCursor))] : tools;
}

export async function start(stage) {
  const subjects = await stage.subjects([await stage.serve({ '/': '<!doctype html><p>Sample' })]);
  const starter = subject => async () => {
    let client;
    const { value: tools, ms } = await timed(async () => listTools((client = await subject.connect())));
    await client.close();
    assert.ok(tools.length > 0, 'no tools are listed');
    return { ms, tokens: tokens(JSON.stringify(tools)) };
  };
  const all = { ...(await takers(subjects, starter)), floor: starter(await recital(await subjects[US])) };
  const figures = await stage.inTurns(all, { runs: 20, warmUp: 1 });
  const name = 'Start to tools/list';
  const [row, least] = withFloor(name, figures('ms'), results => versus(name, 'ms', results, TWICE));
  const sizes = mapValues(subjects, (_, server) => figures('tokens')[server]);
  stage.add(row, least, versus('tools/list', 'tokens', sizes, { most: 2000 }));
}
