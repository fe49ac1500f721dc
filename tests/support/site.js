import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';

export const STRICT_CSP = { 'content-security-policy': "script-src 'self'" };

const TYPES = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.css': 'text/css',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
};

/**
 * Serves a site on loopback. A route is a body, a `(request, response)` handler, or, where its
 * path ends with `/*`, a folder. `routes` may be changed later, and `requests` lists what came.
 */
export async function serve(routes, { headers = {}, host = 'localhost' } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://localhost');
    requests.push(`${request.method} ${request.url}`);
    response.setHeaders(new Map(Object.entries(headers)));
    response.setHeader('content-type', TYPES[extname(pathname) || '.html'] ?? 'text/plain');
    const route = routes[pathname] ?? (await fromFolder(routes, pathname));
    if (typeof route === 'function') return route(request, response);
    response.writeHead(route === undefined ? 404 : 200).end(route);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  server.unref();
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { origin: `http://${host}:${server.address().port}`, routes, requests, close };
}

function fromFolder(routes, pathname) {
  const mounts = Object.keys(routes).filter(key => key.endsWith('/*'));
  mounts.sort((a, b) => b.length - a.length);
  const mount = mounts.find(key => pathname.startsWith(key.slice(0, -1)));
  const file = mount && pathname.slice(mount.length - 1).replace(/(^|\/)$/, '$1index.html');
  return mount && readFile(join(routes[mount], file)).catch(() => undefined);
}
