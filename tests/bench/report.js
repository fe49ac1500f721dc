// Rows as Markdown, for the terminal and for docs/performance.md.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, machine, totalmem } from 'node:os';
import { join } from 'node:path';
import { CHROMIUM, ROOT } from '../support/browser.js';
import { chart, number } from './chart.js';
import { US, isShort } from './row.js';
import { PEERS } from './stage.js';
import { peerFile } from './subjects/common.js';

const title = ({ name, unit }) => (unit ? `${name}, ${unit}` : name);
const ratio = row => (row.ratio === undefined ? '' : `${number(row.ratio)}×`);
const verdict = row => (isShort(row) ? `**${row.verdict}**` : row.verdict);

function cell(result, unit) {
  if (!result) return '–';
  if (result instanceof Error) return 'fails';
  return unit === 'ms' && result.p95 > result.median ? `${number(result.median)} (${number(result.p95)})` : number(result.median);
}

/** The first column is text, and the others are set to the right. */
function table(head, lines) {
  if (!lines.length) return '';
  const widths = head.map((_, column) => Math.max(...[head, ...lines].map(line => line[column].length)));
  const draw = line => `| ${line.map((text, column) => text[column ? 'padStart' : 'padEnd'](widths[column])).join(' | ')} |`;
  return [head, widths.map((width, column) => (column ? ':' : '-').padStart(width, '-')), ...lines].map(draw).join('\n');
}

/** Each error of a row, with whose it is. */
export function failures(row) {
  const results = row.script ? { script: row.script.ms } : { [US]: row.us, ...row.peers, ...row.beside };
  return Object.entries(results).filter(([, result]) => result instanceof Error);
}

/** The tables, by the name of their markers. */
export function tables(rows) {
  const names = PEERS.map(peer => peer.name).filter(name => rows.some(row => row.peers?.[name]));
  const besides = row => Object.entries(row.beside).map(([label, result]) => `${label}: ${cell(result)}`).join('; ');
  const ending = row => [ratio(row), row.target, verdict(row)];
  return {
    peers: table(
      ['', US, ...names, 'Ratio', 'Target', 'Verdict'],
      rows.filter(row => row.peers).map(row => [title(row), ...[row.us, ...names.map(name => row.peers[name])].map(result => cell(result, row.unit)), ...ending(row)]),
    ),
    alone: table(
      ['', 'Measured', 'Beside', 'Ratio', 'Target', 'Verdict'],
      rows.filter(row => row.beside).map(row => [title(row), cell(row.us, row.unit), besides(row), ...ending(row)]),
    ),
    scripts: table(
      ['Script', 'Calls', 'Tokens', 'ms'],
      rows.filter(row => row.script).map(row => [row.name, ...Object.entries(row.script).map(([unit, result]) => cell(result, unit))]),
    ),
  };
}

export function summary(rows) {
  const aimed = rows.filter(row => row.verdict);
  const short = aimed.filter(isShort).map(row => `- ${title(row)}: ${row.verdict}`);
  return [`Of the ${aimed.length} rows with a verdict, ${short.length} ${short.length === 1 ? 'is' : 'are'} lost, missed or failed.`, short.join('\n')].join('\n\n').trim();
}

function hardware() {
  const system = /PRETTY_NAME="(.*)"/.exec(readFileSync('/etc/os-release', 'utf8'))?.[1] ?? 'Linux';
  const browser = /\D*[\d.]+/.exec(execFileSync(CHROMIUM, ['--version'], { stdio: ['ignore', 'pipe', 'ignore'] }))[0];
  const version = name => `\`${name}\` ${JSON.parse(readFileSync(peerFile(`${name}/package.json`))).version}`;
  return [
    `Measured on ${new Date().toISOString().slice(0, 10)} with ${availableParallelism()} cores of ${cpus()[0].model} (${machine()}),`,
    `${Math.round(totalmem() / 2 ** 30)} GB of memory, ${system}, ${browser} and Node ${process.versions.node}.`,
    `The peers were ${PEERS.map(peer => version(peer.package)).join(', ')}.`,
  ].join('\n');
}

/** Replaces what stands between each pair of markers, and draws the chart. */
export function write(rows) {
  const path = join(ROOT, 'docs/performance.md');
  const image = '![The ratio to the best peer, for each row of the table below](images/performance.svg)';
  let page = readFileSync(path, 'utf8');
  for (const [name, text] of Object.entries({ ...tables(rows), chart: image, summary: summary(rows), hardware: hardware() })) {
    const marked = new RegExp(`(<!-- ${name} -->)[^]*(<!-- /${name} -->)`);
    assert.match(page, marked, `${path} has lost its "${name}" markers`);
    page = page.replace(marked, (_, open, close) => `${open}\n\n${text}\n\n${close}`);
  }
  writeFileSync(path, page);
  writeFileSync(join(ROOT, 'docs/images/performance.svg'), chart(rows.filter(row => row.peers)));
}
