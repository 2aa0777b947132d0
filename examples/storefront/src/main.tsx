import { type ComponentChild, render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { token } from "./api/session";
import { currentAddress, forgetVisits, visit } from "./navigation";
import { Account } from "./screens/account";
import { Author } from "./screens/author";
import { Cart } from "./screens/cart";
import { Feed } from "./screens/feed";
import { Product, Products } from "./screens/product";
import { Publish } from "./screens/publish";
import { Recipe } from "./screens/recipe";
import { Reservation } from "./screens/reservation";
import { SignIn } from "./screens/sign-in";
import { Missing } from "./ui/states";
import { Tabs } from "./ui/tabs";

function route(): ComponentChild {
  const { screen, params } = currentAddress();
  const { id = "", handle = "", order, from } = params;
  const signedIn = (child: ComponentChild) => (token() ? child : <SignIn />);
  switch (screen) {
    case "": return <Feed order={order} />;
    case "recipe": return <Recipe id={id} />;
    case "author": return <Author handle={handle} />;
    case "shop": return <Products />;
    case "product": return <Product id={id} cookbookId={from} />;
    case "publish": return signedIn(<Publish />);
    case "cart": return signedIn(<Cart />);
    case "reservation": return signedIn(<Reservation id={id} />);
    case "account": return signedIn(<Account />);
    default: return <Missing what="page" />;
  }
}

/** Does for a new screen what a browser does for a new page. */
function Screen() {
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, visit().scroll);
  }, []);
  return <main ref={main} tabIndex={-1}>{route()}</main>;
}

let account = token();
let showing = visit();

function show() {
  showing.scroll = scrollY;
  if (account !== token()) forgetVisits();
  [account, showing] = [token(), visit()];
  render(
    <>
      <Screen key={showing.id} />
      <Tabs key={account} screen={currentAddress().screen} />
    </>,
    document.getElementById("app")!,
  );
}

history.scrollRestoration = "manual";
addEventListener("hashchange", show);
addEventListener("storage", show);
show();
