import { Client, Role, TurnlogError } from "@turnlog/client";
import { useCallback, useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { Form } from "../controls/Dialog.js";
import { Input } from "../controls/fields.js";
import { Root, type Theme, useSystemTheme } from "../controls/Root.js";
import { readLink } from "../link.js";
import { useAnswer } from "../live/answer.js";
import { type Address, linkTo, rememberOwner, useAddress } from "./address.js";
import { Encounter } from "./Encounter.js";
import { Home } from "./Home.js";
import { Page, ThemeContext } from "./Page.js";

const THEME = "turnlog theme";

function Welcome({ error }: { error?: Error }) {
  return (
    <Page title="turnlog">
      <div class="card lone">
        <h2>Join a fight</h2>
        <Problem error={error} />
        <p>
          Open the link that your game master gave you. If you run the server, open the one that{" "}
          <code>turnlog serve</code> prints.
        </p>
        <Form
          action="Join"
          onSubmit={(entries) => {
            location.hash = linkTo({ token: readLink(entries.text("link")).token });
          }}
        >
          <Input type="password" label="Or paste the link or its token" name="link" required />
        </Form>
      </div>
    </Page>
  );
}

function Session({ token, encounter, screen }: Address & { token: string }) {
  const { value, error } = useAnswer(
    useCallback(
      async (signal) => {
        const client = new Client({ url: new URL(".", location.href).href, token });
        const { participant } = await client.call("getCaller", {}, { signal, retryMs: 0 });
        if (participant?.role === Role.OWNER) rememberOwner(token);
        return { client, owner: participant?.role === Role.OWNER, own: participant?.encounterId };
      },
      [token],
    ),
  );
  if (!value) {
    const refused = error && !(error instanceof TurnlogError && error.transient);
    if (refused) return <Welcome error={error} />;
    return screen === "overlay" ? null : <Page title="turnlog" online={!error} />;
  }
  const { client, owner, own } = value;
  const encounterId = own || encounter;
  if (!encounterId) return <Home client={client} />;
  return (
    <Encounter key={encounterId} client={client} encounterId={encounterId} owner={owner} screen={screen} />
  );
}

export function App() {
  const { token, ...address } = useAddress();
  const system = useSystemTheme();
  const [chosen, setChosen] = useState(localStorage.getItem(THEME) as Theme | null);
  const choose = (theme: Theme) => {
    localStorage.setItem(THEME, theme === system ? "" : theme);
    setChosen(theme === system ? null : theme);
  };
  const theme = address.screen === "overlay" ? "dark" : chosen || system;
  return (
    <ThemeContext.Provider value={[theme, choose]}>
      <Root theme={theme}>{token ? <Session key={token} token={token} {...address} /> : <Welcome />}</Root>
    </ThemeContext.Provider>
  );
}
