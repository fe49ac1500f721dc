// Starts the module once for each document. The mark is in the isolated world, out of the page's
// reach, and stays unset where the page's CSP refuses WebAssembly.
import { run } from 'saw:module';

const world = /** @type {{sawStarted?: boolean}} */ (globalThis);
if (world.sawStarted !== true) {
  try {
    run();
    world.sawStarted = true;
  } catch (error) {
    if (!(error instanceof WebAssembly.CompileError)) throw error;
  }
}
