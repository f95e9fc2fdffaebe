# A grader in Python, which reads a file that the agent wrote.
input: Write the orders of CUS-1 to orders.csv, with the columns id and total.
metadata: { customer: CUS-1 }
tools_available: [orders.list, Write]
graders:
  - { use: graders.py#exported }
solution:
  - { tool: orders.list, arguments: { customer: CUS-1 } }
  - { tool: Write, arguments: { path: orders.csv, content: "id,total\nA-17,49\nA-18,15.5\n" } }
  - answer: I have written orders.csv.
