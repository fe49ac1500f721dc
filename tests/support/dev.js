// A developer's repository, with the command line and Playwright to run in it.
import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { BINARY, ROOT, browserScript } from './browser.js';
import { run } from './host.js';

export async function project() {
  const folder = await mkdtemp(join(tmpdir(), 'saw-'));
  const root = join(folder, 'repo');
  await mkdir(join(root, '.git'), { recursive: true });
  await symlink(join(ROOT, 'node_modules'), join(root, 'node_modules'));
  const browser = await browserScript(folder);
  const env = { PATH: process.env.PATH, HOME: folder, SAW_BRIDGE_BROWSER: browser, npm_config_update_notifier: 'false' };

  async function write(path, content) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
    return path;
  }

  /** Runs the exported tests in `spec`, and gives each one's status by its title. */
  async function playwright(spec) {
    const config = { testDir: join(root, spec), outputDir: join(folder, 'results'), workers: 1 };
    config.use = { launchOptions: { executablePath: browser } };
    await writeFile(join(folder, 'playwright.config.mjs'), `export default ${JSON.stringify(config)};`);
    const args = [join(ROOT, 'node_modules/@playwright/test/cli.js'), 'test', '--reporter=json'];
    const { stdout, stderr } = await run(process.execPath, args, { cwd: folder, env });
    const specs = JSON.parse(stdout).suites.flatMap(suite => suite.specs);
    const statuses = Object.fromEntries(specs.map(({ title, tests }) => [title, tests[0].results[0].status]));
    const said = [...stdout.matchAll(/"message": (".*")/g)].map(match => JSON.parse(match[1])).join('\n');
    return { statuses, said: said + stderr };
  }

  return {
    folder,
    root,
    env,
    write,
    playwright,
    cli: (...args) => run(BINARY, ['test', ...args], { cwd: root, env }),
    remove: () => rm(folder, { recursive: true, force: true, maxRetries: 10 }),
  };
}

export const expecting = (target, property, equals, timeout) => ({ action: 'assert', target, property, equals, timeout });
