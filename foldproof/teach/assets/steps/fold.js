// Step 2: Lemma 2's fold, as a picture, a network and two matrices.

const NEURONS = [
  ["blue", "v₊"],
  ["red", "v₋"],
  ["green", "u₊"],
  ["purple", "u₋"],
];

const isOn = (value) => value > 1e-12;
const KNOB = 1.15; // outside the disc, so that the point never covers it

STEPS.fold = ({ networks }, state) => {
  const pen = Pen.square(1.3);
  const handle = pointHandle(pen, state, "p");
  const point = handle.at;
  const network = networks[state.angle];
  const [into, outOf] = network.map((layer) => layer.blocks[0].weights);
  const [neurons, folded] = activations(network, point);
  const [across, , along] = into;
  const foot = scaled(along, neurons[2] - neurons[3]);
  const angle = (state.angle * Math.PI) / 180;
  const lit = (a, b) => (neurons[a] >= neurons[b] ? NEURONS[a] : NEURONS[b]);
  const leg = (from, to, [hue, name], [x, y]) => [
    pen.line([from, to], `bold ${hue}`),
    pen.text(
      from.map((value, i) => (value + to[i]) / 2),
      name,
      `${hue} strong`,
      [22 * x, -22 * y],
    ),
  ];
  const outward = scaled(along, neurons[2] >= neurons[3] ? 1 : -1);

  const plane = [
    pen.sector(angle - Math.PI, angle, "front"),
    pen.circle("axis"),
    pen.axes(),
    pen.line([scaled(along, -1.25), scaled(along, KNOB)], "thin"),
    pen.text(scaled(towards(angle + 0.21), 1.15), "ℓ", "vector"),
    pen.line([[0, 0], across], "axis dashed"),
    pen.text(scaled(across, 1.1), "m", "vector"),
    '<g class="spoiler">',
    pen.line([foot, folded], `curve dashed ${lit(0, 1)[0]}`),
    leg([0, 0], foot, lit(2, 3), scaled(across, neurons[0] >= neurons[1] ? -1 : 1)),
    leg(foot, point, lit(0, 1), outward),
    pen.dot(folded, 11, "hollow"),
    pen.text(folded, neurons[1] > 0 ? "folded" : "stays", "", [40 * across[0], -30 * across[1]]),
    "</g>",
  ];

  const cells = (name, rows) =>
    rows.flatMap((row, i) => row.map((value, j) => [`${name}${i}${j}`, fixed(value)]));
  const column = (name, values) => values.map((value, i) => [`${name}${i}`, fixed(value)]);
  const turned = (degrees) => ({ angle: (Math.round(degrees) + 360) % 360 });
  const through = ([x, y]) => turned((Math.atan2(y, x) * 180) / Math.PI);
  return {
    scenes: { plane, wiring: wiring(point, neurons, folded) },
    texts: Object.fromEntries([
      ["angle", `${state.angle}°`],
      ...cells("in", into),
      ...cells("out", outOf),
      ...column("point", point),
      ...column("neuron", neurons),
      ...column("folded", folded),
    ]),
    evident: neurons.filter(isOn).length === 2,
    handles: {
      point: handle,
      line: {
        pen,
        at: scaled(along, KNOB),
        move: through,
        nudge: (sign) => turned(state.angle + 5 * sign),
        grip: (held) =>
          Math.abs(dot(held, across)) < 0.1 &&
          ((to) => through(scaled(to, dot(held, along) < 0 ? -1 : 1))),
      },
    },
  };
};

function wiring(point, neurons, folded) {
  const pen = Pen.plain;
  const ends = (x) => [
    [x, 145],
    [x, 275],
  ];
  const [before, after] = [ends(40), ends(360)];
  const middle = range(4).map((i) => [200, 60 + 100 * i]);
  const on = neurons.map(isOn);
  const unit = (place, value, name) => [
    pen.dot(place, 31, "hollow"),
    pen.text(place, fixed(value), "inside"),
    pen.text(place, name, "strong", [0, -46]),
  ];
  return [
    NEURONS.map(([hue], i) =>
      [...before, ...after].map((end) =>
        pen.line([end, middle[i]], `${hue} ${on[i] ? "curve" : "thin"}`, on[i] ? "" : "opacity:.3"),
      ),
    ),
    before.map((place, i) => unit(place, point[i], "xy"[i])),
    after.map((place, i) => unit(place, folded[i], `${"xy"[i]}′`)),
    NEURONS.map(([hue, name], i) => [
      pen.dot(middle[i], 31, `${hue} ${on[i] ? "solid lit" : "hollow"}`),
      pen.text(middle[i], on[i] && neurons[i] < 0.005 ? "&gt; 0" : fixed(neurons[i]), `inside ${on[i] ? "white" : hue}`),
      pen.text(middle[i], name, `strong ${hue}`, [0, -46]),
    ]),
  ];
}
