import { useQuery } from "../api/hooks";
import { CartCountDocument } from "../generated/graphql";
import { link } from "../navigation";
import { Icon } from "./icon";

const tabs = [
  ["", "Recipes", "bowl"],
  ["shop", "Shop", "jar"],
  ["publish", "Publish", "pen"],
  ["cart", "Cart", "basket"],
  ["account", "Account", "person"],
] as const;

export function Tabs({ screen }: { screen: string }) {
  const inCart = useQuery(CartCountDocument, {}).data?.cart?.totalQuantity ?? 0;
  return (
    <nav class="tabs" aria-label="Main">
      {tabs.map(([target, label, icon]) => (
        <a href={link(target)} aria-current={target === screen ? "page" : undefined}>
          <Icon name={icon} />
          {label}
          {target === "cart" && inCart > 0 && <span class="count">{inCart}</span>}
        </a>
      ))}
    </nav>
  );
}
