type: summarization
language: ja
references: demo/japanese/items.jsonl
outputs: demo/japanese/outputs/{model}.jsonl
slices: [topic]
