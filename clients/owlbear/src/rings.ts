import OBR, { buildShape, type Item } from "@owlbear-rodeo/sdk";
import type { View } from "@turnlog/client";

import { combatantsByToken, ID, itemsOf } from "./scene.js";

const MARK = `${ID}/ring`;

async function ringAround(token: Item): Promise<Item> {
  const { center, width, height } = await OBR.scene.items.getItemBounds([token.id]);
  const size = Math.max(width, height) * 1.1;
  return buildShape()
    .shapeType("CIRCLE")
    .position(center)
    .width(size)
    .height(size)
    .fillOpacity(0)
    .strokeColor("#ffb224")
    .strokeWidth(size / 16)
    .layer("ATTACHMENT")
    .attachedTo(token.id)
    .visible(token.visible)
    .locked(true)
    .disableHit(true)
    .metadata({ [MARK]: true })
    .build();
}

/** Rings the active tokens. The rings are local to this screen and follow its own view, so they give nothing away. */
export async function drawRings(view: View | undefined): Promise<void> {
  if (!(await OBR.scene.isReady())) return;
  const tokens = view ? [...combatantsByToken(view)] : [];
  const active = tokens.filter(([, id]) => view?.activeCombatantIds.includes(id)).map(([tokenId]) => tokenId);
  const rings = await OBR.scene.local.getItems((item) => MARK in item.metadata);
  const stale = rings.filter(({ attachedTo = "" }) => !active.includes(attachedTo));
  if (stale.length) await OBR.scene.local.deleteItems(stale.map(({ id }) => id));
  const bare = await itemsOf(active.filter((id) => !rings.some(({ attachedTo }) => attachedTo === id)));
  if (bare.length) await OBR.scene.local.addItems(await Promise.all(bare.map(ringAround)));
}
