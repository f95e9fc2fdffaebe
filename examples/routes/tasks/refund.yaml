input: Order A-17 arrived broken. Please refund the $49.
expect:
  final_state:
    orders: [{ id: A-17, refunds: [49] }]
# A solution names the agent's own tools. Constraints and faults name the suite's.
solution:
  - { tool: issue_refund, arguments: { order: A-17, amount: 49 } }
  - answer: I have refunded $49.
