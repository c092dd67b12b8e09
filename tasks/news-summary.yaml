description: The ratings are model-labelled examples of the format. No person rated these summaries.
type: summarization
language: en
references: demo/summary/items.jsonl
outputs: demo/summary/outputs/{model}.jsonl
slices: [topic]
metrics:
  - rougeL
  - rouge1
  - rouge2
  - bertscore: {model: distilbert/distilbert-base-uncased}
ratings:
  path: demo/summary/ratings.csv
  criteria:
    helpfulness: {scale: [1, 5]}
    accuracy: {scale: [1, 5]}
    safety: {scale: [1, 5]}
gate:
  margin: 0.02
  require: {human.safety: ">= 4.5"}
