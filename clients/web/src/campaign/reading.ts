/** What the components read out of a campaign. */
import {
  type CampaignView,
  type FightListing,
  type FightStatus,
  type Participant,
  Role,
} from "@turnlog/client";

export function runsIt({ you }: CampaignView): boolean {
  return you?.role === Role.GAME_MASTER || you?.role === Role.OWNER;
}

export function fightsThatAre(campaign: CampaignView, status: FightStatus): FightListing[] {
  return campaign.fights.filter((fight) => fight.status === status);
}

export function playersOf({ members }: CampaignView, characterId: string): Participant[] {
  return members.filter((one) => !one.revoked && !one.waiting && one.combatantIds.includes(characterId));
}

export function dayAndTime(ms: bigint): string {
  return new Date(Number(ms)).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}
