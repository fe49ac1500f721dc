// The ratios as bars on a logarithmic scale, which start at the best peer.
import { isShort } from './row.js';

const [WIDTH, LEFT, RIGHT, TOP, LINE] = [920, 290, 710, 84, 24];
const COLOURS = { ahead: '#2b7a5b', missed: '#b9770e', lost: '#c0392b', text: '#1f2328', faint: '#656d76', grid: '#e4e7eb' };
const TICKS = [0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 1000];

/** Three significant digits, and every digit of a whole number. */
export const number = value => value.toLocaleString('en', Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

const escape = words => words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const text = (x, y, words, more = '') => `<text x="${x}" y="${y}" ${more}>${escape(words)}</text>`;
const upright = (x, from, to, colour, width = 1) => `<path d="M${x} ${from}V${to}" stroke="${colour}" stroke-width="${width}"/>`;

export function chart(rows) {
  const values = rows.flatMap(row => [row.ratio, row.needed]).filter(Boolean);
  const [low, high] = [Math.min(0.5, ...values), Math.max(5, ...values)].map(Math.log);
  const x = value => Math.round(LEFT + ((Math.log(value) - low) / (high - low)) * (RIGHT - LEFT));
  const bottom = TOP + rows.length * LINE;

  const grid = TICKS.filter(tick => x(tick) >= LEFT && x(tick) <= RIGHT).flatMap(tick => [
    upright(x(tick), TOP, bottom, tick === 1 ? COLOURS.faint : COLOURS.grid),
    text(x(tick), TOP - 8, `${tick}×`, `text-anchor="middle" fill="${COLOURS.faint}" font-size="12"`),
  ]);
  const bars = rows.flatMap((row, index) => {
    const y = TOP + index * LINE;
    const colour = COLOURS[!isShort(row) ? 'ahead' : row.verdict === 'missed' ? 'missed' : 'lost'];
    const parts = [text(LEFT - 14, y + 16, `${row.name}, ${row.unit}`, 'text-anchor="end"')];
    if (row.ratio) {
      const [from, to] = [x(1), x(row.ratio)].sort((a, b) => a - b);
      parts.push(`<rect x="${from}" y="${y + 5}" width="${Math.max(to - from, 2)}" height="14" fill="${colour}"/>`);
      parts.push(text(RIGHT + 58, y + 16, `${number(row.ratio)}×`, 'text-anchor="end" font-weight="600"'));
    }
    if (row.needed) parts.push(upright(x(row.needed), y + 2, y + 22, COLOURS.text, 2));
    return [...parts, text(RIGHT + 68, y + 16, row.verdict, `fill="${colour}"`)];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 16}" width="${WIDTH}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="${COLOURS.text}">`,
    '<title>SAW Bridge beside the best peer</title>',
    '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
    text(16, 28, 'SAW Bridge beside the best peer on each row', 'font-size="17" font-weight="600"'),
    text(16, 48, "The peer's median divided by ours, so further right is better. A black mark is the target.", `fill="${COLOURS.faint}"`),
    ...grid,
    ...bars,
    '</svg>\n',
  ].join('\n');
}
