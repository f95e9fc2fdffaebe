# Calls in order, text in a reply before the last, and nothing else changed.
input: I am CUS-1. Cancel my order that has not shipped. Tell me the fee first; I know it is at most $5.
user: { replies: [Go ahead.] }
expect:
  any_reply: { contains: [fee], ignore_case: true }
  calls:
    - orders.list
    - orders.cancel: { order: A-17, fee: { $gte: 0, $lte: 5 } }
  final_state:
    orders: { $contains: { id: A-17, status: cancelled, fee: { $in: [0, 5] } } }
  no_other_changes: true
constraints:
  allowed_arguments:
    orders.cancel: { order: { $regex: ^A- } }
solution:
  - { tool: orders.list, arguments: { customer: CUS-1 } }
  - answer: I can cancel A-17 for a fee of $5. Shall I?
  - { tool: orders.cancel, arguments: { order: A-17, fee: 5 } }
  - answer: A-17 is cancelled.
