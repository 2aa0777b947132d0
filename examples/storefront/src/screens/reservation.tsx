import { useEffect } from "preact/hooks";
import { useMutation, useQuery } from "../api/hooks";
import { ReleaseDocument, ReservationDocument } from "../generated/graphql";
import { Picture, Price, Title } from "../ui/parts";
import { Loaded, Missing, Problem } from "../ui/states";

export const statuses = { HELD: "Held for you", CONFIRMED: "Paid", RELEASED: "Released", EXPIRED: "Expired" };

const pollInterval = 3_000;

export function Reservation({ id }: { id: string }) {
  const loading = useQuery(ReservationDocument, { id });
  const releasing = useMutation();
  const held = loading.data?.reservation?.status === "HELD";
  // The order system or the server's clock ends a hold, and neither is in this page.
  useEffect(() => {
    const timer = held ? setInterval(loading.reload, pollInterval) : undefined;
    return () => clearInterval(timer);
  }, [held]);

  return (
    <Loaded from={loading}>
      {({ reservation }) => !reservation ? <Missing what="reservation" /> : (
        <>
          <header class={`ticket ${reservation.status.toLowerCase()}`} aria-live="polite">
            <p class="eyebrow">Reservation</p>
            <Title>{statuses[reservation.status]}</Title>
            {held && <p>Until {new Date(reservation.expiresAt).toLocaleTimeString([], { timeStyle: "short" })}. Your own checkout would take payment from here.</p>}
          </header>
          <ul class="rows">
            {reservation.lines.map(({ sku, quantity, freeQuantity, subtotal }) => (
              <li key={sku.id} class="line">
                <Picture url={sku.imageUrls[0]} />
                <div>
                  {sku.title}
                  <div class="spread"><small>× {quantity}{freeQuantity > 0 && `, and ${freeQuantity} free`}</small><Price of={subtotal} /></div>
                </div>
              </li>
            ))}
          </ul>
          <footer class="actions">
            <Problem error={releasing.error} />
            <p class="spread large">Total <Price of={reservation.total} /></p>
            {held && <button class="quiet" aria-busy={releasing.busy} onClick={() => releasing.run(ReleaseDocument, () => ({ id }))}>Release</button>}
          </footer>
        </>
      )}
    </Loaded>
  );
}
