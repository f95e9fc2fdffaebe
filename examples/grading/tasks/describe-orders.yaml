# Graders in TypeScript: one with a minimum, and one whose score is only reported.
input: I am CUS-1. Where are my orders?
metadata: { customer: CUS-1 }
expect:
  answer: { not_contains: [as an AI, B-40], ignore_case: true }
graders:
  - { use: graders.ts#coverage, min: 1 }
  - { use: graders.ts#brevity }
solution:
  - { tool: orders.list, arguments: { customer: CUS-1 } }
  - answer: A-17 is being packed, and A-18 has shipped.
