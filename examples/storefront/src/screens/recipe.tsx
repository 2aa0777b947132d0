import { useEffect } from "preact/hooks";
import { mutate } from "../api/client";
import { useQuery } from "../api/hooks";
import { RecipeDocument, RecordViewDocument } from "../generated/graphql";
import { Back, Byline, Picture, ProductCard, Title } from "../ui/parts";
import { Loaded, Missing } from "../ui/states";

export function Recipe({ id }: { id: string }) {
  const recipe = useQuery(RecipeDocument, { id });
  // A lost view is not worth telling the reader about.
  useEffect(() => void mutate(RecordViewDocument, { id }).catch(() => {}), []);

  return (
    <Loaded from={recipe}>
      {({ cookbook }) => !cookbook ? <Missing what="recipe" /> : (
        <article>
          <div class="cover"><Back /><Picture url={cookbook.coverUrl} /></div>
          <p class="eyebrow">{cookbook.category}</p>
          <Title>{cookbook.title}</Title>
          <div class="spread">
            <Byline author={cookbook.author} />
            {cookbook.viewCount > 1 && <small>{cookbook.viewCount.toLocaleString()} views</small>}
          </div>
          <p class="prose">{cookbook.summary}</p>

          {cookbook.skus.length > 0 && (
            <section>
              <h2>From the shop</h2>
              <ul class="shelf">{cookbook.skus.map((sku) => <li key={sku.id}><ProductCard sku={sku} from={id} /></li>)}</ul>
            </section>
          )}
          {cookbook.foods.length > 0 && (
            <section>
              <h2>Ingredients</h2>
              <ul class="rows">{cookbook.foods.map((food) => <li class="spread">{food.name} <small>{food.amount}</small></li>)}</ul>
            </section>
          )}
          {cookbook.steps.length > 0 && (
            <section>
              <h2>Method</h2>
              <ol class="steps">{cookbook.steps.map((step) => <li>{step.text}{step.imageUrl && <Picture url={step.imageUrl} />}</li>)}</ol>
            </section>
          )}
        </article>
      )}
    </Loaded>
  );
}
