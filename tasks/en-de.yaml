type: translation
language: de
references: demo/translation/items.jsonl
outputs: demo/translation/outputs/{model}.jsonl
group: document
slices: [domain]
metrics: [bleu, chrf, ter]
gate: {margin: 1.0}
