- task_id: follow-up
  history:
    - { role: user, content: My order number is A-17. }
    - { role: assistant, content: Thank you. How can I help? }
  input: Which order number did I give you?
  expect: { answer: { contains: A-17 } }
  solution: [{ answer: It was A-17. }]

- task_id: invoice-total
  input: What is the total of this invoice? Reply with the number alone.
  attachments: [files/invoice.pdf]
  expect: { answer: { number: 49 } }
  solution: [{ answer: "49.00" }]

- task_id: read-an-image
  input: Which colour fills swatch.png?
  files: files/
  expect: { answer: { contains: red, ignore_case: true }, calls: [Read] }
  solution: [{ Read: { path: swatch.png } }, { answer: Red. }]
