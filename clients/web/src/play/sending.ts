import type { Client, CommandInit, Rolled, View } from "@turnlog/client";
import { useRef, useState } from "preact/hooks";

/** Sends commands, and shows their outcome without waiting for the stream to bring it. */
export function useSending(client: Client, watched: View) {
  const [answered, setAnswered] = useState<View>();
  const [rolls, setRolls] = useState<Rolled[]>([]);
  const [refusal, setRefusal] = useState<Error>();
  const underWay = useRef(new Set<string>());

  const ahead = answered?.encounterId === watched.encounterId && answered.revision > watched.revision;
  if (answered && !ahead) setAnswered(undefined);

  const send = async (...commands: CommandInit[]) => {
    setRefusal(undefined);
    const { view, events } = await client.submit(watched.encounterId, ...commands);
    setAnswered((last) => (last && view && last.revision > view.revision ? last : view));
    const rolled = events.flatMap(({ event }) => (event?.kind.case === "rolled" ? event.kind.value : []));
    setRolls(rolled.filter(({ roll }) => roll?.dice.length));
  };
  const act = (...commands: CommandInit[]) => {
    // An impatient second tap on a slow network is not a second command.
    const key = JSON.stringify(commands);
    if (underWay.current.has(key)) return;
    underWay.current.add(key);
    send(...commands)
      .catch(setRefusal)
      .finally(() => underWay.current.delete(key));
  };
  const dismiss = () => {
    setRefusal(undefined);
    setRolls([]);
  };
  return { view: ahead ? answered : watched, send, act, rolls, refusal, dismiss };
}
