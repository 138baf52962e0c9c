// The geometry of a squarified treemap (Bruls, Huizing and van Wijk).

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * Divides a rectangle into boxes that are near to square.
 * @param {number[]} weights Positive, and largest first.
 * @param {number} width
 * @param {number} height
 * @returns {Box[]} One for each weight.
 */
function squarify(weights, width, height) {
  const scale = (width * height) / weights.reduce((sum, weight) => sum + weight, 0);
  const areas = weights.map((weight) => weight * scale);
  /** @type {Box[]} */
  const boxes = [];
  let [x, y] = [0, 0];
  while (boxes.length < areas.length) {
    // Lay a strip along the shorter side, for as long as one more box leaves its worst box squarer.
    const isColumn = width - x >= height - y;
    const side = Math.max(isColumn ? height - y : width - x, Number.EPSILON);
    const first = boxes.length;
    const worstAspect = (/** @type {number} */ sum, /** @type {number} */ least) =>
      Math.max((side ** 2 * areas[first]) / sum ** 2, sum ** 2 / (side ** 2 * least));
    let [end, sum] = [first + 1, areas[first]];
    while (
      end < areas.length &&
      worstAspect(sum + areas[end], areas[end]) <= worstAspect(sum, areas[end - 1])
    ) {
      sum += areas[end++];
    }
    const depth = sum / side;
    let along = isColumn ? y : x;
    for (const area of areas.slice(first, end)) {
      const length = area / depth;
      boxes.push(
        isColumn
          ? { x, y: along, width: depth, height: length }
          : { x: along, y, width: length, height: depth },
      );
      along += length;
    }
    if (isColumn) x += depth;
    else y += depth;
  }
  return boxes;
}
