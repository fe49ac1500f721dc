// The clock, the scales and the order of turns, for every row.
import { readFileSync } from 'node:fs';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

/** Many times the slowest sample that is known. */
const SAMPLE_SECONDS = 20;

export const tokens = text => countTokens(text);

/** Runs `work`, and gives its `value` and the `ms` that it took. */
export async function timed(work) {
  const began = performance.now();
  const value = await work();
  return { value, ms: performance.now() - began };
}

/** Fails if `promise` takes longer than `seconds`. */
export function within(seconds, promise) {
  let timer;
  const late = new Promise((_, reject) => (timer = setTimeout(reject, seconds * 1000, new Error(`no answer in ${seconds} s`))));
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** By nearest rank, so with fewer than 20 values the p95 is the largest. */
export function summarise(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = share => sorted[Math.ceil(share * sorted.length) - 1];
  return { median: at(0.5), p95: at(0.95) };
}

/**
 * Gives each of `takers` one turn a round, starting each round with the next, so that the machine's
 * drift falls on all alike. A taker gets a number that no other turn has, and gives its figures, such
 * as `{ ms }`. One that fails once has failed.
 *
 * The result gives, for a figure's name, each taker's summary or error.
 */
export async function inTurns(takers, { runs, warmUp = 0 }) {
  const names = Object.keys(takers);
  const samples = Object.fromEntries(names.map(name => [name, []]));
  let turn = 0;
  for (let round = 0; round < warmUp + runs; round++) {
    for (const place of names.keys()) {
      const name = names[(round + place) % names.length];
      if (samples[name] instanceof Error) continue;
      try {
        const sample = await within(SAMPLE_SECONDS, takers[name](++turn));
        if (round >= warmUp) samples[name].push(sample);
      } catch (error) {
        samples[name] = error;
      }
    }
  }
  return figure => mapValues(samples, taken => (taken instanceof Error ? taken : summarise(taken.map(sample => sample[figure]))));
}

export const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));

/** The resident memory of these processes together, in MB. `RssAnon` leaves out what files back. */
export function memory(pids, field = 'VmRSS') {
  const kilobytes = pid => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  return pids.reduce((sum, pid) => sum + kilobytes(pid), 0) / 1024;
}
