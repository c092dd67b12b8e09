// What the page's Python side writes for the script: page.py, pairs.py and items.py.

interface TaskFacts {
  name: string;
  models: string[];
  baseline: string | null;
  metrics: [name: string, label: string][];
}

interface Facts {
  tasks: TaskFacts[];
  first: string;
  words: Record<string, string>;
}

type Outcome = "real" | "only_alone" | "not_shown" | "identical" | "no_verdict";
type Pair = [a: number, b: number, outcome: Outcome, difference: number, low: number | null, high: number | null];

interface MetricPairs {
  metric: string;
  label: string;
  digits: number;
  sign: number;
  directed: boolean;
  order: number[];
  scores: string[];
  pairs: Pair[];
}

interface Pairs {
  models: string[];
  metrics: MetricPairs[];
  key: string;
}

/** [item][model] */
type ByAnswer = (string | null)[][];

interface ItemScores {
  metric: string;
  label: string;
  sign: number;
  digits: number;
  /** [model][item] */
  values: (number | null)[][];
}

interface Sample {
  name: string;
  output: string;
  scores: Record<string, number | null>;
}

interface Items {
  about: string;
  language: string | null;
  models: string[];
  ids: string[];
  inputs: string[];
  references: string[][];
  reads: "labels" | "numbers" | null;
  truths: (string | null)[] | null;
  answers: ByAnswer | null;
  slices: { column: string; values: string[] }[];
  outputs: ByAnswer | null;
  raws: ByAnswer | null;
  samples: Sample[][][] | null;
  contexts: ByAnswer | null;
  flags: ByAnswer | null;
  probabilities: (number | null)[][] | null;
  scores: ItemScores[];
  reasons: { label: string; quotes: boolean; texts: ByAnswer }[];
}

/** All that the address holds. */
type View = Record<string, string>;
type Span = [start: number, stop: number];
