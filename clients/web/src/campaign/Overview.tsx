import { SettingsDialog } from "../dialogs/SettingsDialog.js";
import { useIncoming } from "../play/incoming.js";
import { useTable } from "../play/table.js";
import { counted } from "../round/reading.js";
import { replaceAddress } from "../screens/address.js";
import { type Back, Page } from "../screens/Page.js";
import { Confirm } from "./Confirm.js";
import { Past, Prepared, Running } from "./Fights.js";
import { Library } from "./Library.js";
import { useCampaign } from "./live.js";
import { Party } from "./Party.js";
import { People } from "./People.js";
import { Clashes, Newcomers } from "./Questions.js";
import { runsIt } from "./reading.js";
import { RowMenu } from "./RowMenu.js";
import { FromFileDialog } from "./sheets.js";

function CampaignMenu() {
  const { client, open } = useTable();
  const { campaignId, name, fights, you } = useCampaign();
  const remove = async () => {
    await client.call("deleteCampaign", { campaignId });
    replaceAddress({ campaign: "", encounter: "", screen: "" });
  };
  return (
    <RowMenu
      name={name}
      items={[
        { label: "Name and settings", run: () => open(<SettingsDialog />) },
        !!you?.account && {
          label: "Delete the campaign",
          danger: true,
          run: (close) => (
            <Confirm title={`Delete ${name}`} action="Delete for good" onClose={close} onConfirm={remove}>
              Its party, its library, its {counted(fights.length, "fight")} and everyone's links are removed,
              and this cannot be undone. To keep a copy, download its archive first.
            </Confirm>
          ),
        },
      ]}
    />
  );
}

/** A campaign's own page, for a game master or a player. */
export function Overview({ back, online }: { back: Back; online: boolean }) {
  const { system, open } = useTable();
  const campaign = useCampaign();
  const master = runsIt(campaign);
  useIncoming(master, (roster) => open(<FromFileDialog given={roster} />));
  return (
    <Page
      title={campaign.name}
      subtitle={system?.name}
      back={back}
      online={online}
      links={master && <CampaignMenu />}
    >
      <div class="campaign" data-campaign-revision={campaign.party?.revision}>
        <Newcomers />
        <Clashes />
        <Running />
        {!master && !campaign.runningId && (
          <p class="hint" role="status">
            Between fights. The next opens by itself.
          </p>
        )}
        <div class="columns">
          <div>
            {master && <Prepared />}
            <Party />
          </div>
          <div>
            <People />
            <Past />
            {master && <Library />}
          </div>
        </div>
      </div>
    </Page>
  );
}
