// Step 4: Lemma 4's tree, and its worst direction against random ones.

STEPS.tree = (data, state, section) => {
  const tree = data.trees[state.d];
  const input = tree.inputs[state.direction];
  const layers = activations(tree.network, input);
  const [output] = layers.at(-1);
  return {
    scenes: {
      blocks: treeScene(tree, input, layers, data.block_loss),
      histogram: histogramScene(tree),
    },
    texts: {
      neurons: whole(tree.neurons),
      d: state.d,
      ...lengthReadings(length(input), output),
      certified: tree.certified,
      sampled: tree.sampled.toPrecision(4),
      share: tree.share,
    },
    evident: section.matches(".revealed") && same(state.d, data.evidence.d),
  };
};

function treeScene({ levels }, input, layers, mostLoss) {
  const pen = Pen.plain;
  const gap = Math.min(120, 305 / levels.length);
  const half = Math.min(17, gap * 0.4);
  const [wires, boxes] = [[], []];

  let row = input.map((value, i) => {
    const span = 396 / input.length;
    return { value, span, place: [2 + span * (i + 0.5), 18] };
  });
  for (const [i, { value, span, place }] of row.entries()) {
    const stagger = span > 60 ? 0 : (-1) ** i * 9;
    if (span > 45) boxes.push(pen.text(place, fixed(value), "inside", [0, stagger]));
    else boxes.push(pen.dot(place, Math.min(5, Math.max(1, span / 2.5)), "solid grey"));
  }

  levels.forEach(({ layer, children }, level) => {
    row = children.map((places, i) => {
      const parts = places.map((place) => row[place]);
      const span = parts.reduce((sum, part) => sum + part.span, 0);
      const x = parts.reduce((sum, part) => sum + part.place[0], 0) / parts.length;
      const y = 18 + gap * (level + 1);
      const value = layers[layer][i];
      const share = Math.max(0, 1 - value / length(parts.map((part) => part.value))) / mostLoss;
      const wide = span > 20 ? Math.min(32, span * 0.44) : span / 2;
      if (span > 20) {
        wires.push(
          parts.map(({ place: [a, b] }) =>
            pen.line(
              [
                [a, b + half],
                [x, y - half],
              ],
              "thin grey",
            ),
          ),
        );
      }
      const edge = parts.length < 2 ? "thin dashed" : span > 20 ? "thin" : "";
      boxes.push(
        pen.box(
          [x - wide, y - half],
          [x + wide, y + half],
          `wash red ${edge}`,
          `--share:${0.8 * share}`,
        ),
      );
      if (span > 45) boxes.push(pen.text([x, y], fixed(value), "inside"));
      return { value, span, place: [x, y] };
    });
  });

  const key = [
    range(10).map((i) =>
      pen.box([130 + 12 * i, 372], [142 + 12 * i, 390], "wash red", `--share:${(0.8 * i) / 9}`),
    ),
    pen.box([130, 372], [250, 390], "axis"),
    pen.text([122, 381], "nothing", "tick end"),
    pen.text([258, 381], `${fixed(100 * mostLoss, 1)}%, the most`, "tick start"),
  ];
  return [wires, boxes, key];
}

function histogramScene({ counts, upper, sampled }) {
  const pen = new Pen([0, upper], [0, Math.max(...counts)], [18, 80, 370, 345]);
  const width = upper / counts.length;
  const marker = (x, top, label, hue) => {
    const [left, bottom] = pen.at([x, 0]);
    const side = left > 200 ? "end" : "start";
    return [
      Pen.plain.line(
        [
          [left, bottom],
          [left, top - 8],
        ],
        `curve ${hue}`,
      ),
      Pen.plain.text([left, top], label, `${side} strong ${hue}`, [side === "end" ? -8 : 8, 0]),
    ];
  };
  return [
    counts.map((count, i) =>
      pen.box([i * width, 0], [(i + 0.9) * width, count], "wash grey", "--share:.6"),
    ),
    pen.line(
      [
        [0, 0],
        [upper, 0],
      ],
      "axis",
    ),
    [0, upper / 2, upper].map((x) => pen.text([x, 0], x && x.toPrecision(2), "tick", [0, 15])),
    pen.text([upper / 2, 0], "error in a random direction", "tick", [0, 38]),
    marker(upper, 22, "certified worst", "red"),
    marker(sampled, 54, "worst sample", "ink"),
  ];
}
