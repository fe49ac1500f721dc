// Snapshots of a small app and of huge pages, and the memory that they leave a server with.
import assert from 'node:assert/strict';
import { pythonManual, swagger } from '../support/apps.js';
import { STRICT_CSP } from '../support/site.js';
import { CALLS, CONTROLS, openControls, takers } from './calls.js';
import { floor, withFloor } from './floors.js';
import { inTurns, mapValues, memory, timed, tokens } from './measure.js';
import { alone, versus } from './row.js';
import { WHOLE, saw } from './subjects/saw.js';

/** In the page: renames a button, and waits until that is drawn. */
function mark(text) {
  window.marker ??= document.body.insertBefore(document.createElement('button'), document.body.firstChild);
  window.marker.style.cssText = 'position: fixed; top: 0; right: 0; width: 8em; height: 2em; contain: strict';
  window.marker.textContent = text;
  return new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
}

/** Takes turns at `look`. The page changes before each, so no old snapshot can pass for a new one. */
export const looking = (page, look, expected) => async n => {
  await page.eval(mark, `Mark ${n}.`);
  const { value, ms } = await timed(look);
  assert.ok(value.includes(`Mark ${n}.`) && value.includes(expected), `no "Mark ${n}." or "${expected}" in: ${value.slice(0, 500)}`);
  return { ms, tokens: tokens(value) };
};

export async function snapshot(stage) {
  const app = await stage.keep(swagger());
  const take = async subject => {
    await subject.open?.(app.url);
    await subject.page.centre('.opblock');
    return looking(subject.page, subject.snapshot, 'List authors');
  };
  const all = { ...(await takers(await stage.subjects([app]), take)), floor: await floor(stage, app, take) };
  const figures = await stage.inTurns(all, { runs: 40, warmUp: 5 });
  const name = 'Snapshot of Swagger UI';
  const counts = Object.fromEntries(Object.entries(figures('tokens')).filter(([who]) => who !== 'floor'));
  stage.add(...withFloor(name, figures('ms'), results => versus(name, 'ms', results, { times: 2 })), versus(name, 'tokens', counts));
}

export async function huge(stage) {
  const [site, manual] = await Promise.all([stage.serve({ '/': CONTROLS }), stage.keep(pythonManual())]);
  const subjects = await stage.subjects([site, manual]);
  const weigh = async work => {
    const all = mapValues(subjects, starting => async () => {
      const subject = await starting;
      await work?.(subject);
      return { mb: memory(await subject.pids()) };
    });
    return (await inTurns(all, { runs: 1 }))('mb');
  };

  const light = await weigh(async subject => {
    const refs = await openControls(subject, site.origin);
    for (const kind of ['code', 'click', 'fill']) await CALLS[kind](subject, refs)(1);
  });
  stage.add(versus('Server memory after light work', 'MB', light, { most: 10 }));

  const bounded = [];
  const wholes = await takers(subjects, async subject => {
    await subject.open(manual.url);
    if (subject.whole) bounded.push([subject.kind.name, looking(subject.page, subject.snapshot, 'Built-in Types')]);
    return looking(subject.page, subject.whole ?? subject.snapshot, 'Footnotes');
  });
  const defaults = Object.fromEntries(bounded.map(([name, taker]) => [`${name}, default`, taker]));
  const figures = await stage.inTurns({ ...wholes, ...defaults }, { runs: 3, warmUp: 1 });
  const of = (figure, suffix = '') => mapValues(subjects, (_, name) => figures(figure)[name + suffix] ?? figures(figure)[name]);
  stage.add(
    versus('Server memory after a huge page', 'MB', await weigh(), { most: 20 }),
    versus('stdtypes.html, whole', 'ms', of('ms'), { times: 3 }),
    versus('stdtypes.html, whole', 'tokens', of('tokens')),
    versus('stdtypes.html, default', 'ms', of('ms', ', default'), { times: 10 }),
    versus('stdtypes.html, default', 'tokens', of('tokens', ', default'), { most: 4000 }),
  );
}

/** The other ways to read a huge page. A strict CSP makes the content script run as its translation. */
export async function pages(stage) {
  const [manual, strict] = await Promise.all([stage.keep(pythonManual()), stage.keep(pythonManual({ headers: STRICT_CSP }))]);
  const { client, page, open } = await stage.subject(saw, [manual, strict]);
  const cases = [
    ['stdtypes.html, query', manual.url, { query: 'removesuffix|Mark' }, 'removesuffix'],
    ['stdtypes.html, strict CSP', strict.url, {}, 'Built-in Types'],
    ['stdtypes.html, whole, strict CSP', strict.url, WHOLE, 'Footnotes'],
    ['genindex-all.html', manual.index, {}, '# Index'],
    ['genindex-all.html, whole', manual.index, WHOLE, 'zoneinfo'],
  ];
  for (const [name, url, input, expected] of cases) {
    if ((await page.eval('location.href')) !== url) await open(url);
    const figures = await stage.inTurns({ us: looking(page, () => client.ok('observe', input), expected) }, { runs: 3 });
    stage.add(alone(`observe: ${name}`, 'ms', figures('ms').us));
  }
}
