import { useState } from "preact/hooks";
import { useMutation } from "../api/hooks";
import { setToken } from "../api/session";
import { RegisterDocument, SignInDocument } from "../generated/graphql";
import { Form, Title } from "../ui/parts";
import { Problem } from "../ui/states";

/** Stands in for a screen that needs an account. The address stays, so that screen shows once there is one. */
export function SignIn() {
  const [isNew, setIsNew] = useState(false);
  const entering = useMutation();

  async function submit(field: (name: string) => string) {
    const input = { handle: field("handle"), password: field("password") };
    const session = await (isNew
      ? entering.run(RegisterDocument, () => ({ input: { ...input, name: field("name") } }))
      : entering.run(SignInDocument, () => ({ input })));
    if (session) setToken(session.token);
  }

  return (
    <Form submit={submit}>
      <header class="masthead">
        <Title>{isNew ? "Join Larder" : "Welcome back"}</Title>
        <p>Share what you cook, and fill your cart.</p>
      </header>
      {isNew && <label>Name<input name="name" autocomplete="name" required maxLength={100} /></label>}
      <label>Handle<input name="handle" autocomplete="username" autocapitalize="none" required maxLength={64} /></label>
      <label>
        Password {isNew && <small>At least 8 characters</small>}
        <input name="password" type="password" autocomplete={isNew ? "new-password" : "current-password"} required minLength={8} />
      </label>
      <Problem error={entering.error} />
      <button class="primary" aria-busy={entering.busy}>{isNew ? "Create account" : "Sign in"}</button>
      <button type="button" class="quiet" onClick={() => setIsNew(!isNew)}>{isNew ? "I have an account" : "I’m new here"}</button>
    </Form>
  );
}
