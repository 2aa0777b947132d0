import { useMutation, useQuery } from "../api/hooks";
import { CartDocument, type CartLineFragment, ReserveDocument, UpdateCartLineDocument } from "../generated/graphql";
import { link } from "../navigation";
import { Picture, Price, Stepper, Title } from "../ui/parts";
import { Empty, Loaded, Problem } from "../ui/states";

const troubles = { AVAILABLE: "", NOT_ENOUGH_STOCK: "Not enough in stock", OFF_SALE: "No longer on sale" };

export function Cart() {
  const loading = useQuery(CartDocument, {});
  const reserving = useMutation();

  async function reserve(expectedTotal: string) {
    // With the total that is on screen, a price that has changed since is refused and not charged.
    const held = await reserving.run(ReserveDocument, (idempotencyKey) => ({ input: { expectedTotal, idempotencyKey } }));
    if (held?.reservation) location.assign(link("reservation", { id: held.reservation.id }));
  }

  return (
    <>
      <Title>Your cart</Title>
      <Loaded from={loading}>
        {({ cart }) => !cart?.lines.length ? (
          <Empty icon="basket"><p>Your cart is empty.</p><a href={link("shop")}>Browse the shop</a></Empty>
        ) : (
          <>
            <ul class="rows">{cart.lines.map((line) => <Line key={line.id} line={line} />)}</ul>
            <footer class="actions">
              <Problem error={reserving.error} />
              <p class="spread large">Total <Price of={cart.total} /></p>
              <button
                class="primary"
                aria-busy={reserving.busy}
                disabled={!cart.lines.some((line) => line.selected)}
                onClick={() => reserve(cart.total.amount)}
              >
                Reserve
              </button>
            </footer>
          </>
        )}
      </Loaded>
    </>
  );
}

function Line({ line: { sku, ...line } }: { line: CartLineFragment }) {
  const updating = useMutation();
  // It sets a value and adds none, so a repeat is harmless without a key.
  const update = (change: { quantity?: number; selected?: boolean }) =>
    updating.run(UpdateCartLineDocument, () => ({ input: { skuId: sku.id, ...change } }));
  return (
    <li>
      <div class="line" aria-busy={updating.busy}>
        <input type="checkbox" aria-label={`Reserve ${sku.title}`} checked={line.selected} onChange={() => update({ selected: !line.selected })} />
        <Picture url={sku.imageUrls[0]} />
        <div>
          <a href={link("product", { id: sku.id })}>{sku.title}</a>
          {line.freeQuantity > 0 && <span class="chip good">+{line.freeQuantity} free</span>}
          {troubles[line.status] && <span class="chip bad">{troubles[line.status]}</span>}
          <div class="spread">
            <Price of={line.subtotal} />
            <Stepper of={sku.title} value={line.quantity} least={0} onChange={(quantity) => update({ quantity })} />
          </div>
        </div>
      </div>
      <Problem error={updating.error} />
    </li>
  );
}
