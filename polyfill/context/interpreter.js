// Runs a WebAssembly module that xtask/src/bytecode has flattened, which explains the instructions.
// No content security policy can refuse this, and a page that never starts it only scans a string.

const VOID = 8;

/**
 * @param {Uint16Array} code
 * @param {Int32Array} constants
 * @param {(which: number, ...args: any[]) => unknown} native Runs one of the module's imports or operators.
 * @returns {(slot: number) => (...args: unknown[]) => unknown} Gives the function in a slot.
 */
export function interpreter(code, constants, native) {
  /** @type {any[]} Each call's locals, then its operands. */
  const stack = [];
  /** Where a call from a native may begin. */
  let free = 0;

  /** @type {(slot: number, base: number, top: number) => unknown} */
  const run = (slot, base, top) => {
    for (let at = code[slot]; ; ) {
      const word = code[at++];
      const n = word >> 4;
      switch (word & 15) {
        case 0: // Get
          stack[top++] = stack[base + n];
          break;
        case 1: // Set
          stack[base + n] = stack[--top];
          break;
        case 2: // Constant
          stack[top++] = constants[n];
          break;
        case 3: // Drop
          top -= n;
          break;
        case 4: // Branch
          at = code[at + (stack[--top] >>> 0 < n ? stack[top] : n)];
          break;
        case 5: // Jump
          at = code[at];
          break;
        case 6: // Native
        case 14: {
          free = top -= n & 7;
          const result = native(n >> 3, stack[top], stack[top + 1], stack[top + 2], stack[top + 3], stack[top + 4]);
          if (~word & VOID) stack[top++] = typeof result === 'boolean' ? +result : result;
          break;
        }
        case 7: // Call
        case 15: {
          const callee = n >> 3 || stack[--top];
          top -= n & 7;
          stack[top] = run(callee, top, top + (n & 7));
          if (~word & VOID) top++;
          break;
        }
        default:
          return stack[top - 1];
      }
    }
  };

  return slot =>
    (...args) => {
      const base = free;
      for (let index = 0; index < args.length; index++) stack[base + index] = args[index];
      try {
        return run(slot, base, base + args.length);
      } finally {
        free = base;
      }
    };
}
