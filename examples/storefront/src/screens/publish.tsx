import { useMutation, useQuery } from "../api/hooks";
import { CategoriesDocument, PublishDocument } from "../generated/graphql";
import { link } from "../navigation";
import { Form, Title } from "../ui/parts";
import { Problem } from "../ui/states";

const linesOf = (text: string) => text.split("\n").map((line) => line.trim()).filter(Boolean);

/** Reads "rice, 200 g". The name is the tag too, so the recipe recommends the products with that tag. */
function foodOf(line: string) {
  const [, name = "", amount = ""] = /^([^,，]*)[,，]?\s*(.*)$/s.exec(line) ?? [];
  return { name, amount, tag: name.length <= 64 ? name : null };
}

export function Publish() {
  const categories = useQuery(CategoriesDocument, {}).data?.categories ?? [];
  const publishing = useMutation();

  async function submit(field: (name: string) => string) {
    const published = await publishing.run(PublishDocument, (idempotencyKey) => ({
      input: {
        title: field("title"),
        summary: field("summary"),
        category: field("category"),
        coverUrl: field("cover") || null,
        foods: linesOf(field("foods")).map(foodOf),
        steps: linesOf(field("steps")).map((text) => ({ text })),
        idempotencyKey,
      },
    }));
    if (published?.cookbook) location.replace(link("recipe", { id: published.cookbook.id }));
  }

  return (
    <Form submit={submit}>
      <Title>New recipe</Title>
      <label>Title<input name="title" required maxLength={200} /></label>
      <label>Category<input name="category" list="categories" required maxLength={64} /></label>
      <datalist id="categories">{categories.map(({ name }) => <option value={name} />)}</datalist>
      <label>Summary <small>Optional</small><input name="summary" /></label>
      <label>Picture’s address <small>Optional</small><input name="cover" type="url" placeholder="https://" /></label>
      <label>Ingredients <small>One on each line</small><textarea name="foods" rows={3} placeholder="rice, 200 g" /></label>
      <label>Steps <small>One on each line</small><textarea name="steps" rows={3} /></label>
      <Problem error={publishing.error} />
      <button class="primary" aria-busy={publishing.busy}>Publish</button>
    </Form>
  );
}
