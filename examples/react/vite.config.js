import tools from '../../packages/vite-plugin/index.js';

const POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; require-trusted-types-for 'script'";

/** @type {import('vite').UserConfig} */
export default {
  plugins: [tools()],
  build: { sourcemap: true },
  preview: { headers: { 'Content-Security-Policy': POLICY } },
};
