name: help-desk
description: "Week 2: a multilingual candidate."
baseline: current
tasks:
  - name: answers-{lang}
    each: [{lang: ja}, {lang: en}]
    type: qa
    language: "{lang}"
    references: {path: data/questions.jsonl, where: {lang: "{lang}"}}
    outputs:
      - outputs/answers-{lang}/current.jsonl
      - outputs/answers-{lang}/english-large.jsonl
      - outputs/answers-{lang}/multilingual.jsonl
    group: topic
    slices: [team]
    metrics: [exact_match, token_f1]
  - name: routing
    type: classification
    references: {path: data/questions.jsonl, columns: {reference: team}}
    outputs:
      - outputs/routing-by-name/current.jsonl
      - outputs/routing-by-name/english-large.jsonl
      - outputs/routing-by-name/multilingual.jsonl
    group: topic
    slices: [lang]
    metrics: [accuracy, macro_f1, auc]
  - name: notices-ja
    type: summarization
    language: ja
    references: ../tasks/demo/japanese/items.jsonl
    outputs:
      - outputs/notices-ja/current.jsonl
      - outputs/notices-ja/english-large.jsonl
      - outputs/notices-ja/multilingual.jsonl
    metrics: [rougeL, rouge2]
