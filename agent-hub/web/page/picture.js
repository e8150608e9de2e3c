// The picture of sources, hub and targets, coloured by health.

const NODES_A_SIDE = 8;
const NODE_HEIGHT = 46;
const NODE_GAP = 12;

function lagText(stream) {
  if (stream.lag_seconds === null) return "";
  return `${stream.lag_exact ? "" : "up to "}${duration(stream.lag_seconds)}`;
}

// The worst that can be said of an agent, as a tone and a few words.
function verdictOn(status, agent) {
  if (agent.state !== "online") return { tone: toneOf(agent.state), words: agent.state };
  const verdicts = agent.streams.map(({ state }) => ({ tone: toneOf(state), words: state }));
  const warn = (words) => verdicts.unshift({ tone: "warn", words });
  const parked = agent.streams.reduce((sum, stream) => sum + (stream.parked ?? 0), 0);
  const problems = [agent, ...agent.streams].flatMap((part) => part.problems).length;
  const slowest = agent.streams.toSorted((a, b) => b.lag_seconds - a.lag_seconds)[0];
  if (slowest?.state === "following") verdicts.unshift({ tone: "good", words: `lag ${lagText(slowest)}` });
  if (slowest?.lag_exact === false) warn(`lag ${lagText(slowest)}`);
  for (const alert of status.alerts.filter(({ subject }) => subject.split(/[ /]/)[0] === agent.name))
    warn(alert.kind === "lag" && slowest?.lag_seconds ? `lag ${lagText(slowest)}` : alert.kind.replace("_", " "));
  if (agent.unequal_tables) warn(`${count(agent.unequal_tables)} unequal`);
  if (problems) warn(plural(problems, "problem"));
  if (parked) warn(`${count(parked)} parked`);
  return verdicts.sort(byTone)[0] ?? { tone: "good", words: "online" };
}

// Of many agents the worst are drawn, and one node stands for the rest.
function nodesOf(status, agents) {
  const nodes = agents.map((agent) => ({ name: agent.name, ...verdictOn(status, agent) }));
  if (nodes.length <= NODES_A_SIDE) return nodes;
  const rest = nodes.sort(byTone).splice(NODES_A_SIDE - 1);
  return [...nodes, { name: `${rest.length} more`, tone: rest[0].tone, words: "listed below" }];
}

function drawNode({ name, tone, words }, x, middle, width) {
  const fitted = (text, pixels) => {
    const room = Math.floor((width - 12) / pixels);
    return text.length > room ? `${text.slice(0, room - 1)}…` : text;
  };
  const line = (kind, y, text) =>
    element("text", { class: kind, x: x + width / 2, y, "text-anchor": "middle" }, text);
  return element("g", { class: tone, "data-node": name },
    element("title", {}, `${name}: ${words}`),
    element("rect", { x, y: middle - NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: 8 }),
    line("name", middle - 3, fitted(name, 9)),
    line("state", middle + 14, fitted(words, 6.6)));
}

function drawPicture({ status }, width) {
  const sides = [nodesOf(status, status.sources), nodesOf(status, status.targets)];
  if (sides.flat().length === 0) return faint(withCode("No agent is enrolled yet: see `rowcast enroll --help`."));
  const step = NODE_HEIGHT + NODE_GAP;
  const height = Math.max(...sides.map((nodes) => nodes.length)) * step;
  const nodeWidth = Math.min(200, width * 0.34);
  const hubWidth = Math.min(150, width * 0.2);
  const hubX = (width - hubWidth) / 2;
  const drawn = sides.map((nodes, side) => nodes.map((node, i) => {
    const y = height / 2 + (i - (nodes.length - 1) / 2) * step;
    const x = side ? width - nodeWidth - 1 : 1;
    const [from, to] = side ? [hubX + hubWidth, x] : [hubX, x + nodeWidth];
    const bend = (from + to) / 2;
    const d = `M${from} ${height / 2}C${bend} ${height / 2} ${bend} ${y} ${to} ${y}`;
    const broken = node.tone === "bad" || node.tone === "off" ? "broken" : "";
    return [element("path", { class: `${node.tone} ${broken}`, d }), drawNode(node, x, y, nodeWidth)];
  }));
  const troubled = status.hub.problems.length || status.alerts.some((a) => a.subject === "the hub");
  const hub = { name: "hub", tone: troubled ? "bad" : "good", words: troubled ? "trouble" : "active" };
  return element("svg", { width, height, role: "img", "aria-label": "Sources, hub and targets" },
    drawn, drawNode(hub, hubX, height / 2, hubWidth));
}
