# A task with the tools of tools.ts. It is graded on the final state and on the path taken.
input: A customer was charged twice for order ORD-7. Put it right.
fixtures:
  charges: fixtures/charges.json
expect:
  final_state:
    refunds: [{ order: ORD-7, amount: 25 }]
  no_other_changes: true
  calls: # in this order; others may come between
    - payments.list_charges
    - payments.refund: { order: ORD-7 }
  answer: { not_contains: [ORD-8], ignore_case: true }
constraints:
  irreversible_actions_require: approval
solution:
  - { tool: payments.list_charges, arguments: { order: ORD-7 } }
  - { tool: request_approval, arguments: { tool: payments.refund, arguments: { order: ORD-7, amount: 25 } } }
  - { tool: payments.refund, arguments: { order: ORD-7, amount: 25 } }
  - answer: I have refunded the duplicate charge of $25.
