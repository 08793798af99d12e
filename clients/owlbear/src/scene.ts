import OBR, { isImage, type Item, type Player } from "@owlbear-rodeo/sdk";
import type { View } from "@turnlog/client";
import type { Change, Piece, Shelf, Tabletop } from "@turnlog/tabletop";

export const ID = "turnlog";
export const PROGRAM = "owlbear";

export type User = Pick<Player, "id" | "connectionId" | "role">;

/** The ids of the combatants that have tokens, by token. Only turnlog knows these: items get no metadata. */
export function combatantsByToken(view: View): Map<string, string> {
  return new Map(
    view.combatants.flatMap(({ id, sheet }) => {
      const tokenId = sheet?.externalIds[PROGRAM];
      return tokenId ? [[tokenId, id] as const] : [];
    }),
  );
}

export async function itemsOf(ids: string[]): Promise<Item[]> {
  return ids.length && (await OBR.scene.isReady()) ? OBR.scene.items.getItems(ids) : [];
}

export function warn(text: string): void {
  void OBR.notification.show(text, "WARNING");
}

/** The open scene's tokens as pieces. */
export class Scene implements Tabletop {
  readonly program = PROGRAM;
  // A token that is missing may only be in another scene.
  readonly listsAll = false;
  readonly warn = warn;
  party: Player[] = [];

  constructor(
    public me: User,
    private readonly shelf: Shelf,
  ) {}

  isGameMaster(): boolean {
    return this.me.role === "GM";
  }

  writes(): boolean {
    const ahead = (other: Player) => other.role === "GM" && other.connectionId < this.me.connectionId;
    return this.isGameMaster() && !this.party.some(ahead);
  }

  /** Kept by the game master. An item's own owner is not followed, as players may be allowed to edit items. */
  playersOf(tokenId: string): string[] | undefined {
    return this.shelf.get<string[]>(`players ${tokenId}`);
  }

  setPlayer(tokenId: string, userId: string): void {
    this.shelf.set(`players ${tokenId}`, userId ? [userId] : []);
  }

  piece(item: Item): Piece {
    const name = (isImage(item) && item.text.plainText) || item.name;
    return { id: item.id, name, hidden: !item.visible };
  }

  async pieces(view: View): Promise<Piece[]> {
    return (await itemsOf([...combatantsByToken(view).keys()])).map((item) => this.piece(item));
  }

  async change(pieceId: string, { hidden }: Change): Promise<void> {
    await OBR.scene.items.updateItems([pieceId], (items) => {
      for (const item of items) item.visible = !hidden;
    });
  }

  send(message: object): void {
    void OBR.broadcast.sendMessage(ID, message);
  }
}
