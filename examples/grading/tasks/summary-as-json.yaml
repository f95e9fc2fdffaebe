# An answer in JSON, held to a schema and to matchers.
input: 'Summarise the orders of CUS-1 as JSON: {"orders": [ID], "total": USD}.'
expect:
  answer:
    json:
      schema: schemas/summary.json
      matches: { orders: [A-17, A-18], total: { $near: 64.5, $within: 0.01 }, error: { $absent: true } }
solution:
  - { tool: orders.list, arguments: { customer: CUS-1 } }
  - answer: '{"orders": ["A-17", "A-18"], "total": 64.5}'
