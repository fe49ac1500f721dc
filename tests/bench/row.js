// The three kinds of row, and their verdicts. A result is a summary or an error.

export const US = 'SAW Bridge';

const isFigure = result => result && !(result instanceof Error);

/** The result with the lowest median, or the first if all have failed. */
export const best = results => results.filter(isFigure).sort((a, b) => a.median - b.median)[0] ?? results[0];

function judge(us, isMet, isLost = false) {
  if (!isFigure(us)) return 'failed';
  if (isLost) return isMet === undefined ? 'lost' : `lost, target ${isMet ? 'met' : 'missed'}`;
  return isMet === undefined ? '' : isMet ? 'met' : 'missed';
}

/** Beside the peers. The target is to be `times` better than the best, or at `most` a figure. */
export function versus(name, unit, { [US]: us, ...peers }, { times, most } = {}) {
  const rival = best(Object.values(peers));
  const ratio = isFigure(us) && isFigure(rival) ? rival.median / us.median : undefined;
  const isMet = most ? us?.median <= most : times && ratio ? ratio >= times : undefined;
  const needed = times ?? (most && ratio ? rival.median / most : undefined);
  const target = times ? `${times}×` : most ? `≤ ${most.toLocaleString('en')}` : '';
  return { name, unit, us, peers, ratio, needed, target, verdict: judge(us, isMet, ratio < 1) };
}

/** With none of the three peers. `beside` holds named results to show, and `rival` is one to lose to. */
export function alone(name, unit, us, { most, beside = {}, rival } = {}) {
  const verdict = judge(us, most && us.median <= most, rival?.median < us.median);
  return { name, unit, us, beside, target: most ? `≤ ${most}` : '', verdict };
}

/** A large case, which may cost at `most` so many times the small one that is named `base`. */
export function growth(name, unit, { large, small }, { most, base }) {
  const ratio = isFigure(large) && isFigure(small) ? large.median / small.median : undefined;
  const verdict = judge(isFigure(small) ? large : small, ratio <= most);
  return { name, unit, us: large, beside: { [base]: small }, ratio, target: `≤ ${most}×`, verdict };
}

export const isShort = ({ verdict }) => !['', 'met'].includes(verdict);
