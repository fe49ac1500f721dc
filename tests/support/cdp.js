// A bare CDP client. Automation frameworks emulate focus and hide background-tab faults, so the
// tests use none.
import { EventEmitter, once } from 'node:events';
import WebSocket from 'ws';

export class Cdp extends EventEmitter {
  #write;
  #pending = new Map();
  #lastId = 0;
  #closed = false;

  constructor(write) {
    super();
    this.#write = write;
    this.setMaxListeners(0);
  }

  static overPipe(input, output) {
    const cdp = new Cdp(text => input.write(`${text}\0`));
    let rest = '';
    output.setEncoding('utf8').on('data', chunk => {
      const messages = (rest + chunk).split('\0');
      rest = messages.pop();
      messages.forEach(message => cdp.#receive(message));
    });
    for (const pipe of [input, output]) pipe.on('error', () => cdp.#end());
    output.on('close', () => cdp.#end());
    return cdp;
  }

  static async overSocket(url) {
    const socket = new WebSocket(url, { perMessageDeflate: false });
    await once(socket, 'open');
    const cdp = new Cdp(text => socket.send(text));
    socket.on('message', message => cdp.#receive(message));
    socket.on('error', () => cdp.#end()).on('close', () => cdp.#end());
    return cdp;
  }

  send(method, params = {}, sessionId = undefined) {
    if (this.#closed) return Promise.reject(new Error(`${method}: the browser closed`));
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      this.#pending.set(id, { method, sessionId, resolve, reject });
      this.#write(JSON.stringify({ id, method, params, sessionId }));
    });
  }

  #receive(text) {
    const { id, method, params, result, error, sessionId } = JSON.parse(text);
    if (method === 'Target.detachedFromTarget') this.#end(params.sessionId);
    if (method) return void this.emit(method, params, sessionId);
    const request = this.#pending.get(id);
    this.#pending.delete(id);
    if (error) request?.reject(new Error(`${request.method}: ${error.message}`));
    else request?.resolve(result);
  }

  /** Fails the requests of one session, or all of them. */
  #end(sessionId) {
    this.#closed ||= !sessionId;
    for (const [id, request] of this.#pending) {
      if (sessionId && request.sessionId !== sessionId) continue;
      this.#pending.delete(id);
      request.reject(new Error(`${request.method}: the target closed`));
    }
  }
}
