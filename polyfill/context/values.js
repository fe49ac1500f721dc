// The JavaScript side of src/js.rs, which explains the handles.

/** @type {any[]} */
const held = [undefined, undefined, null, true, false, globalThis, [], []];
/** @type {Map<number, string>} */
const literals = new Map();
/** @type {any} */
let wasm;
/** @type {unknown} */
let thrown;

/** @type {(value: unknown) => number} */
const hold = value =>
  value === undefined ? 1 : value === null ? 2 : value === true ? 3 : value === false ? 4 : held.push(value) - 1;

/** @type {(handle: number) => any} */
const read = handle => (handle >= 0 ? held[handle] : ~handle < 256 ? ~handle : (literals.get(handle) ?? decode(handle)));

/** @param {number} handle */
function decode(handle) {
  const bytes = new Uint8Array(wasm.memory.buffer, ~handle >> 8, ~handle & 255);
  const text = Reflect.apply(String.fromCharCode, null, bytes);
  literals.set(handle, text);
  return text;
}

/** @type {(a: number, b: number, c: number) => unknown[]} */
const readAll = (a, b, c) => (c ? [read(a), read(b), read(c)] : b ? [read(a), read(b)] : a ? [read(a)] : []);

/** @type {(entry: string, code: number, state?: unknown) => (...args: unknown[]) => any} */
const enter = (entry, code, state) => (a, b, c) => {
  const mark = held.length;
  try {
    const result = wasm[entry](code, hold(state), hold(a), hold(b), hold(c));
    if (!result) throw thrown;
    return read(result);
  } finally {
    held.length = mark;
  }
};

/** @type {Record<string, (...args: number[]) => unknown>} */
export const imports = {
  get: (object, key) => hold(read(object)[read(key)]),
  set: (object, key, value) => (read(object)[read(key)] = read(value)) && 0,
  invoke: (callee, self, a, b, c) => hold(Reflect.apply(read(callee), read(self), readAll(a, b, c))),
  construct: (callee, a, b, c) => hold(Reflect.construct(read(callee), readAll(a, b, c))),
  list: (a, b, c) => hold(readAll(a, b, c)),
  object: () => hold({}),
  same: (a, b) => read(a) === read(b),
  less: (a, b) => read(a) < read(b),
  truthy: value => !!read(value),
  type_of: value => hold(typeof read(value)),
  join: (a, b) => hold(`${read(a)}${read(b)}`),
  number: hold,
  to_number: value => +read(value),
  callback: (code, state) => hold(enter('saw_context_enter', code, read(state))),
  raise(error) {
    throw read(error);
  },
  guard(work) {
    try {
      return wasm.saw_context_run(work);
    } catch (error) {
      thrown = error;
      return 0;
    }
  },
  caught: () => hold(thrown),
};

/** @param {unknown} exports */
export function connect(exports) {
  wasm = exports;
}

/** Gives the module what `install.js` made, and returns its operations. */
export const startContext = enter('saw_context_start', 0);
