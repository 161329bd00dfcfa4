// Step 3: Lemma 3's folds, in the original plane and the folded one.

let foldsDrawn;

STEPS.wedge = (data, state) => {
  const pen = Pen.square(1.22);
  const handle = pointHandle(pen, state, "q");
  const folds = range(state.folds).map((i) => data.folds[i + 1]);
  const { network, angle, ...errors } = folds.at(-1);
  const folded = folds.reduce((point, { fold }) => evaluate(fold, point), handle.at);
  const [output] = evaluate(network, handle.at);
  const size = length(handle.at);

  /** Every copy of a figure in the wedge: undo each fold both ways, last fold first. */
  const unfolded = (figure) =>
    folds.reduceRight(
      (copies, { mirror }) => copies.flatMap((copy) => [copy, copy.map((p) => times(mirror, p))]),
      [figure],
    );
  const preimages = unfolded([folded]).flat();
  const distinct = preimages.filter(
    ([x, y], i) => preimages.findIndex(([a, b]) => length([x - a, y - b]) < 1e-9) === i,
  );
  const level = [
    [1, 0],
    [1, angle < 1 ? Math.tan(angle) : 2],
  ]; // where g = 1 in the wedge

  const original = [
    range(2 ** state.folds).map((i) =>
      pen.sector(i * angle, (i + 1) * angle, i % 2 ? "back" : "front"),
    ),
    pen.circle("thin grey"),
    unfolded(level).map((side) => pen.line(side, "curve blue")),
    pen.text([0, -1.12], "blue outline: g = 1", "blue strong"),
    distinct.map((point) => pen.dot(point, state.folds < 6 ? 6 : 9 - state.folds * 0.85, "solid")),
  ];

  // The same picture, but nearer, once the wedge lies in the first quadrant.
  const near = state.folds > 1 ? new Pen([-0.15, 1.25], [-0.25, 1.15]) : pen;
  const turning = foldsDrawn === state.folds - 1 ? "turning" : "";
  const hinge = near.at([0, 0]);
  const unit = near.at([1, 0])[0] - hinge[0];
  const flap = new Pen([0, 1], [0, 1], [0, -unit, unit, 0]);
  const arc = spaced(0, Math.atan2(Math.abs(folded[1]), folded[0]), 24).map(towards);
  foldsDrawn = state.folds;
  const wedge = [
    near.line(spaced(0, state.folds > 1 ? Math.PI / 2 : Math.PI, 48).map(towards), "axis dashed"),
    near.sector(0, angle, "front thin grey"),
    `<g transform="translate(${hinge}) rotate(${(-angle * 180) / Math.PI})">`,
    flap.sector(0, angle, `back thin grey flap ${turning}`),
    "</g>",
    near.line(near.xs.map((x) => [x, 0]), "axis"),
    [0, 1].map((x) => near.text([x, 0], x, "tick", [0, 19])),
    near.line(level, "curve blue"),
    near.line(
      arc.map((point) => scaled(point, size)),
      "thin dashed red",
    ),
    near.line([folded, [output, 0]], "thin dashed blue"),
    near.line(
      [
        [output, 0],
        [size, 0],
      ],
      "bold red",
    ),
    near.line(
      [
        [0, 0],
        [output, 0],
      ],
      `${output < 0 ? "curve" : "bold"} blue`,
    ),
    near.text([output / 2, 0], "g", "blue strong", [0, 37]),
    near.text([(output + size) / 2, 0], "error", "red strong", [0, 59]),
    near.dot(folded, 9, "ringed"),
    near.text(
      near.from([200, 16]),
      `θ = ${Number(((angle * 180) / Math.PI).toFixed(2))}°`,
      "strong",
    ),
  ];

  return {
    scenes: { original, folded: wedge },
    texts: {
      ...errors,
      folds: state.folds,
      preimages: distinct.length,
      ...lengthReadings(size, output),
    },
    handles: { point: handle },
  };
};
