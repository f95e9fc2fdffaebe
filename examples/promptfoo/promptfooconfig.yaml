# A promptfoo config. Convert it with: passk import examples/promptfoo --out evals
description: Order lookups
prompts:
  - "Reply with the status of order {{order}} as JSON, with the keys order and status. It is {{status}}."
providers:
  - id: openai:gpt-5.6-sol
    config: { max_tokens: 200 }
defaultTest:
  assert:
    - { type: not-icontains, value: as an AI }
tests:
  - file://tests.csv
  - vars: { order: A-19, status: lost }
    assert:
      - type: is-json
        value:
          { type: object, required: [order, status], properties: { order: { type: string }, status: { type: string } } }
      - { type: contains-any, value: [lost, missing], transform: JSON.parse(output).status }
