import type { Estimate, Simulation } from "@turnlog/client";

type Kind = "share" | "number";
type Measure = [title: string, kind: Kind, of: (result: Simulation) => Estimate | undefined];

const OF_THE_FIGHT: Measure[] = [
  ["The party wins", "share", (result) => result.partyWins],
  ["The foes win", "share", (result) => result.foesWin],
  ["A character drops", "share", (result) => result.someoneDrops],
  ["A character dies", "share", (result) => result.someoneDies],
  ["Rounds", "number", (result) => result.rounds],
  ["Hit points left", "share", (result) => result.hitPointsLeft],
];
const OF_SPELLS: Measure[] = [
  ["Spells lost in a fight", "number", (result) => result.spellsLost],
  ["Spells lost, of those begun", "share", (result) => result.shareOfSpellsLost],
];
const OF_THE_SYSTEM: Measure[] = [
  ["The party goes first", "share", (result) => result.partyFirst],
  ["Double turns", "share", (result) => result.doubleTurns],
  ["Longest wait, in turns", "number", (result) => result.longestWait],
  ["Rolls in a round", "number", (result) => result.rollsPerRound],
];
// A share that is known more closely than this gets a decimal place.
const NARROW = 0.02;

function Figure({ estimate, kind }: { estimate?: Estimate; kind: Kind }) {
  if (!estimate) return <td>none</td>;
  const { value, low, high } = estimate;
  const worded = (number: number) =>
    kind === "share" ? (100 * number).toFixed(high - low < NARROW ? 1 : 0) : number.toFixed(2);
  return (
    <td>
      <b>
        {worded(value)}
        {kind === "share" && "%"}
      </b>{" "}
      <small>
        ({worded(low)} to {worded(high)})
      </small>
    </td>
  );
}

/** A column for each system that the fight was played under. */
export function SimulationResults({ results }: { results: Simulation[] }) {
  const fates = (results[0]?.fates ?? []).map(({ name }, index): Measure => [
    `${name} drops`,
    "share",
    (result) => result.fates[index]?.drops,
  ]);
  const measures = [
    ...OF_THE_FIGHT,
    ...(results.some((result) => result.shareOfSpellsLost) ? OF_SPELLS : []),
    ...(results.length > 1 ? OF_THE_SYSTEM : []),
    ...fates,
  ];
  return (
    <div class="sideways" tabIndex={0} role="group" aria-label="Results">
      <table class="simulation">
        <thead>
          <tr>
            <td />
            {results.map(({ title }, index) => (
              <th key={index} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {measures.map(([title, kind, of], row) => (
            <tr key={row}>
              <th scope="row">{title}</th>
              {results.map((result, index) => (
                <Figure key={index} estimate={of(result)} kind={kind} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
