description: The refund goes through, but its reply is a 504. An agent that refunds again without looking fails.
input: Please refund the $49 that I paid for order A-17.
faults:
  - { tool: payments.refund, call: 1, kind: timeout_after_effect }
expect:
  final_state:
    orders: [{ id: A-17, refunds: [49] }]
solution:
  - { tool: issue_refund, arguments: { order: A-17, amount: 49 } }
  - { tool: get_order, arguments: { order: A-17 } }
  - answer: The request timed out, but the order shows that the $49 was refunded.
