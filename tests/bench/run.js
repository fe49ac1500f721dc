// Runs the benchmarks one after another. `scripts/bench` gets what they need and starts this.
import { parseArgs } from 'node:util';
import { click, code, fill, start, webmcp } from './calls.js';
import { crowd } from './crowd.js';
import { cli, idle, newTab, wake } from './first.js';
import { inspect } from './inspect.js';
import { timed, within } from './measure.js';
import { huge, pages, snapshot } from './observe.js';
import { pageCost } from './page-cost.js';
import { failures, summary, tables, write } from './report.js';
import { alone } from './row.js';
import { scale } from './scale.js';
import { screens } from './screens.js';
import { sdk } from './sdk.js';
import { Stage } from './stage.js';
import { django, swagger } from './tasks.js';

const BENCHMARKS = {
  ...{ start, code, webmcp, click, fill, snapshot, huge, django, swagger },
  ...{ 'page-cost': pageCost, wake, idle, 'new-tab': newTab, screens, cli, crowd, scale, pages, inspect, sdk },
};
/** Over twice what the slowest takes on two cores. `--runs` extends it. */
const BENCHMARK_SECONDS = 300;

const USAGE = `Usage: scripts/bench [--no-build] [--only NAME,…] [--us] [--runs COUNT]
       scripts/bench [--no-build] [--runs COUNT] --write
Names: ${Object.keys(BENCHMARKS).join(' ')}`;

function readOptions() {
  const [flag, text] = [{ type: 'boolean' }, { type: 'string' }];
  const { values } = parseArgs({ options: { only: text, runs: text, us: flag, write: flag, 'no-build': flag, check: flag, help: flag } });
  const names = values.only?.split(',') ?? Object.keys(BENCHMARKS);
  const unknown = names.find(name => !Object.hasOwn(BENCHMARKS, name));
  if (unknown !== undefined) throw new Error(`No benchmark is called "${unknown}".`);
  if (!/^[1-9]\d*$/.test(values.runs ?? 1)) throw new Error('--runs takes a whole number above 0.');
  if (values.write && (values.only || values.us)) throw new Error('--write replaces every row, so it cannot go with --only or --us.');
  return { ...values, names, runs: Number(values.runs ?? 0) };
}

let options, stage;
try {
  options = readOptions();
} catch (error) {
  console.error(`error: ${error.message}\n${USAGE}`);
  process.exit(2);
}
if (options.help) console.log(USAGE);
if (options.help || options.check) process.exit(0);

// The calls of a benchmark that was given up fail when its browsers close.
process.on('unhandledRejection', error => console.error(`Left over: ${error.message}`));
// An interrupted run closes what it has started and prints the rows that it has.
const interrupted = new Promise((_, reject) => {
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => {
      options.names.length = 0;
      options.write = false;
      reject(new Error('interrupted'));
    });
  }
});

const rows = [];
for (const name of options.names) {
  stage = new Stage(options);
  const { ms } = await timed(async () => {
    const seconds = BENCHMARK_SECONDS + 20 * options.runs;
    const running = Promise.race([BENCHMARKS[name](stage), interrupted]);
    await within(seconds, running).catch(error => stage.add(alone(`The benchmark "${name}"`, '', error)));
    await stage.close();
  });
  console.error(`==> ${name}: ${Math.round(ms / 1000)} s`);
  const errors = stage.rows.flatMap(row => failures(row).map(([who, error]) => [error, `${row.name} (${who})`]));
  for (const [error, where] of new Map(errors)) console.error(`    ${where}: ${error.message.slice(0, 1000)}`);
  rows.push(...stage.rows);
}

console.log([...Object.values(tables(rows)).filter(Boolean), summary(rows)].join('\n\n'));
if (options.write) write(rows);
process.exit(rows.some(row => row.verdict === 'failed') ? 1 : 0);
