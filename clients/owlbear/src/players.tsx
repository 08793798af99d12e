import type { View } from "@turnlog/client";

import { PROGRAM, type Scene } from "./scene.js";

/** Lets the game master say who plays each of the party's tokens. */
export function Players({ scene, view, onChange }: { scene: Scene; view: View; onChange: () => void }) {
  const players = new Map(
    scene.party.filter(({ role }) => role === "PLAYER").map(({ id, name }) => [id, name]),
  );
  const rows = view.combatants.flatMap(({ id, sheet }) => {
    const tokenId = sheet?.externalIds[PROGRAM];
    if (!tokenId || !sheet.playerCharacter) return [];
    const [player = ""] = scene.playersOf(tokenId) ?? [];
    const choose = (userId: string) => {
      scene.setPlayer(tokenId, userId);
      onChange();
    };
    return (
      <label key={id}>
        {sheet.name} is played by
        <select value={player} onChange={(event) => choose(event.currentTarget.value)}>
          <option value="">the game master</option>
          {[...players].map(([userId, name]) => (
            <option key={userId} value={userId}>
              {name}
            </option>
          ))}
          {player && !players.has(player) && <option value={player}>a player who is away</option>}
        </select>
      </label>
    );
  });
  if (!rows.length) return null;
  return (
    <details>
      <summary>Who plays whom</summary>
      <div class="vtt-box">{rows}</div>
    </details>
  );
}
