// Step 8: the tent map squares a number. One stage takes (t, s) to (tent(t), 4s − tent(t)).

STEPS.square = (data, { layers, at }) => {
  const { network, neurons, worst, gain } = data.layers[layers];
  const g = (x, m = layers) => evaluate(data.layers[m].network, [x])[0];
  const tent = (x) => activations(network, [x]).at(-2)[0];
  const graph = (pen, f, cells, look) =>
    pen.line(
      spaced(0, 1, cells).map((x) => [x, f(x)]),
      look,
    );

  const saw = new Pen([0, 1], [0, 1], [30, 30, 390, 115]);
  const pen = new Pen([0, 1], [0, 1], [30, 140, 390, 372]);
  const teeth = [
    saw.axes([], [0, 1]),
    graph(saw, tent, 2 ** layers, `${layers > 4 ? "thin" : "curve"} green`),
    Pen.plain.text([30, 11], `tent ${layers}`, "green strong start"),
    Pen.plain.text([195, 11], "network g", "blue strong"),
    Pen.plain.text([390, 11], "target x²", "grey strong end"),
    pen.axes([0, 0.5, 1], [1]),
    graph(pen, (x) => x * x, 64, "curve dashed grey"),
    graph(pen, g, 2 ** layers, "curve blue"),
    layers < 5 ? spaced(0, 1, 2 ** layers).map((x) => pen.dot([x, g(x)], 4.5, "solid blue")) : "",
    Pen.plain.line([saw.at([at, tent(at)]), pen.at([at, 0])], "thin dashed"),
    saw.dot([at, tent(at)], 7, "ringed"),
    pen.dot([at, g(at)], 7, "ringed"),
  ];

  const before = data.layers[layers - 1];
  const gap = new Pen([0, 1], [0, before.upper], [30, 58, 390, 372]);
  const errors = (m, hue) => {
    const label = `m = ${m}: at most ${data.layers[m].worst}`;
    return [
      graph(gap, (x) => g(x, m) - x * x, 16 * 2 ** m, `${layers > 4 || m < layers ? "thin" : "curve"} ${hue}`),
      Pen.plain.text([210, m < layers ? 11 : 36], label, `${hue} strong`),
    ];
  };
  const error = g(at) - at * at;
  const arches = [
    gap.axes([0, 0.5, 1]),
    errors(layers - 1, "grey"),
    errors(layers, "red"),
    gap.dot([at, error], 7, "ringed"),
  ];

  return {
    scenes: { teeth, arches },
    texts: {
      layers,
      neurons,
      worst,
      gain,
      at: fixed(at),
      tent: fixed(tent(at), 4),
      output: fixed(g(at), 6),
      target: fixed(at * at, 6),
      scaled: fixed(4 ** layers * error, 4),
      arch: fixed(tent(at) - tent(at) ** 2, 4),
    },
  };
};
