description: Example texts written by a language model, with made-up prices. tasks/demo/README.md says how each file was made.
tasks:
  - ../tasks/news-summary.yaml
  - ../tasks/en-de.yaml
  # Only rules wrote these outputs, so the task stays off the board that compares the models.
  - {path: ../tasks/japanese-summary.yaml, weight: 0}
  - ../tasks/urgent-tickets.yaml
  - ../tasks/review-stars.yaml
  - {path: ../tasks/simulated-trial.yaml, weight: 0}
baseline: flan-t5-small
currency: USD
models:  # made-up prices for a million tokens, and a made-up development cost
  flan-t5-small: {price: {input: 0.1, output: 0.4}}
  flan-t5-base: {price: {input: 0.3, output: 1.2}, development_cost: 20000}
  SmolLM2-135M: {price: {input: 0.15, output: 0.6}}
  rules: {price: {input: 0, output: 0}}
