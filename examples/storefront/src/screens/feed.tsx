import { usePages } from "../api/hooks";
import { FeedDocument } from "../generated/graphql";
import { link } from "../navigation";
import { RecipeCard, Title } from "../ui/parts";
import { Empty, Endless } from "../ui/states";

const orders = [
  { order: "LATEST", label: "Latest" },
  { order: "POPULAR", label: "Popular" },
  { order: "FOR_YOU", label: "For you" },
] as const;

export function Feed(props: { order?: string }) {
  const chosen = orders.find(({ order }) => order === props.order) ?? orders[0];
  const feed = usePages(FeedDocument, { order: chosen.order }, (data) => data.feed);
  return (
    <>
      <header class="masthead">
        <Title>Larder</Title>
        <p>What’s cooking today?</p>
      </header>
      <nav class="pills" aria-label="Feeds">
        {orders.map(({ order, label }) => (
          <a href={link("", { order })} aria-current={order === chosen.order ? "page" : undefined}>{label}</a>
        ))}
      </nav>
      <Endless from={feed} class="grid feed" empty={<Empty icon="bowl"><p>No recipes yet.</p></Empty>}>
        {(recipe) => <RecipeCard recipe={recipe} />}
      </Endless>
    </>
  );
}
