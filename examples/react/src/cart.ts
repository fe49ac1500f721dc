// The cart. The page's buttons and an agent's tools call the same functions.

export type Tea = 'green' | 'black' | 'mint';

export const PRICES: Record<Tea, number> = { green: 4, black: 3, mint: 2 };

interface Line {
  tea: Tea;
  /**
   * How many packets.
   * @minimum 1
   * @maximum 20
   * @asType integer
   */
  quantity: number;
}

let lines: Line[] = [];
const listeners = new Set<() => void>();

function replace(next: Line[]) {
  lines = next;
  listeners.forEach(listener => listener());
}

export const store = {
  lines: () => lines,
  subscribe(listener: () => void) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  },
};

/**
 * Gives the cart's lines and its total in euros.
 * @tool get_cart
 * @readOnly
 */
export function getCart() {
  return { lines, total: lines.reduce((sum, line) => sum + PRICES[line.tea] * line.quantity, 0) };
}

/**
 * Adds packets of tea to the cart.
 * @tool add_tea
 * @route /
 */
export function addTea({ tea, quantity }: Line) {
  const held = lines.find(line => line.tea === tea)?.quantity ?? 0;
  replace([...lines.filter(line => line.tea !== tea), { tea, quantity: held + quantity }]);
  return getCart();
}

/**
 * Orders what is in the cart, and empties it.
 * @tool place_order
 * @route /checkout
 */
export function placeOrder() {
  if (!lines.length) throw new Error('The cart is empty.');
  const { total } = getCart();
  replace([]);
  return { paid: total };
}
