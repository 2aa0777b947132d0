import { useState } from "preact/hooks";
import { mutate } from "../api/client";
import { useQuery } from "../api/hooks";
import { setToken } from "../api/session";
import { AccountDocument, SignOutDocument } from "../generated/graphql";
import { link } from "../navigation";
import { Avatar, Price, Title } from "../ui/parts";
import { Empty, Loaded, Problem } from "../ui/states";
import { statuses } from "./reservation";

export function Account() {
  const me = useQuery(AccountDocument, {});
  const [error, setError] = useState<string>();
  // Not useMutation, which would ask again with the token that has just been revoked.
  const signOut = () => mutate(SignOutDocument, {}).then(() => setToken(null), (fault: Error) => setError(fault.message));

  return (
    <Loaded from={me}>
      {({ viewer }) => viewer && (
        <>
          <header class="profile">
            <Avatar author={viewer.author} />
            <Title>{viewer.author.name}</Title>
            <div class="pills">
              <a href={link("author", { handle: viewer.author.handle })}>Your recipes</a>
              <button onClick={signOut}>Sign out</button>
            </div>
          </header>
          <Problem error={error} />
          <h2>Recent reservations</h2>
          {viewer.reservations.nodes.length === 0 && <Empty icon="basket"><p>No reservations yet.</p></Empty>}
          <ul class="rows">
            {viewer.reservations.nodes.map(({ id, status, lines, total }) => (
              <li key={id}>
                <a class="spread" href={link("reservation", { id })}>
                  <span>{statuses[status]}<br /><small>{lines.map((line) => line.sku.title).join(", ")}</small></span>
                  <Price of={total} />
                </a>
              </li>
            ))}
          </ul>
        </>
      )}
    </Loaded>
  );
}
