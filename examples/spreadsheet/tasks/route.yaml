# One task for each row of the table.
each: tickets.csv
task_id: "ticket-{{ticket}}"
difficulty: "{{difficulty}}"
category: "{{team}}"
input: "Ticket {{ticket}}: {{message}}"
expect:
  answer: { equals: "{{ticket}}: {{team}}" }
solution:
  - answer: "{{ticket}}: {{team}}"
