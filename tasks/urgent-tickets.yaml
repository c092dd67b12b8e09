type: classification
references: demo/tickets/items.jsonl
outputs: demo/tickets/outputs/{model}.jsonl
positive: urgent
gate: {margin: 0.05}
