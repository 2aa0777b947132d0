import { useRef, useState } from "preact/hooks";
import { useMutation, usePages, useQuery, useSubscription } from "../api/hooks";
import { token } from "../api/session";
import { AddToCartDocument, ProductDocument, ProductsDocument, StockDocument } from "../generated/graphql";
import { link } from "../navigation";
import { Back, Offer, Picture, Price, ProductCard, Stepper, Title } from "../ui/parts";
import { Empty, Endless, Loaded, Missing, Problem } from "../ui/states";
import { SignIn } from "./sign-in";

export function Products() {
  const products = usePages(ProductsDocument, {}, (data) => data.skus);
  return (
    <>
      <Title>Shop</Title>
      <Endless from={products} class="grid" empty={<Empty icon="jar"><p>Nothing is on sale yet.</p></Empty>}>
        {(sku) => <ProductCard sku={sku} />}
      </Endless>
    </>
  );
}

/** `cookbookId` is the recipe that led here, whose author earns the commission. */
export function Product({ id, cookbookId }: { id: string; cookbookId?: string }) {
  const product = useQuery(ProductDocument, { id });
  const adding = useMutation();
  const [quantity, setQuantity] = useState(1);
  const [added, setAdded] = useState(false);
  const [signingIn, setSigningIn] = useState(false);
  if (signingIn) return <SignIn />;

  async function add() {
    if (!token()) return setSigningIn(true);
    setAdded(false);
    const lines = [{ skuId: id, quantity, cookbookId }];
    if (await adding.run(AddToCartDocument, (idempotencyKey) => ({ input: { lines, idempotencyKey } }))) setAdded(true);
  }

  return (
    <Loaded from={product}>
      {({ sku }) => !sku ? <Missing what="product" /> : (
        <article>
          <div class="cover square"><Back /><Picture url={sku.imageUrls[0]} /></div>
          <Title>{sku.title}</Title>
          <div class="spread large"><Price of={sku.price} /><Offer sku={sku} /></div>
          <p class="prose">{sku.description}</p>
          {sku.onSale ? <Stock id={id} lastKnown={sku.stock?.available} /> : <p class="stock">No longer on sale</p>}
          {sku.onSale && (
            <footer class="actions">
              <Problem error={adding.error} />
              <div role="status">{added && <p class="notice good">Added to your cart. <a href={link("cart")}>View cart</a></p>}</div>
              <div class="spread">
                <Stepper of={sku.title} value={quantity} least={1} onChange={setQuantity} />
                <button class="primary" aria-busy={adding.busy} onClick={add}>{token() ? "Add to cart" : "Sign in to buy"}</button>
              </div>
            </footer>
          )}
        </article>
      )}
    </Loaded>
  );
}

function Stock({ id, lastKnown }: { id: string; lastKnown?: number }) {
  const live = useSubscription(StockDocument, { id })?.stockChanged.available;
  const last = useRef(lastKnown);
  const available = (last.current = live ?? last.current);
  return (
    <p class="stock spread" role="status">
      {available === undefined ? "Stock unknown" : available === 0 ? "Sold out" : `${available.toLocaleString()} in stock`}
      {live === undefined ? <small>Connecting…</small> : <small class="live">Live</small>}
    </p>
  );
}
