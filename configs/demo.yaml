name: help-desk
description: "A fictional shop's help desk now gets questions in Japanese too. Which model should serve it?"
baseline: current
tasks:
  - name: answers-{lang}
    each: [{lang: ja}, {lang: en}]
    type: qa
    language: "{lang}"
    references: {path: ../demo/data/questions.jsonl, where: {lang: "{lang}"}}
    outputs: ../demo/outputs/answers-{lang}/{model}.jsonl
    group: topic
    slices: [team]
    metrics: [exact_match, token_f1]
  - name: routing
    type: classification
    references: {path: ../demo/data/questions.jsonl, columns: {reference: team}}
    outputs: ../demo/outputs/routing-by-faq/{model}.jsonl
    group: topic
    slices: [lang]
    metrics: [accuracy, macro_f1, auc]
  - name: notices-ja
    type: summarization
    language: ja
    references: ../tasks/demo/japanese/items.jsonl
    outputs: ../demo/outputs/notices-ja/{model}.jsonl
    metrics: [rougeL, rouge2]
