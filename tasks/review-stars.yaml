type: regression
references: demo/stars/items.jsonl
outputs: demo/stars/outputs/{model}.jsonl
gate: {margin: 0.1}
