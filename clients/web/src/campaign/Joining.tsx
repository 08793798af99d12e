import { Client } from "@turnlog/client";
import { useCallback, useMemo, useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { OneOf } from "../controls/chips.js";
import { Form } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Input } from "../controls/fields.js";
import { useAnswer } from "../live/answer.js";
import { linkTo, replaceAddress } from "../screens/address.js";
import { type HeldLink, remember } from "../screens/device.js";
import { Page } from "../screens/Page.js";

/** What a newcomer sees who has scanned the code on the TV. */
export function Joining({ url, code, links }: { url: string; code: string; links: HeldLink[] }) {
  const client = useMemo(() => new Client({ url }), [url]);
  const [character, setCharacter] = useState<string>();
  const {
    value: offer,
    error,
    askAgain,
  } = useAnswer(useCallback((signal) => client.call("getJoinOffer", { code }, { signal }), [client, code]));
  const characters = offer?.characters ?? [];
  const chosen = characters.some(({ id }) => id === character) ? character : "";
  const ask = async (entries: Entries, requestId: string) => {
    const request = { requestId, code, name: entries.text("name"), combatantIds: chosen ? [chosen] : [] };
    // Someone else may have been given the character meanwhile.
    const { participant, token } = await client.call("askToJoin", request).finally(askAgain);
    if (participant) replaceAddress({ join: "", as: remember(token, participant).key });
  };
  // A code begins with its campaign's id.
  const held = links.find((link) => !link.account && !link.refused && code.startsWith(`${link.campaignId}-`));
  return (
    <Page title="turnlog">
      <div class="card lone">
        <h2>Join {offer?.name}</h2>
        <Problem error={error} />
        {held && (
          <a class="button primary" href={linkTo({ join: "", as: held.key })}>
            Go on as {held.name}
          </a>
        )}
        {offer && !error && (
          <details open={!held} class={held ? "" : "unfolded"}>
            <summary>Join as someone else</summary>
            <Form
              action="Ask to join"
              objection={characters.length && !chosen && character !== "" ? "Pick whom you play." : undefined}
              onSubmit={ask}
            >
              <Input label="Your name" name="name" help="Everyone at the table can see it." required />
              {characters.length > 0 && (
                <OneOf
                  label="Whom do you play?"
                  choices={[...characters, { id: "", label: "None of these" }]}
                  chosen={character}
                  onChoice={setCharacter}
                />
              )}
            </Form>
          </details>
        )}
      </div>
    </Page>
  );
}
