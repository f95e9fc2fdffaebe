# The last number in the answer, however it is written.
input: I am CUS-1. How much have I spent in all?
expect:
  answer:
    number: { value: 64.5, within: 0.01 }
solution:
  - { tool: orders.list, arguments: { customer: CUS-1 } }
  - answer: Your 2 orders come to $64.50.
