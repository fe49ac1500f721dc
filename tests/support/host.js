// The real host behind a scripted worker, for what a real one never sends; and process look-ups.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BINARY } from './browser.js';
import { until } from './wait.js';

/** An empty home folder, removed when the test ends, and the environment of a user who has it. */
export async function emptyHome(t) {
  const folder = await mkdtemp(join(tmpdir(), 'saw-'));
  t.after(() => rm(folder, { recursive: true, force: true, maxRetries: 10 }));
  return { folder, env: { PATH: process.env.PATH, HOME: folder } };
}

/** Runs a program to its end. */
export async function run(program, args, { input, ...options }) {
  const child = spawn(program, args, options);
  child.stdin.on('error', () => {}).end(input);
  const read = async stream => (await stream.setEncoding('utf8').toArray()).join('');
  const [stdout, stderr, [code]] = await Promise.all([read(child.stdout), read(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

/** One end of a stream of length-prefixed JSON. */
export class Framed {
  received = [];
  largest = 0;

  constructor(input, output) {
    this.output = output.on('error', () => {});
    let [buffer, pieces] = [Buffer.alloc(0), ''];
    input.on('data', data => {
      buffer = Buffer.concat([buffer, data]);
      while (buffer.length >= 4 && buffer.length >= 4 + buffer.readUInt32LE()) {
        const length = buffer.readUInt32LE();
        const message = JSON.parse(buffer.subarray(4, 4 + length));
        buffer = buffer.subarray(4 + length);
        this.largest = Math.max(this.largest, length);
        if (!message.chunk) this.received.push(message);
        else pieces += message.chunk.text;
        if (message.chunk?.last) {
          this.received.push(JSON.parse(pieces));
          pieces = '';
        }
      }
    });
  }

  sendText(text) {
    const header = Buffer.alloc(4);
    header.writeUInt32LE(Buffer.byteLength(text));
    this.output.write(Buffer.concat([header, Buffer.from(text)]));
  }

  send(message) {
    this.sendText(JSON.stringify(message));
  }

  /** Takes the oldest message of a kind. */
  async next(kind) {
    const message = await until(() => this.received.find(message => kind in message), `a ${kind} message`);
    this.received.splice(this.received.indexOf(message), 1);
    return message[kind];
  }
}

export class ScriptedWorker extends Framed {
  static async start(env, installation = 'one', protocol = 1) {
    const child = spawn(BINARY, ['chrome-extension://scripted/'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
    const worker = Object.assign(new ScriptedWorker(child.stdout, child.stdin), { child, ended: once(child, 'exit') });
    worker.send({ hello: { protocol, version: `${protocol}.0.0`, installation } });
    const [first] = await until(() => worker.received.length && worker.received.splice(0, 1), 'a greeting');
    return Object.assign(worker, first);
  }

  /** Answers the next call, and gives it. */
  async answer(text) {
    const { id, call } = await this.next('call');
    this.send({ reply: { id, reply: { content: [{ text }], is_error: false } } });
    return call;
  }

  offer(saved, live = []) {
    const tool = name => ({ name, description: name, input_schema: { type: 'object' }, read_only: false });
    this.send({ catalog: { saved: saved.map(tool), live: live.map(tool) } });
  }

  close() {
    this.child.stdin.end();
    return this.ended;
  }
}

/** The processes below `pid`, with their command lines. */
export function descendants(pid) {
  const read = path => {
    try {
      return readFileSync(path, 'utf8');
    } catch {
      return ''; // It has ended.
    }
  };
  const pids = readdirSync('/proc').filter(name => /^\d+$/.test(name));
  const all = pids.map(id => ({ pid: Number(id), parent: Number(/\) \S (\d+)/.exec(read(`/proc/${id}/stat`))?.[1]) }));
  const below = parent => all.filter(entry => entry.parent === parent).flatMap(({ pid }) => [pid, ...below(pid)]);
  return below(pid).map(pid => ({ pid, command: read(`/proc/${pid}/cmdline`) }));
}

export function isRunning(pid) {
  try {
    return existsSync(`/proc/${pid}`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** The id of the host that a browser has started. */
export function hostOf(browser) {
  const isHost = ({ command }) => command.includes('saw-bridge\0chrome-extension://');
  return until(() => descendants(browser.process.pid).find(isHost)?.pid, 'a host');
}

/** Stops the service worker as Chrome does. */
export async function stopWorker(browser) {
  const isWorker = ({ url }) => url.endsWith('/worker.js');
  const { targetId } = await until(async () => (await browser.targets()).find(isWorker), 'the worker');
  await browser.cdp.send('Target.closeTarget', { targetId });
}
