import { type ReactNode, useState } from "react";
import { useCell } from "../data/cell.ts";
import { refusal, signIn } from "../data/token.ts";
import { Problem } from "../parts/layout.tsx";

export function SignIn(): ReactNode {
  const [text, setText] = useState("");
  return (
    <form
      className="panel mx-auto mt-12 grid w-full max-w-sm gap-3 p-6"
      onSubmit={(event) => {
        event.preventDefault();
        signIn(text);
      }}
    >
      <h1 className="text-xl font-semibold tracking-tight">Sign in</h1>
      <p className="text-dim">
        Open the link that <code>spanwarden serve</code> printed, or paste it here.
      </p>
      <label className="label grid gap-1">
        Operator's token or link
        <input
          type="password"
          autoComplete="current-password"
          required
          className="field text-ink"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </label>
      <Problem>{useCell(refusal)}</Problem>
      <button className="button button-primary">Sign in</button>
    </form>
  );
}
