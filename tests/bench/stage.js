// What one benchmark has started, and the rows that it has finished.
import { Browser } from '../support/browser.js';
import { serve } from '../support/site.js';
import { inTurns, within } from './measure.js';
import { agentBrowser } from './subjects/agent-browser.js';
import { devtools } from './subjects/devtools.js';
import { playwright } from './subjects/playwright.js';
import { saw } from './subjects/saw.js';

export const PEERS = [playwright, devtools, agentBrowser];

export class Stage {
  rows = [];
  #parts = [];
  #options;
  #isClosed = false;

  constructor(options) {
    this.#options = options;
  }

  /** Gives what `starting` gives, and closes that with the stage. */
  async keep(starting) {
    const part = await starting;
    this.#parts.push(part);
    if (!this.#isClosed) return part;
    await this.close();
    throw new Error('the benchmark has ended');
  }

  browser(options) {
    return this.keep(Browser.start(options));
  }

  serve(routes, options) {
    return this.keep(serve(routes, options));
  }

  /** Starts a server with a browser of its own, which may work on `sites`. */
  async subject(kind, sites, options = {}) {
    return { ...(await kind.start(this, { sites, ...options })), kind };
  }

  /** Us and the peers, by name. Each is a promise, so that one that does not start fails only its own turns. */
  async subjects(sites, options) {
    const kinds = this.#options.us ? [saw] : [saw, ...PEERS];
    const subjects = Object.fromEntries(kinds.map(kind => [kind.name, within(30, this.subject(kind, sites, options))]));
    await Promise.allSettled(Object.values(subjects));
    return subjects;
  }

  /** As `inTurns`, with the number of runs that the command line asks for. */
  inTurns(takers, { runs, warmUp = 0 }) {
    const asked = this.#options.runs;
    return inTurns(takers, asked ? { runs: asked, warmUp: Math.min(warmUp, asked) } : { runs, warmUp });
  }

  add(...rows) {
    if (!this.#isClosed) this.rows.push(...rows);
  }

  async close() {
    this.#isClosed = true;
    for (const part of this.#parts.splice(0).reverse()) {
      await within(15, Promise.resolve(part.close())).catch(error => console.error(`Could not close: ${error.message}`));
    }
  }
}
