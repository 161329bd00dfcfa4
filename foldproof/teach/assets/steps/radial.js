// Step 5: Theorem 1 in the plane. The network is a norm followed by a broken line.

STEPS.radial = (data, state, section) => {
  const withKnots = (count) => data.cases[`${state.profile} ${state.creases} ${count}`];
  const chosen = withKnots(state.knots);
  const { norm, line, knots, bends, upper, witness } = chosen;
  const f = (r) => between(data.profiles[state.profile], r);
  const h = (r) => evaluate(line, [r])[0];

  const graph = new Pen([0, 1.25], [0, 1.08], [30, 5, 395, 154]);
  const radii = spaced(0, 1.25, 125);
  const profile = [
    graph.axes([], [1]),
    [0, 0.5, 1].map((r) => graph.text([r, 0], r, "tick", [0, 23])),
    graph.line(
      radii.map((r) => [r, f(r)]),
      "curve dashed grey",
    ),
    graph.line(
      [...knots, 1.25].map((r) => [r, h(r)]),
      "curve blue",
    ),
    knots.slice(1).map((r) => graph.line([0, -0.07].map((y) => [r, y]), "thin blue")),
    bends.map((r) => graph.dot([r, h(r)], 6, "ringed blue")),
    graph.text([1.25, 0.95], "target f", "grey strong end"),
    graph.text([1.25, 0.75], "broken line h", "blue strong end"),
    graph.text([1.25, 0], "length", "tick end", [0, 23]),
  ];

  const reach = 1.3;
  const side = spaced(-reach, reach, 160);
  const error = (point) => h(evaluate(norm, point)[0]) - f(length(point));
  const errors = side.map((y) => side.map((x) => error([x, y])));
  const tone = (value) => value / upper;
  shade(section.querySelector("canvas"), errors, tone);
  const pen = Pen.square(reach);
  const map = [
    pen.circle("axis dashed"),
    pen.dot(witness, 9, "curve"),
    Pen.plain.dot([14, 14], 9, "curve"),
    Pen.plain.text([30, 14], "worst", "strong start"),
    shadeKey(upper, tone, ["too low", "too high"]),
  ];

  return {
    scenes: { profile, surface: surfaceScene(norm, h, knots, Number(state.creases)), map },
    texts: {
      neurons: chosen.neurons,
      certified: chosen.certified,
      series: data.knots.map((count) => withKnots(count).worst).join(", "),
    },
    evident:
      section.matches(".revealed") &&
      ["profile", "creases"].every((name) => same(state[name], data.evidence[name])),
  };
};

/** The network is flat between two knots and two corners of its polygon: draw those facets. */
function surfaceScene(norm, h, knots, folds) {
  const pen = new Pen([-1.6, 1.6], [-0.6, 1.24], [0, 0, 400, 230]);
  const sides = 2 ** (folds - 1);
  const corners = range(sides + 1).map((i) => unitPoint(norm, ((2 * i + 1) * Math.PI) / sides));
  const [right, away] = [towards(0.45), towards(0.45 + Math.PI / 2)];
  const vertex = (corner, r) => [r * dot(corner, right), r * dot(corner, away), 0.85 * h(r)];

  const facets = range(sides).flatMap((i) =>
    knots.slice(1).map((outer, j) => {
      const [a, b, inner] = [corners[i], corners[i + 1], knots[j]];
      const points = [vertex(a, inner), vertex(a, outer), vertex(b, outer), vertex(b, inner)];
      const [x, y] = [0, 1].map((axis) => points[1][axis] + points[2][axis]);
      const slope = (h(outer) - h(inner)) / (outer - inner) / length([x, y]);
      const normal = [-slope * x, -slope * y, 1];
      const light = dot(normal, [-0.55, -0.45, 0.7]) / length(normal);
      return { points, light, depth: points.reduce((sum, point) => sum + point[1], 0) };
    }),
  );
  return facets
    .sort((a, b) => b.depth - a.depth)
    .map(({ points, light }) =>
      pen.shape(
        points.map(([x, y, z]) => [x, 0.42 * y + z]),
        "facet",
        `--share:${0.5 + light / 2}`,
      ),
    );
}
