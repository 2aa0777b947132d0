import { usePages, useQuery } from "../api/hooks";
import { AuthorDocument, AuthorRecipesDocument } from "../generated/graphql";
import { Avatar, Back, RecipeCard, Title } from "../ui/parts";
import { Empty, Endless, Loaded, Missing } from "../ui/states";

export function Author({ handle }: { handle: string }) {
  const profile = useQuery(AuthorDocument, { handle });
  const recipes = usePages(AuthorRecipesDocument, { handle }, (data) => data.authorByHandle?.cookbooks);
  return (
    <Loaded from={profile}>
      {({ authorByHandle: author }) => !author ? <Missing what="author" /> : (
        <>
          <header class="profile">
            <Back />
            <Avatar author={author} />
            <Title>{author.name}</Title>
            <small>@{author.handle}</small>
            <p class="prose">{author.bio}</p>
          </header>
          <Endless from={recipes} class="grid" empty={<Empty icon="bowl"><p>No recipes yet.</p></Empty>}>
            {(recipe) => <RecipeCard recipe={recipe} />}
          </Endless>
        </>
      )}
    </Loaded>
  );
}
