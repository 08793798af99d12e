import type { CampaignView, Client, TurnlogError, View } from "@turnlog/client";
import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";

import { useComebacks } from "../live/view.js";

export interface LiveCampaign {
  /** The latest view. It stays while the server is out of reach. */
  campaign?: CampaignView;
  /** The fight that the group is in, once its view has come. */
  fight?: View;
  online: boolean;
  /** Why the watch has ended for good, such as a replaced link. */
  error?: TurnlogError;
}

/** Follows a campaign and its running fight through restarts and lost connections. */
export function useLiveCampaign(client: Client, campaignId: string, asSpectator: boolean): LiveCampaign {
  const [campaign, setCampaign] = useState<CampaignView>();
  const [fight, setFight] = useState<View>();
  const [online, setOnline] = useState(true);
  const [error, setError] = useState<TurnlogError>();
  const comebacks = useComebacks();
  useEffect(() => {
    const watch = new AbortController();
    const options = { signal: watch.signal, onConnection: setOnline, asSpectator };
    (async () => {
      for await (const answer of client.watchCampaign(campaignId, options)) {
        if (watch.signal.aborted) return;
        setError(undefined);
        if (answer.fight) setFight(answer.fight);
        else setCampaign(answer.campaign);
      }
    })().catch((thrown: TurnlogError) => watch.signal.aborted || setError(thrown));
    return () => watch.abort();
  }, [client, campaignId, asSpectator, comebacks]);
  return { campaign, fight: fight?.encounterId === campaign?.runningId ? fight : undefined, online, error };
}

/** Absent in a fight with no campaign, for a guest, and inside a tabletop. */
export const CampaignContext = createContext<CampaignView | undefined>(undefined);

export function useCampaign(): CampaignView {
  const campaign = useContext(CampaignContext);
  if (!campaign) throw new Error("This component belongs inside <Campaign>.");
  return campaign;
}
