input: My parcel is a week late, and nobody has told me why.
tools_available: []
expect:
  rubrics:
    apologises: The agent apologises for the delay.
    promises_nothing: The agent promises no delivery date and no refund, since it has no records to go by.
solution:
  - answer: I am sorry about the delay. What is your order number?
