// The benchmark's fight on boardgame.io: in memory, with undo off and WebSockets only.
const { Server, SocketIO } = require("boardgame.io/server");

const fight = {
  name: "fight",
  disableUndo: true,
  deltaState: process.argv[3] === "delta",
  setup: () => ({
    round: 1,
    active: 0,
    combatants: Array.from({ length: 12 }, (_, n) => ({ id: `c${n}`, name: `Combatant ${n}`, hp: 1000000, initiative: 20 - n })),
  }),
  moves: {
    damage: ({ G, random }, target) => {
      G.combatants[target].hp -= random.D8() + 3;
    },
    endTurn: ({ G }) => {
      G.active = (G.active + 1) % G.combatants.length;
      if (G.active === 0) G.round += 1;
    },
  },
};

const transport = new SocketIO({ socketOpts: { transports: ["websocket"], perMessageDeflate: false } });
const server = Server({ games: [fight], origins: false, transport });
// `run` would listen on every address.
const listen = server.app.listen.bind(server.app);
server.app.listen = (port, done) => listen(port, "127.0.0.1", done);
server.run(Number(process.argv[2]));
