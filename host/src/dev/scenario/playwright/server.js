// Copied into exported tests that start a server.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Runs a scenario's commands, with a free port in SAW_PORT and an empty folder in SAW_DATA.
 * @param {() => string} folder
 */
export function createSite(folder) {
  /** @type {import('node:child_process').ChildProcess[]} */
  const children = [];
  const env = { ...process.env, SAW_PORT: '', SAW_DATA: '' };
  const isWindows = process.platform === 'win32';
  /** @type {string | null} */
  let cleanup = null;
  /** @type {import('node:child_process').ChildProcess | undefined} */
  let server;

  /** @param {string} command */
  function launch(command) {
    const child = spawn(command, { cwd: folder(), env, shell: true, detached: !isWindows, stdio: ['ignore', 2, 2] });
    children.push(child);
    return child;
  }

  /** @param {string | null} command */
  async function run(command) {
    const [code] = command ? await once(launch(command), 'exit') : [0];
    if (code !== 0) throw new Error(`${command} ended with ${code}`);
  }

  /** @param {import('node:child_process').ChildProcess} child */
  function end({ pid }) {
    try {
      if (isWindows) spawnSync('taskkill', ['/T', '/F', '/PID', String(pid)]);
      else if (pid) process.kill(-pid, 'SIGKILL');
    } catch {
      // It has ended.
    }
  }

  async function isListening() {
    const socket = connect({ port: Number(env.SAW_PORT), host: 'localhost', autoSelectFamily: true });
    const connected = await once(socket, 'connect').catch(() => false);
    socket.destroy();
    return connected;
  }

  return {
    /** @param {{server: string} & Record<'setup' | 'reset' | 'cleanup', string | null>} commands */
    async start(commands) {
      const probe = createServer().listen(0, '127.0.0.1');
      await once(probe, 'listening');
      env.SAW_PORT = String(/** @type {import('node:net').AddressInfo} */ (probe.address()).port);
      await once(probe.close(), 'close');
      env.SAW_DATA = await mkdtemp(`${tmpdir()}/saw-test-`);
      cleanup = commands.cleanup;
      await run(commands.setup);
      server = launch(commands.server);
      while (!(await isListening())) {
        if (server.exitCode || server.signalCode) throw new Error('The server ended before it listened.');
        await sleep(25);
      }
      await run(commands.reset);
      return `http://localhost:${env.SAW_PORT}`;
    },

    async stop() {
      if (server) end(server);
      try {
        await run(cleanup);
      } finally {
        children.splice(0).forEach(end);
        if (env.SAW_DATA) await rm(env.SAW_DATA, { recursive: true, force: true, maxRetries: 5 });
      }
    },
  };
}
