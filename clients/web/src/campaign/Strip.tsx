import { FightStatus, Phase, type View } from "@turnlog/client";

import { useTable } from "../play/table.js";
import { listed, nameOf, standing } from "../round/reading.js";
import { linkTo } from "../screens/address.js";
import { PrepareDialog, StartDialog } from "./Fights.js";
import { KeepDialog } from "./Library.js";
import { useCampaign } from "./live.js";
import { Clashes, Newcomers } from "./Questions.js";
import { fightsThatAre } from "./reading.js";

function Before({ fight }: { fight: View }) {
  const { view: party, open } = useTable();
  const { absentIds } = useCampaign();
  const coming = standing(party.combatants).filter(({ id }) => !absentIds.includes(id));
  return (
    <div class="step">
      <span>
        <b>Prepared.</b> Players see nothing of it yet.{" "}
        {coming.length > 0 && `It takes ${listed(coming.map(nameOf), 6)} when it starts.`}
      </span>
      {fight.combatants.length > 0 && (
        <button type="button" onClick={() => open(<KeepDialog fight={fight} />)}>
          Save to the library
        </button>
      )}
    </div>
  );
}

function After() {
  const { open } = useTable();
  const campaign = useCampaign();
  const [next] = fightsThatAre(campaign, FightStatus.PREPARED);
  return (
    <div class="step">
      <span>
        <b>{campaign.name}</b> {!campaign.clashes.length && "keeps the party's wounds."}
      </span>
      <div class="row">
        <a class="button" href={linkTo({ encounter: "", screen: "" })}>
          To the party
        </a>
        <button
          type="button"
          class="primary"
          onClick={() => open(next ? <StartDialog fight={next} /> : <PrepareDialog />)}
        >
          {next ? `Start ${next.name}` : "Prepare a fight"}
        </button>
      </div>
    </div>
  );
}

/** What the campaign has to tell its game master above one of its fights. */
export function Strip({ fight }: { fight: View }) {
  return (
    <aside class="campaign-strip" aria-label="Campaign">
      <Newcomers />
      <Clashes />
      {fight.phase === Phase.SETUP && <Before fight={fight} />}
      {fight.phase === Phase.ENDED && <After />}
    </aside>
  );
}
