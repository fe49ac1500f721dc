import { useSyncExternalStore } from 'react';
import { createRoot } from 'react-dom/client';
import { addTea, getCart, placeOrder, PRICES, store, type Tea } from './cart';

function onAddress(listener: () => void) {
  addEventListener('popstate', listener);
  return () => removeEventListener('popstate', listener);
}

function Link({ to, children }: { to: string; children: string }) {
  const go = (event: Event) => {
    event.preventDefault();
    history.pushState(null, '', to);
    dispatchEvent(new PopStateEvent('popstate'));
  };
  return (
    <a href={to} onClick={go}>
      {children}
    </a>
  );
}

function Teas() {
  return (
    <table>
      <tbody>
        {(Object.keys(PRICES) as Tea[]).map(tea => (
          <tr key={tea}>
            <th scope="row">{tea} tea</th>
            <td>€{PRICES[tea]}</td>
            <td>
              <button aria-label={`Add ${tea} tea`} onClick={() => addTea({ tea, quantity: 1 })}>
                Add
              </button>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function App() {
  const lines = useSyncExternalStore(store.subscribe, store.lines);
  const isCheckout = useSyncExternalStore(onAddress, () => location.pathname === '/checkout');
  return (
    <main>
      <h1>{isCheckout ? 'Checkout' : 'Tea shop'}</h1>
      {isCheckout ? (
        <button disabled={!lines.length} onClick={placeOrder}>
          Place order
        </button>
      ) : (
        <Teas />
      )}
      <p>
        Total: <output data-testid="total">€{getCart().total}</output>
      </p>
      {isCheckout ? <Link to="/">Back to the shop</Link> : <Link to="/checkout">Checkout</Link>}
    </main>
  );
}

createRoot(document.getElementById('app')).render(<App />);
