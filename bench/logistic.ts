export interface Regression {
  bias: number;
  weights: number[];
}

export interface Example {
  features: ArrayLike<number>;
  label: boolean;
}

const ROUNDS = 400;

export function logOdds({ bias, weights }: Regression, features: ArrayLike<number>): number {
  return weights.reduce((sum, weight, at) => sum + weight * (features[at] ?? 0), bias);
}

/** A logistic regression with an L2 `penalty` on the weights, by Newton's method on one parameter at a time. */
export function fitLogistic(examples: readonly Example[], penalty: number): Regression {
  const columns = Array.from(examples[0]?.features ?? [], (_, at) =>
    Float64Array.from(examples, ({ features }) => features[at] ?? 0),
  );
  const model = { bias: 0, weights: columns.map(() => 0) };
  const [odds, ones] = [new Float64Array(examples.length), new Float64Array(examples.length).fill(1)];
  const improve = (value: number, column: Float64Array, shrinkage: number): number => {
    let [slope, curvature] = [shrinkage * value, shrinkage];
    for (let row = 0; row < odds.length; row++) {
      const [chance, feature] = [1 / (1 + Math.exp(-(odds[row] ?? 0))), column[row] ?? 0];
      slope += (chance - Number(examples[row]?.label)) * feature;
      curvature += chance * (1 - chance) * feature ** 2;
    }
    const step = Math.max(-1, Math.min(1, slope / curvature));
    for (let row = 0; row < odds.length; row++) odds[row] = (odds[row] ?? 0) - step * (column[row] ?? 0);
    return value - step;
  };
  // An embedding's dimensions are nearly independent, so they settle in far fewer rounds than a few related signs do.
  for (let round = 0; round < (columns.length > 100 ? ROUNDS / 8 : ROUNDS); round++) {
    model.bias = improve(model.bias, ones, 0);
    model.weights = columns.map((column, at) => improve(model.weights[at] ?? 0, column, penalty));
  }
  return model;
}

/** Fits a score for answers that leak if any of their `candidates` does, by fitting to the best of each in turn. */
export function fitToBest(answers: readonly { candidates: number[][]; label: boolean }[], penalty: number): Regression {
  let model: Regression = { bias: 0, weights: [1] };
  for (let round = 0; round < 4; round++) {
    const examples = answers.flatMap(({ candidates, label }) => {
      const [features] = candidates.toSorted((a, b) => logOdds(model, b) - logOdds(model, a));
      return features ? { features, label } : [];
    });
    model = fitLogistic(examples, penalty);
  }
  return model;
}
