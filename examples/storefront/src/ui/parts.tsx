// Users' text reaches the page only as JSX children and attributes, which are never parsed as HTML.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { BylineFragment, PriceFragment, ProductCardFragment, RecipeCardFragment } from "../generated/graphql";
import { link } from "../navigation";
import { Icon } from "./icon";

/** The screen's heading, and the tab's title. */
export function Title({ children }: { children: string }) {
  useEffect(() => void (document.title = children), [children]);
  return <h1>{children}</h1>;
}

export const Back = () => (
  <button class="back" aria-label="Back" onClick={() => (history.length > 1 ? history.back() : location.assign(link("")))}><Icon name="back" /></button>
);

/** A picture always sits beside the words that name it, so it has none of its own. */
export function Picture({ url, children }: { url: string | null | undefined; children?: ComponentChildren }) {
  const [broken, setBroken] = useState(false);
  return url && !broken ? (
    <img class="picture" src={url} alt="" loading="lazy" onError={() => setBroken(true)} />
  ) : (
    <span class="picture" aria-hidden="true">{children ?? <Icon name="bowl" />}</span>
  );
}

export const Avatar = ({ author }: { author: BylineFragment }) => (
  <span class="avatar"><Picture url={author.avatarUrl}>{[...author.name][0]}</Picture></span>
);

export const Byline = ({ author }: { author: BylineFragment }) => (
  <a class="byline" href={link("author", { handle: author.handle })}><Avatar author={author} /><span>{author.name}</span></a>
);

/** The amount stays text all the way, so no float rounds it. */
export function Price({ of }: { of: PriceFragment }) {
  const format = new Intl.NumberFormat(undefined, { style: "currency", currency: of.currency, currencyDisplay: "narrowSymbol" });
  return <span class="price">{format.format(of.amount as `${number}`)}</span>;
}

export const Offer = ({ sku: { promotion } }: { sku: ProductCardFragment }) =>
  promotion && <span class="chip good">Buy {promotion.buy}, get {promotion.free} free</span>;

export const RecipeCard = ({ recipe }: { recipe: RecipeCardFragment }) => (
  <article class="card">
    <a href={link("recipe", { id: recipe.id })}>
      <Picture url={recipe.coverUrl} />
      <h2>{recipe.title}</h2>
    </a>
    <Byline author={recipe.author} />
  </article>
);

export const ProductCard = ({ sku, from }: { sku: ProductCardFragment; from?: string }) => (
  <a class="card product" href={link("product", from ? { id: sku.id, from } : { id: sku.id })}>
    <Picture url={sku.imageUrls[0]} />
    <span class="name">{sku.title}</span>
    <Price of={sku.price} />
    {sku.stock?.available === 0 ? <span class="chip bad">Sold out</span> : <Offer sku={sku} />}
  </a>
);

const maxQuantity = 999;

export function Stepper({ of, value, least, onChange }: { of: string; value: number; least: number; onChange: (value: number) => void }) {
  // A disabled button would drop the keyboard's focus.
  const step = (to: number, label: string, icon: "plus" | "minus") => {
    const allowed = to >= least && to <= maxQuantity;
    return <button aria-label={label} aria-disabled={!allowed} onClick={() => allowed && onChange(to)}><Icon name={icon} /></button>;
  };
  return (
    <div class="stepper" role="group" aria-label={`Quantity of ${of}`}>
      {step(value - 1, "One fewer", "minus")}
      <output>{value}</output>
      {step(value + 1, "One more", "plus")}
    </div>
  );
}

/** Hands a form's fields to `submit` by name, once the browser has checked them. */
export function Form({ submit, children }: { submit: (field: (name: string) => string) => void; children: ComponentChildren }) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const fields = new FormData(event.currentTarget);
        submit((name) => String(fields.get(name) ?? ""));
      }}
    >
      {children}
    </form>
  );
}
